// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The codec and the request table, against messages that were written without them. */
#include <gtest/gtest.h>

#include <list>
#include <random>
#include <set>

#include <tests/fakes/errors.hpp>
#include <tests/p9rdma/message.hpp>

#include "messages.hpp"

namespace
{

using namespace p9rdma;
using ninep::Data;
using ninep::Message;

/* Gives each field a random value, and writes down what the wire must hold. */
struct Filler {
	template <typename... Fields> void operator()(Fields &...fields)
	{
		(fill(fields), ...);
	}

	template <typename T> void fill(T &field)
	{
		if constexpr (p9::HasFields<T>)
			field.fields(std::ref(*this));
		else
			expected.add(field = random(), sizeof(T));
	}

	template <typename T> void fill(p9::Trailing<T> &field)
	{
		fill(field.value);
	}

	template <typename Kind> void fill(p9::Counted<Kind> &field)
	{
		const Data text = ninep::pattern(random() % 20, random());

		expected.add(text.size(), 2).append(text);
		field.bytes = keep(text);
	}

	template <typename Item> void fill(p9::List<Item> &field)
	{
		expected.add(field.count = random() % (field.most + 1), 2);

		const size_t start = expected.size();
		Item item;

		for (u16 left = field.count; left; left--)
			fill(item);
		field.bytes = keep(expected.from(start));
	}

	ConstBytes keep(const Data &bytes)
	{
		return { kept.emplace_back(bytes).data(), bytes.size() };
	}

	std::mt19937_64 &random;
	Message expected;
	std::list<Data> kept{};
};

template <typename T> Data encoded(const T &message, size_t size = 1 << 10)
{
	Data room(size);

	room.resize(p9::encode_message({ room.data(), size }, 5, message)
			    .value()
			    .size());
	return room;
}

ConstBytes view(const Data &bytes)
{
	return { bytes.data(), bytes.size() };
}

template <typename T> void check_round_trip(T message, std::mt19937_64 &random)
{
	Filler filler = { random, Message(T::type, 5) };

	filler(message);

	const Data &expected = filler.expected;
	ConstBytes in = view(expected);

	ASSERT_EQ(encoded(message, expected.size()), expected);
	ASSERT_EQ(encoded(message, expected.size() - 1), Data());
	ASSERT_EQ(encoded(p9::decode_message<T>(in).value()), expected);
	ASSERT_TRUE(in.empty());
	for (size_t size = 0; size < expected.size(); size++) {
		const bool is_old_fsync = T::type == tfsync && size == 11;

		in = { expected.data(), size };
		ASSERT_EQ(p9::decode_message<T>(in).error(),
			  is_old_fsync ? Error::none : Error::truncated);
	}
	if constexpr (p9::Requests::has<T>)
		ASSERT_TRUE(p9::summarize(view(expected)).value() ==
			    p9::summary_of(message));
	else if (T::type % 2 && T::type != rlerror && T::type != rmissing)
		ASSERT_LE(expected.size(),
			  p9::request_table[T::type - 1].reply_size);
}

constexpr u8 text[] = { 'a', 'b' };

} // namespace

TEST(Codec, takes_any_message_there_and_back_and_refuses_any_part_of_one)
{
	std::mt19937_64 random(9);
	const auto check = [&]<typename T>(const T &message) {
		SCOPED_TRACE(int{ T::type });
		for (int round = 0; round < 30; round++)
			check_round_trip(message, random);
	};

	p9::Requests::visit(check);
	p9::FsRequests::visit(check);
	p9::Replies::visit(check);
}

TEST(Codec, puts_fields_where_the_protocol_has_them)
{
	EXPECT_EQ(encoded(p9::Tlcreate{ 1, { text }, 2, 3, 4 }),
		  Message(14, 5).add(1).text("ab").add(2).add(3).add(4));
	EXPECT_EQ(encoded(p9::Twrite{ { 1, 2, 3 } }),
		  ninep::transfer(118, 5, 1, 2, 3));
	EXPECT_EQ(encoded(p9::Tlock{ 1, { 2, 4, 5, 6 }, 3, { text } }),
		  Message(52, 5)
			  .add(1)
			  .add(2, 1)
			  .add(3)
			  .add(4, 8)
			  .add(5, 8)
			  .add(6)
			  .text("ab"));
	EXPECT_EQ(encoded(p9::Trestore{ 1, 1, { text } }),
		  Message(90, 5).add(1).add(1, 1).text("ab"));
	EXPECT_EQ(encoded(p9::Tsyncfs{}), Message(98, 5).add(~0U));
	EXPECT_EQ(encoded(p9::Topenat{ { 1, { text }, { 3, 4, 5, {} } },
				       2,
				       { text },
				       {},
				       6,
				       7,
				       8 }),
		  Message(36, 5)
			  .add(1)
			  .add(2)
			  .text("ab")
			  .add(3)
			  .add(4)
			  .add(5, 1)
			  .add(0, 2)
			  .text("ab")
			  .text("")
			  .add(6)
			  .add(7)
			  .add(8));
	EXPECT_EQ(encoded(p9::Tappend{ { { 1, 2, 3 } }, 4 }),
		  ninep::transfer(80, 5, 1, 2, 3).add(4, 8));
}

TEST(Codec, refuses_another_type_and_a_string_that_is_too_long)
{
	const Message error = Message(ninep::Rlerror, 5).add(2);
	const Data name(0x10000);
	ConstBytes in = view(error);

	EXPECT_EQ(p9::decode_message<p9::Rread>(in).error(), Error::reply_type);
	EXPECT_EQ(p9::decode_message<p9::Rlerror>(in).value().error, 2);
	EXPECT_EQ(encoded(p9::Rreadlink{ view(name) }, 1 << 17), Data());
}

TEST(Codec, encodes_a_message_over_itself)
{
	Message message = Message(14, 5).add(1).text("ab").add(2).add(3).add(4);
	const Message expected = Message(message).set(15, 4, 9);
	ConstBytes in = view(message);
	p9::Tlcreate create = p9::decode_message<p9::Tlcreate>(in).value();

	create.flags = 9;
	EXPECT_EQ(p9::encode_message({ message.data(), message.size() }, 5,
				     create)
			  .error(),
		  Error::none);
	EXPECT_EQ(message, expected);
}

TEST(RequestTable, agrees_with_the_structs_and_fears_the_worst_of_the_rest)
{
	std::set<int> known;
	const auto check = [&]<typename T>(T request) {
		if constexpr (requires { request.fid; })
			request.fid = 0;

		const p9::RequestInfo row = p9::request_table[T::type];
		const p9::Summary summary = p9::summary_of(request);

		SCOPED_TRACE(int{ T::type });
		known.insert(T::type);
		EXPECT_EQ(row.fid_use != p9::FidUse::none, !summary.fid);
		EXPECT_EQ(row.second_fid_use != p9::FidUse::none,
			  !summary.second_fid);
		EXPECT_FALSE(row.has(p9::modifies) &&
			     (row.has(p9::idempotent) ||
			      row.on_kill == p9::OnKill::abandon));
	};

	p9::Requests::visit(check);
	p9::FsRequests::visit(check);
	for (int type = 0; type < 256; type++) {
		const p9::RequestInfo row = p9::request_table[type];

		EXPECT_EQ(row.type, type);
		EXPECT_TRUE(known.contains(type) ||
			    (row.traits == (p9::modifies | p9::only_once) &&
			     row.on_kill == p9::OnKill::flush))
			<< type;
	}
}

TEST(RequestTable, knows_the_largest_reply)
{
	constexpr std::pair<u8, u16> sizes[] = {
		{ tclunk, 7 },	  { twrite, 11 },
		{ tlopen, 24 },	  { tgetattr, 160 },
		{ tstatfs, 67 },  { twalk, 217 },
		{ tstatx, 112 },  { tpread, 12 },
		{ tlistdir, 12 }, { treadlink, p9::RequestInfo::any_size },
	};

	for (const auto &[type, size] : sizes)
		EXPECT_EQ(p9::request_table[type].reply_size, size) << +type;
}

TEST(RequestTable, heeds_the_fields_that_change_what_a_request_does)
{
	using enum p9::OnKill;
	constexpr u8 changes = p9::modifies | p9::only_once;
	const auto set = [](u32 valid) {
		return p9::info_of(p9::Tsetattr{ 1, { .valid = valid } });
	};
	const auto lock = [](u8 type) {
		return p9::info_of(p9::Tlock{ .lock = { .type = type } });
	};
	const auto open = [](u32 flags) {
		return p9::info_of(p9::Topenat{ {}, 0, {}, {}, flags, 0, 0 });
	};
	const std::tuple<p9::RequestInfo, u8, p9::OnKill> cases[] = {
		{ p9::info_of(p9::Tlopen{ 1, 0 }), 0, abandon },
		{ p9::info_of(p9::Tlopen{ 1, 2 }), p9::modifies, abandon },
		{ p9::info_of(p9::Tlopen{ 1, 01000 }), changes, flush },
		{ p9::info_of(p9::Topen{ 1, 3 }), 0, abandon },
		{ p9::info_of(p9::Topen{ 1, 1 }), p9::modifies, abandon },
		{ p9::info_of(p9::Topen{ 1, 0x10 }), changes, flush },
		{ set(p9::Attributes::has_mode), p9::modifies, flush },
		{ set(p9::Attributes::has_size), changes, flush },
		{ open(0), 0, abandon },
		{ open(1), p9::modifies, abandon },
		{ open(open_create), changes, flush },
		{ open(open_temporary), changes, flush },
		{ lock(p9::FileLock::shared), 0, flush },
		{ lock(p9::FileLock::unlocked), 0, finish },
	};

	for (int index = 0; const auto &[info, traits, on_kill] : cases) {
		SCOPED_TRACE(index++);
		EXPECT_EQ(info.traits & changes, traits);
		EXPECT_EQ(info.on_kill, on_kill);
	}
}

TEST(Summary, names_the_fid_that_is_made_or_ended)
{
	const std::tuple<Message, u32, u32> cases[] = {
		{ ninep::attach(5, 9, ""), 0, no_fid },
		{ ninep::walk(5, 1, 2), 2, no_fid },
		{ ninep::walk(5, 1, 1, { "a" }), no_fid, no_fid },
		{ Message(ninep::Tlink, 5).add(1).add(2), no_fid, no_fid },
		{ Message(ninep::Tremove, 5).add(1), no_fid, 1 },
		{ Message(trestore, 5).add(1), no_fid, no_fid },
	};

	for (const auto &[message, made, ended] : cases) {
		const p9::Summary summary =
			p9::summarize(view(message)).value();

		EXPECT_EQ(summary.creates(), made) << message.type();
		EXPECT_EQ(summary.destroys(), ended) << message.type();
	}
}
