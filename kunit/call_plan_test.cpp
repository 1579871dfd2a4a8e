// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include <svcrdma/engine/protocol/call_plan.hpp>

#include "words.hpp"

using namespace svcrdma;

namespace
{

#define LISTS_END END, END, END
#define TEN_WORDS 0, 0, 0, 0, 0, 0, 0, 0, 0, 0

ConnParams params_with(bool needs_aligned_writes)
{
	ConnParams params{};

	params.max_message = 10000;
	params.reads_in_flight = 1;
	params.needs_aligned_writes = needs_aligned_writes;
	return params;
}

struct LayoutCase {
	const char *name;
	Span<const u32> words;
	u32 length;
	CallPlan::Layout layout;
	CallPlan::Layout aligned_layout;
};

constexpr LayoutCase layout_cases[] = {
	{ "a WRITE", WORDS(MSG, READ(40, 1, 5001), LISTS_END, CALL), 5044,
	  CallPlan::split, CallPlan::split },
	{ "a WRITE and a GETATTR",
	  WORDS(MSG, READ(40, 1, 8), LISTS_END, CALL, 9, 2, 0, 0), 64,
	  CallPlan::split, CallPlan::split },
	{ "room for an inline WRITE after it",
	  WORDS(MSG, READ(40, 1, 5008), LISTS_END, CALL, TEN_WORDS), 5088,
	  CallPlan::split, CallPlan::flat },
	{ "two WRITEs",
	  WORDS(MSG, READ(40, 1, 5), READ(52, 2, 5006), LISTS_END, CALL, 0),
	  5060, CallPlan::split, CallPlan::flat },
	{ "a chunk inside the RPC header",
	  WORDS(MSG, READ(36, 1, 5008), LISTS_END, CALL), 5048, CallPlan::paged,
	  CallPlan::flat },
	{ "the longest call", WORDS(NOMSG, READ(0, 1, 10000), LISTS_END), 10000,
	  CallPlan::paged, CallPlan::flat },
	{ "a long call of one page", WORDS(NOMSG, READ(0, 1, 4096), LISTS_END),
	  4096, CallPlan::paged, CallPlan::paged },
	{ "a long call with data",
	  WORDS(NOMSG, READ(0, 1, 48), READ(44, 2, 5001), LISTS_END), 5052,
	  CallPlan::paged, CallPlan::flat },
};

struct FaultCase {
	const char *name;
	Span<const u32> words;
	Error error;
};

constexpr FaultCase fault_cases[] = {
	{ "past the end", WORDS(MSG, READ(44, 1, 4), LISTS_END, CALL),
	  Error::position },
	{ "in the last one's padding",
	  WORDS(MSG, READ(40, 1, 5), READ(44, 1, 4), LISTS_END, CALL),
	  Error::position },
	{ "a byte too long", WORDS(NOMSG, READ(0, 1, 10001), LISTS_END),
	  Error::call_too_large },
	{ "lengths that wrap",
	  WORDS(MSG, READ(40, 1, ~0U), READ(40, 1, 9), LISTS_END, CALL),
	  Error::call_too_large },
	{ "an empty long call", WORDS(NOMSG, READ(0, 1, 0), LISTS_END),
	  Error::truncated },
};

/* A handle of 0 stands for bytes that the CPU has. */
struct Step {
	u32 at, handle, length;
};

struct Expecter {
	Span<const Step> steps;

	Error local(u32 at, ConstBytes bytes)
	{
		return remote(at, { 0, static_cast<u32>(bytes.size()), 0 });
	}

	Error remote(u32 at, const Segment &segment)
	{
		const Step want = *TRY(steps.take_front(1)).begin();

		EXPECT_EQ(at, want.at);
		EXPECT_EQ(segment.handle, want.handle);
		EXPECT_EQ(segment.length, want.length);
		return Error::none;
	}
};

void expect_walk(Span<const u32> words, Span<const Step> steps)
{
	const auto parsed = parse(words);
	const CallPlan plan =
		plan_call(parsed->header, params_with(false)).value();
	Expecter expecter = { steps };

	EXPECT_EQ(walk_call(parsed->header, plan, expecter), Error::none);
	EXPECT_TRUE(expecter.steps.empty());
}

} // namespace

TEST(CallPlan, picks_a_layout_that_nfsd_reads_correctly)
{
	for (const LayoutCase &c : layout_cases) {
		const auto parsed = parse(c.words);
		const Header &header = parsed->header;
		const CallPlan plan =
			plan_call(header, params_with(false)).value();

		ROW(c.name);
		EXPECT_EQ(plan.layout, c.layout);
		EXPECT_EQ(plan.kept, c.layout == CallPlan::split ? 40 : 0);
		EXPECT_EQ(plan.kept + plan.sink_length, c.length);
		EXPECT_EQ(plan_call(header, params_with(true)).value().layout,
			  c.aligned_layout);
	}
}

TEST(CallPlan, names_each_fault)
{
	for (const FaultCase &c : fault_cases) {
		ROW(c.name);
		EXPECT_EQ(plan_call(parse(c.words)->header, params_with(false))
				  .error(),
			  c.error);
	}
}

TEST(CallPlan, needs_the_client_to_allow_reads)
{
	ConnParams params = params_with(false);

	params.reads_in_flight = 0;
	EXPECT_EQ(
		plan_call(parse(layout_cases[0].words)->header, params).error(),
		Error::reads_forbidden);
}

TEST(CallPlan, pads_between_chunks)
{
	static constexpr Step steps[] = { { 0, 1, 3 },	{ 3, 2, 2 },
					  { 5, 0, 3 },	{ 8, 0, 4 },
					  { 12, 3, 8 }, { 20, 0, 4 } };

	expect_walk(WORDS(MSG, READ(40, 1, 3), READ(40, 2, 2), READ(52, 3, 8),
			  LISTS_END, CALL, 7, 7),
		    steps);
}

TEST(CallPlan, opens_a_long_call_to_let_data_in)
{
	static constexpr Step steps[] = { { 0, 1, 30 },
					  { 30, 2, 14 },
					  { 44, 3, 1 },
					  { 45, 0, 3 },
					  { 48, 2, 16 } };

	expect_walk(WORDS(NOMSG, READ(0, 1, 30), READ(0, 2, 30), READ(44, 3, 1),
			  LISTS_END),
		    steps);
}
