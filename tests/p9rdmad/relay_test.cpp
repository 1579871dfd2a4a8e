// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Splitting, flushing and back-pressure. */
#include <gtest/gtest.h>

#include <random>

#include "fake_fabric.hpp"

namespace
{

constexpr u32 mebibyte = 1 << 20, piece = 61440;

Message error(int tag, int code)
{
	return Message(Rlerror, tag).add(code);
}

/* A back end with one file, which fails at @limit. Takes @turns at most. */
void serve(Rig &rig, Data &file, size_t limit = ~0UL, int turns = 1000,
	   size_t grain = ~0UL)
{
	for (rig.run(); turns-- && rig.relay.stream().has_output(); rig.run()) {
		const Message request = rig.to_backend().at(0);
		const size_t offset = request.get(11, 8);
		const bool writes = request.type() == Twrite;
		const size_t end = std::min(
			{ offset + request.count(), limit,
			  writes ? limit : std::max(offset, file.size()) });
		Message reply = Message(request.type() + 1, request.tag())
					.add(end - offset);

		ASSERT_LE(request.count(), 65536 - 24);
		if (offset >= limit) {
			reply = error(request.tag(), ENOSPC);
		} else if (writes) {
			ASSERT_EQ(offset, file.size())
				<< "pieces come in order";
			file.insert(file.end(), request.data() + 23,
				    request.data() + 23 + end - offset);
		} else {
			reply.append(
				{ file.data() + offset, file.data() + end });
		}
		rig.from_backend(reply, grain);
	}
}

struct Relaying : testing::Test {
	void SetUp() override
	{
		EXPECT_EQ(rig.greet(~0U), version(mebibyte + 24, Tversion + 1));
		rig.memory = pattern(mebibyte);
	}

	Rig rig{ true, 8192 };
	Data file;
};

} // namespace

TEST(Splitting, moves_any_length_placed_or_inline)
{
	std::mt19937 random(5);

	for (int round = 0; round < 24; round++) {
		const bool extended = round % 2;
		const u32 size = round < 2 ? mebibyte : 1 + random() % 300000;
		const Data data = pattern(size, round);
		const size_t grain = size < 100000 ? 1 + random() % 20 : 50000;
		Rig rig(extended, extended ? 8192 : size + 4096);
		Data file;

		rig.greet(mebibyte + 24);
		rig.memory = data;
		rig.from_client(
			extended ?
				placed(Twrite, 5, 0, size) :
				transfer(Twrite, 5, 1, 0, size).append(data));
		serve(rig, file, ~0UL, 1000, grain);
		ASSERT_EQ(file, data);
		rig.memory.assign(size, 0);
		rig.from_client(extended ? placed(Tread, 6, 0, size) :
					   transfer(Tread, 6, 1, 0, size));
		serve(rig, file, ~0UL, 1000, grain);
		ASSERT_EQ(rig.replies.size(), 2);
		EXPECT_EQ(rig.replies[0], Message(Twrite + 1, 5).add(size));
		EXPECT_EQ(rig.replies[1].word(), size);
		ASSERT_EQ(extended ? rig.memory : rig.replies[1].from(11),
			  data);
	}
}

TEST_F(Relaying, gives_the_count_of_what_moved_before_an_error)
{
	for (const u32 limit : { 0U, 1U, piece, piece + 1, 700000U }) {
		rig.replies.clear();
		file.clear();
		rig.from_client(placed(Twrite, 5, 0, mebibyte));
		serve(rig, file, limit);
		EXPECT_EQ(file.size(), limit);
		file = rig.memory;
		rig.from_client(placed(Tread, 6, 0, mebibyte));
		serve(rig, file, limit);
		EXPECT_EQ(rig.replies.at(0),
			  limit ? Message(Twrite + 1, 5).add(limit) :
				  error(5, ENOSPC));
		EXPECT_EQ(rig.replies.at(1),
			  limit ? Message((Tread + 1) | Placed, 6).add(limit) :
				  error(6, ENOSPC));
	}
	EXPECT_EQ(rig.stages.size(), 2);
}

TEST_F(Relaying, fetches_a_lone_write_with_one_rdma_read)
{
	for (const u32 size : { 1U, 131072U, 131073U, mebibyte }) {
		file.clear();
		rig.from_client(placed(Twrite, 5, 0, size));
		ASSERT_EQ(rig.posted.size(), 1);
		EXPECT_EQ(rig.posted.front().bytes.size(), size);
		EXPECT_TRUE(rig.to_backend().empty()) << "it has yet to arrive";
		serve(rig, file);
		EXPECT_EQ(file, Data(&rig.memory[0], &rig.memory[0] + size));
	}
}

TEST_F(Relaying, fetches_a_second_large_write_in_pieces)
{
	rig.from_client(placed(Twrite, 5, 0, mebibyte));
	rig.run();
	ASSERT_EQ(rig.to_backend().size(), 1) << "and is never answered";
	rig.memory = pattern(mebibyte, 1);
	rig.from_client(placed(Twrite, 6, 0, mebibyte));
	ASSERT_EQ(rig.posted.size(), 2);
	EXPECT_EQ(rig.posted.back().bytes.size(), piece);
	serve(rig, file);
	EXPECT_EQ(file, rig.memory);
	EXPECT_EQ(rig.replies,
		  std::vector<Message>(1,
				       Message(Twrite + 1, 6).add(mebibyte)));
}

TEST_F(Relaying, places_a_lone_read_in_halves)
{
	file = pattern(mebibyte, 1);
	rig.from_client(placed(Tread, 5, 0, mebibyte));
	serve(rig, file);
	EXPECT_EQ(rig.moves, 2);
	EXPECT_EQ(rig.memory, file);
}

TEST_F(Relaying, fails_a_flushed_read_at_once_though_the_back_end_is_stuck)
{
	file = pattern(mebibyte, 1);
	rig.from_client(placed(Tread, 5, 0, mebibyte));
	serve(rig, file, ~0UL, 12);
	rig.from_client(Message(Tflush, 6).add(5, 2));
	rig.run();
	EXPECT_EQ(rig.replies, std::vector<Message>(1, error(5, EINTR)));
	rig.from_backend(Message(Tflush + 1, rig.to_backend().at(1).tag()));
	rig.run();
	EXPECT_EQ(rig.moves, 1);
	EXPECT_EQ(rig.replies.at(1), Message(Tflush + 1, 6));
	EXPECT_EQ(rig.invalidations, 0) << "the key may be dead by now";
	EXPECT_TRUE(rig.relay.idle());
}

TEST_F(Relaying, places_what_it_had_read_when_the_back_end_goes)
{
	file = pattern(mebibyte, 1);
	rig.from_client(placed(Tread, 5, 0, mebibyte));
	serve(rig, file, ~0UL, 2);
	rig.relay.lose_backend();
	rig.run();
	ASSERT_EQ(rig.replies.at(0).word(), 2 * piece);
	rig.memory.resize(size_t{ 2 } * piece);
	file.resize(size_t{ 2 } * piece);
	EXPECT_EQ(rig.memory, file);
}

TEST_F(Relaying, moves_pieces_without_memory_for_the_large_stage)
{
	rig.largest_stage = p9rdmad::Stage::small_size;
	rig.from_client(placed(Twrite, 5, 0, mebibyte));
	serve(rig, file);
	EXPECT_EQ(file, rig.memory);
	rig.memory.assign(mebibyte, 0);
	rig.from_client(placed(Tread, 6, 0, mebibyte));
	serve(rig, file);
	EXPECT_EQ(file, rig.memory);
	EXPECT_EQ(rig.moves, 2 * 18);
}

TEST_F(Relaying, lets_requests_wait_for_the_stages_of_unsent_replies)
{
	const auto answer = [this] {
		for (const Message &asked : rig.to_backend())
			rig.from_backend(Message(Tread + 1, asked.tag())
						 .add(1)
						 .append({ 7 }));
	};

	for (int tag = 0; tag < 41; tag++) {
		rig.from_client(placed(Tread, tag, 0, 1));
		answer();
	}
	rig.from_client(Message(Tflush, 99).add(40, 2));
	EXPECT_EQ(rig.stages.size(), 34);
	rig.run();
	EXPECT_EQ(rig.replies.size(), 35) << "34 reads, and the flush";
	answer();
	rig.run();
	EXPECT_EQ(rig.replies.size(), 41) << "all but the flushed one";
	EXPECT_EQ(rig.replies.back().word(), 1);
	EXPECT_EQ(rig.stages.size(), 34);
	EXPECT_TRUE(rig.relay.idle());
}

TEST_F(Relaying, flushes_a_split_write_and_reports_what_it_wrote)
{
	rig.from_client(placed(Twrite, 5, 0, mebibyte));
	serve(rig, file, ~0UL, 3);
	rig.from_client(Message(Tflush, 6).add(5, 2));
	rig.from_client(Message(Tflush, 7).add(5, 2));

	const std::vector<Message> sent = rig.to_backend();

	ASSERT_EQ(sent.size(), 2);
	EXPECT_EQ(sent[1],
		  Message(Tflush, sent[1].tag()).add(sent[0].tag(), 2));
	rig.from_backend(Message(Twrite + 1, sent[0].tag()).add(piece));
	rig.run();
	EXPECT_TRUE(rig.replies.empty()) << "the back end still has its tag";
	rig.from_backend(Message(Tflush + 1, sent[1].tag()));
	rig.run();
	ASSERT_EQ(rig.replies.size(), 3);
	EXPECT_EQ(rig.replies[0],
		  Message(Twrite + 1, 5).add(size_t{ 4 } * piece));
	EXPECT_EQ(rig.replies[1].type(), Tflush + 1);
	EXPECT_EQ(rig.replies[2].type(), Tflush + 1);
	EXPECT_TRUE(rig.to_backend().empty());
}

TEST_F(Relaying, leaves_a_flushed_reader_s_memory_alone)
{
	file = pattern(mebibyte, 1);
	/* In a small stage; and in the large one, short of a batch. */
	for (const bool large : { false, true }) {
		rig.largest_stage = large ? ~0U : p9rdmad::Stage::small_size;
		rig.replies.clear();
		rig.from_client(placed(Tread, 5, 0, mebibyte));
		serve(rig, file, ~0UL, large ? 2 : 0);
		rig.from_client(Message(Tflush, 6).add(5, 2));

		const std::vector<Message> sent = rig.to_backend();

		rig.from_backend(Message(Tread + 1, sent.at(0).tag())
					 .add(3)
					 .append({ 1, 2, 3 }));
		rig.from_backend(Message(Tflush + 1, sent.at(1).tag()));
		rig.run();
		EXPECT_EQ(rig.replies, (std::vector{ error(5, EINTR),
						     Message(Tflush + 1, 6) }));
		EXPECT_EQ(rig.memory, pattern(mebibyte));
		EXPECT_EQ(rig.receives.size(), 34);
	}
}

TEST_F(Relaying, takes_every_reply_from_the_back_end_while_its_client_stalls)
{
	int tag = 0;

	while (!rig.receives.empty()) {
		rig.from_client(Message(Tclunk, tag++).add(1));
		rig.from_backend(
			Message(Tclunk + 1, rig.to_backend().at(0).tag()));
	}
	EXPECT_EQ(tag, 42);
	rig.run();
	EXPECT_EQ(rig.replies.size(), 42);
	EXPECT_EQ(rig.receives.size(), 34);
}

TEST_F(Relaying, fails_old_and_new_requests_once_the_back_end_has_gone)
{
	rig.from_client(placed(Twrite, 5, 0, mebibyte));
	rig.from_client(walk(6, 0, 1));
	rig.relay.lose_backend();
	rig.run();
	rig.from_client(walk(7, 0, 1));
	rig.run();
	EXPECT_EQ(rig.replies,
		  (std::vector{ error(6, EIO), error(5, EIO), error(7, EIO) }));
	EXPECT_TRUE(rig.relay.idle());
}

TEST_F(Relaying, takes_transfers_in_turn_when_there_is_no_more_memory)
{
	rig.largest_stage = 0;
	rig.from_client(placed(Twrite, 5, 0, mebibyte));
	rig.from_client(placed(Tread, 6, 0, mebibyte));
	serve(rig, file);
	EXPECT_EQ(file, pattern(mebibyte));
	EXPECT_EQ(rig.replies,
		  (std::vector{
			  Message(Twrite + 1, 5).add(mebibyte),
			  Message((Tread + 1) | Placed, 6).add(mebibyte) }));
}

TEST_F(Relaying, clunks_the_fid_of_a_refused_remove)
{
	rig.policy.read_only = true;
	rig.from_client(Message(Tremove, 5).add(9));

	const Message sent = rig.to_backend().at(0);

	EXPECT_EQ(sent, Message(Tclunk, sent.tag()).add(9));
	rig.from_backend(Message(Tclunk + 1, sent.tag()));
	rig.run();
	EXPECT_EQ(rig.replies, std::vector<Message>(1, error(5, EROFS)));
}

TEST_F(Relaying, drops_a_peer_that_breaks_the_protocol)
{
	using p9rdmad::Violation;

	rig.from_client(transfer(Tread, 5, 1, 0, 2));

	const int tag = rig.to_backend().at(0).tag();

	EXPECT_THROW(
		rig.from_backend(
			Message(Tread + 1, tag).add(3).append({ 1, 2, 3 })),
		Violation);
	EXPECT_THROW(rig.from_client(walk(5, 0, 1)), Violation);
	EXPECT_THROW(rig.from_client(version(8192)), Violation);
	EXPECT_THROW(Rig(true, 8192).from_client(walk(5, 0, 1)), Violation);
}
