// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include <svcrdma/engine/protocol/reply_plan.hpp>

#include "words.hpp"

using namespace svcrdma;

namespace
{

#define CHUNK(handle, length) 1, 1, SEGMENT(handle, length)

struct ReplyCase {
	const char *name;
	Span<const u32> call;
	Range results[2];
	u32 length;
	u32 rest_length;
	Span<const u32> header;
};

/* The inline threshold is 1024, and the grant is 32. */
constexpr ReplyCase reply_cases[] = {
	{ "the longest short reply",
	  WORDS(MSG, END, END, END, CALL),
	  {},
	  996,
	  996,
	  WORDS(MSG, END, END, END) },
	{ "a Reply chunk comes back unused",
	  WORDS(MSG, END, END, CHUNK(1, 4096), CALL),
	  {},
	  976,
	  976,
	  WORDS(MSG, END, END, CHUNK(1, 0)) },
	{ "a word more needs it",
	  WORDS(MSG, END, END, CHUNK(1, 4096), CALL),
	  {},
	  980,
	  980,
	  WORDS(NOMSG, END, END, CHUNK(1, 980)) },
	{ "segments fill in order, and padding goes nowhere",
	  WORDS(MSG, END, 1, 4, SEGMENT(1, 3000), SEGMENT(2, 0),
		SEGMENT(3, 3000), SEGMENT(4, 8), END, END, CALL),
	  { { 100, 5001 } },
	  5112,
	  108,
	  WORDS(MSG, END, 1, 4, SEGMENT(1, 3000), SEGMENT(2, 0),
		SEGMENT(3, 2001), SEGMENT(4, 0), END, END) },
	{ "an empty chunk keeps its result inline",
	  WORDS(MSG, END, 1, 0, CHUNK(2, 64), END, END, CALL),
	  { { 40, 8 }, { 60, 9 } },
	  80,
	  68,
	  WORDS(MSG, END, 1, 0, CHUNK(2, 9), END, END) },
	{ "a result past the end",
	  WORDS(MSG, END, CHUNK(1, 64), END, END, CALL),
	  { { 40, 9 } },
	  48,
	  48,
	  WORDS(MSG, END, CHUNK(1, 0), END, END) },
	{ "results that overlap",
	  WORDS(MSG, END, CHUNK(1, 64), CHUNK(2, 64), END, END, CALL),
	  { { 40, 8 }, { 44, 8 } },
	  80,
	  72,
	  WORDS(MSG, END, CHUNK(1, 8), CHUNK(2, 0), END, END) },
	{ "a Write chunk and a Reply chunk",
	  WORDS(MSG, END, CHUNK(1, 64), END, CHUNK(2, 4096), CALL),
	  { { 40, 64 } },
	  2064,
	  2000,
	  WORDS(NOMSG, END, CHUNK(1, 64), END, CHUNK(2, 2000)) },
};

void expect_words(ConstBytes got, Span<const u32> words)
{
	EXPECT_EQ(got.size(), words.size() * 4);
	for (const u32 word : words)
		EXPECT_EQ(decode<Be32>(got).value().get(), word);
}

void expect_error(Span<const u32> call, Span<const u32> want)
{
	const auto parsed = parse(call);
	u8 buffer[28];
	Bytes out(buffer);

	EXPECT_EQ(encode_error(out, parsed->header, parsed->error, 32),
		  Error::none);
	expect_words({ buffer, sizeof(buffer) - out.size() }, want);
}

} // namespace

TEST(ReplyPlan, reports_what_each_chunk_was_given)
{
	for (const ReplyCase &c : reply_cases) {
		const auto parsed = parse(c.call);
		const Header &call = parsed->header;
		ReplyPlan plan{};
		u8 buffer[128];
		Bytes out(buffer, reply_header_length(call));

		ROW(c.name);
		ASSERT_EQ(plan_reply(call, c.results, c.length, 1024, plan),
			  Error::none);
		EXPECT_EQ(plan.rest_length, c.rest_length);
		EXPECT_EQ(encode_reply_header(out, call, plan, 32),
			  Error::none);
		EXPECT_TRUE(out.empty());
		expect_words({ buffer, reply_header_length(call) }, c.header);
	}
}

TEST(ReplyPlan, the_rest_is_what_lies_around_a_result)
{
	const auto parsed = parse(reply_cases[3].call);
	ReplyPlan plan{};

	ASSERT_EQ(plan_reply(parsed->header, reply_cases[3].results, 5112, 1024,
			     plan),
		  Error::none);
	ASSERT_EQ(plan.rest.size(), 2);

	const Range *rest = plan.rest.span().data();

	EXPECT_EQ(rest[0].offset, 0);
	EXPECT_EQ(rest[0].length, 100);
	EXPECT_EQ(rest[1].offset, 5104);
	EXPECT_EQ(rest[1].length, 8);
}

TEST(ReplyPlan, a_long_reply_needs_a_reply_chunk)
{
	ReplyPlan plan{};

	EXPECT_EQ(plan_reply(parse(reply_cases[0].call)->header, {}, 1000, 1024,
			     plan),
		  Error::no_reply_chunk);
}

TEST(ReplyPlan, an_error_repeats_the_xid_and_the_version)
{
	expect_error(WORDS(XID, 7, 1, 0, 0, 0, 0),
		     WORDS(XID, 7, 32, 4, 1, 1, 1));
	expect_error(WORDS(XID, 1, 1, 2, 0, 0, 0), WORDS(XID, 1, 32, 4, 2));
}

TEST(ReplyPlan, a_chunk_with_no_result_comes_back_unused)
{
	const auto parsed = parse(reply_cases[5].call);
	ReplyPlan plan{};

	ASSERT_EQ(plan_reply(parsed->header, {}, 48, 1024, plan), Error::none);
	ASSERT_EQ(plan.pushed.size(), 1);
	EXPECT_EQ(plan.pushed.span().data()->length, 0);
	EXPECT_EQ(plan.rest_length, 48);
}

TEST(ReplyPlan, no_header_is_written_past_its_room)
{
	const ReplyCase &c = reply_cases[7];
	const auto parsed = parse(c.call);
	const Header &call = parsed->header;
	ReplyPlan plan{};
	u8 buffer[128] = {};

	ASSERT_EQ(plan_reply(call, c.results, c.length, 1024, plan),
		  Error::none);
	for (u32 room = 0; room < reply_header_length(call); room++) {
		Bytes reply(buffer, room), error(buffer, room);

		EXPECT_FALSE(encode_reply_header(reply, call, plan, 32) ==
			     Error::none);
		EXPECT_EQ(encode_error(error, call, Error::version, 32) ==
				  Error::none,
			  room >= 28);
		for (const u8 byte : Span(buffer + room, 128 - room))
			ASSERT_EQ(byte, 0);
	}
}
