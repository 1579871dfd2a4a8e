// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Decoding, moving data, flushing and back-pressure, with no files behind them. */
#include <gtest/gtest.h>

#include <random>

#include "fake_fabric.hpp"

namespace
{

using p9rdmad::BounceBuffers;
using p9rdmad::Job;
using p9rdmad::Violation;
using Replies = std::vector<Message>;

constexpr u32 mebibyte = 1 << 20;

Message flush(int tag, int old_tag)
{
	return Message(Tflush, tag).add(old_tag, 2);
}

p9rdmad::Request decoded(Message &message)
{
	p9rdmad::Request request;

	decode_request({ message.data(), message.size() }, request);
	return request;
}

void serve_file(Rig &rig, Data &file)
{
	rig.serve([&](Job &job) {
		if (job.request.type == Twrite)
			file.assign(job.data.begin(), job.data.end());
		job.count = std::min(file.size(), job.data.size());
		std::copy_n(file.data(), job.count, job.data.data());
		return 0;
	});
}

struct Dispatching : testing::Test {
	void SetUp() override
	{
		EXPECT_EQ(rig.greet(~0U), version(mebibyte + 24, Tversion + 1));
		rig.memory = pattern(mebibyte);
	}

	Rig rig;
	Data file;
};

} // namespace

TEST(Request, is_refused_for_a_name_that_is_a_path)
{
	const std::pair<Message, u32> cases[] = {
		{ walk(1, 0, 1, { "a", "..b", "." }), 0 },
		{ walk(1, 0, 1, { "a", ".." }), EINVAL },
		{ walk(1, 0, 1, { "a/b" }), EINVAL },
		{ walk(1, 0, 1, { "" }), EINVAL },
		{ walk(1, 0, 1, { std::string("..\0x", 4) }), EINVAL },
		{ walk(1, 0, 1, std::vector<std::string>(16, "a")), 0 },
		{ walk(1, 0, 1, std::vector<std::string>(17, "a")), EINVAL },
		{ Message(Trenameat, 1).add(1).text("a").add(1).text("../b"),
		  EINVAL },
		{ Message(Tlink, 1).add(1).add(2).text("/b"), EINVAL },
		{ Message(Tsymlink, 1).add(1).text("a").text("../b").add(0),
		  0 },
		{ Message(Tsymlink, 1).add(1).text("a").text({ "b\0", 2 }).add(0),
		  EINVAL },
		{ Message(102, 1).add(1), EOPNOTSUPP },
		{ Message(p9rdma::tsyncfs, 1).add(1), EOPNOTSUPP },
		{ Message(Tclunk | Placed, 1).add(1), EOPNOTSUPP },
	};

	for (auto [message, error] : cases)
		EXPECT_EQ(decoded(message).error, error) << message.type();
}

TEST(Request, may_be_no_longer_or_shorter_than_its_fields)
{
	const Message whole =
		Message(Trenameat, 1).add(1).text("from").add(2).text("to");

	for (size_t size = 7; size <= whole.size() + 1; size++) {
		Message message = whole;

		message.resize(size);
		message.set(0, 4, size);
		if (size == whole.size())
			EXPECT_EQ(p9rdmad::text_in(
					  decoded(message)
						  .as<p9rdma::p9::Trenameat>()
						  .new_name),
				  "to");
		else
			EXPECT_THROW(decoded(message), Violation) << size;
	}
}

TEST(Request, has_all_the_data_and_only_the_sequence_that_it_may)
{
	const auto with_slot = [](u8 slot) {
		return Message(Tclunk, 1).add(1).add(slot, 2).add(1, 8).set(
			0, 4, 11);
	};
	const std::tuple<Message, bool, bool> cases[] = {
		/* The message, whether its mount resumes, and whether it is good. */
		{ transfer(Twrite, 1, 1, 0, 2).add(0, 2), false, true },
		{ transfer(Twrite, 1, 1, 0, 2).add(0, 1), false, false },
		{ transfer(Twrite, 1, 1, 0, 2).add(0, 3), false, false },
		{ transfer(Tread | Placed, 1, 1, 0, 2).add(0), false, false },
		{ with_slot(63), true, true },
		{ with_slot(63), false, false },
		{ with_slot(64), true, false },
	};

	for (int index = 0; auto [message, resumes, is_good] : cases) {
		const rdmaxx::Bytes bytes(message.data(), message.size());
		const bool may_resume = resumes;
		p9rdmad::Request request;

		SCOPED_TRACE(index++);
		if (is_good)
			EXPECT_NO_THROW(
				decode_request(bytes, request, may_resume));
		else
			EXPECT_THROW(decode_request(bytes, request, may_resume),
				     Violation);
	}
}

TEST(Request, has_folded_ones_only_if_they_are_whole_and_agreed)
{
	const auto folding = [](Message request, u16 count, size_t bytes) {
		const size_t size = request.size();

		request.append(Data(10 + 13)).add(count, 2).append(Data(bytes));
		return request.set(0, 4, size);
	};
	const Message clunk = Message(Tclunk, 1).add(1);
	const std::tuple<Message, bool, bool> cases[] = {
		/* The message, whether its mount folds, and whether it is good. */
		{ folding(clunk, 0, 0), true, true },
		{ folding(clunk, 0, 0), false, false },
		{ folding(clunk, 16, 64), true, true },
		{ folding(clunk, 17, 68), true, false },
		{ folding(clunk, 2, 7), true, false },
		{ folding(clunk, 2, 9), true, false },
		{ folding(Message(Tflush, 1).add(2, 2), 0, 0), true, false },
		{ Message(clunk).append(Data(9)).set(0, 4, 11), true, false },
		{ Message(clunk).append(Data(11)).set(0, 4, 11), true, false },
	};

	for (int index = 0; auto [message, folds, is_good] : cases) {
		const rdmaxx::Bytes bytes(message.data(), message.size());
		const bool may_fold = folds;
		p9rdmad::Request request;

		SCOPED_TRACE(index++);
		if (is_good)
			EXPECT_NO_THROW(
				decode_request(bytes, request, true, may_fold));
		else
			EXPECT_THROW(decode_request(bytes, request, true,
						    may_fold),
				     Violation);
		EXPECT_TRUE(!is_good || (request.folded && !request.sequence));
	}
}

TEST(Version, of_another_dialect_is_unknown_and_may_be_offered_again)
{
	Rig rig;

	rig.from_client(Message(Tversion, 1).add(8192).text("9P2000.u"));
	EXPECT_EQ(
		rig.take_replies(),
		Replies{ Message(Tversion + 1, 1).add(8192).text("unknown") });
	EXPECT_EQ(rig.greet(8192), version(8192, Tversion + 1));
	rig.from_client(walk(2, 0, 1, { ".." }));
	EXPECT_EQ(rig.take_replies(), Replies{ error(2, EINVAL) });
}

TEST(Transfers, move_any_length_placed_or_inline)
{
	std::mt19937 random(5);

	for (int round = 0; round < 24; round++) {
		const bool extended = round % 2;
		const u32 size = round < 2 ? mebibyte : 1 + random() % 300000;
		const Data data = pattern(size, round);
		Rig rig(extended, extended ? 8192 : size + 4096);
		Data file;

		rig.greet(mebibyte + 24);
		rig.memory = data;
		rig.from_client(
			extended ?
				placed(Twrite, 5, 0, size) :
				transfer(Twrite, 5, 1, 0, size).append(data));
		serve_file(rig, file);
		ASSERT_EQ(file, data);
		rig.memory.assign(size, 0);
		rig.from_client(extended ? placed(Tread, 6, 0, size) :
					   transfer(Tread, 6, 1, 0, size));
		serve_file(rig, file);
		ASSERT_EQ(rig.replies.size(), 2);
		EXPECT_EQ(rig.replies[0], Message(Twrite + 1, 5).add(size));
		EXPECT_EQ(rig.replies[1].word(), size);
		ASSERT_EQ(extended ? rig.memory : rig.replies[1].from(11),
			  data);
		EXPECT_EQ(rig.moves, extended ? 2 : 0);
	}
}

TEST(Transfers, of_a_legacy_client_keep_to_its_msize_and_are_never_placed)
{
	Rig rig(false, 65536);
	Data file = pattern(20000);

	rig.greet(4096);
	rig.from_client(transfer(Tread, 5, 1, 0, 20000));
	serve_file(rig, file);
	rig.from_client(placed(Tread, 6, 0, 100));
	rig.run();
	EXPECT_EQ(rig.replies.at(0).size(), 4096);
	EXPECT_EQ(rig.replies.at(1), error(6, EOPNOTSUPP));
	EXPECT_EQ(rig.invalidations, 0);
}

TEST_F(Dispatching, wakes_for_the_send_queue_only_while_it_waits_for_it)
{
	rig.from_client(placed(Twrite, 5, 0, mebibyte));
	EXPECT_FALSE(rig.dispatcher.has_job()) << "its data has yet to arrive";
	EXPECT_TRUE(rig.dispatcher.awaits_send_queue());
	rig.run();
	rig.dispatcher.on_done(rig.dispatcher.take_job(), 0);
	EXPECT_FALSE(rig.dispatcher.awaits_send_queue());
}

TEST_F(Dispatching, fails_a_flushed_read_at_once_though_the_disk_is_stuck)
{
	rig.from_client(placed(Tread, 5, 0, mebibyte));

	Job &job = rig.dispatcher.take_job();

	rig.from_client(flush(6, 5));
	EXPECT_EQ(rig.take_replies(), Replies{ error(5, EINTR) });
	EXPECT_TRUE(job.flushed && rig.dispatcher.take_interruption());
	job.count = 100;
	rig.dispatcher.on_done(job, 0);
	EXPECT_EQ(rig.take_replies(), Replies{ Message(Tflush + 1, 6) });
	EXPECT_EQ(rig.moves, 0);
	EXPECT_EQ(rig.invalidations, 0) << "the key may be dead by now";
	EXPECT_TRUE(rig.dispatcher.is_idle());
}

TEST_F(Dispatching, answers_a_change_that_has_begun_before_its_flushes)
{
	rig.from_client(placed(Twrite, 5, 0, mebibyte));
	rig.run();

	Job &job = rig.dispatcher.take_job();

	rig.from_client(flush(6, 5));
	rig.from_client(flush(7, 5));
	EXPECT_TRUE(rig.take_replies().empty());
	job.count = 9;
	rig.dispatcher.on_done(job, 0);
	EXPECT_EQ(rig.take_replies(),
		  (Replies{ Message(Twrite + 1, 5).add(9),
			    Message(Tflush + 1, 6), Message(Tflush + 1, 7) }));
}

TEST_F(Dispatching,
       withdraws_a_flushed_request_that_has_not_begun_but_not_a_clunk)
{
	rig.from_client(placed(Twrite, 1, 0, mebibyte));
	rig.from_client(flush(2, 1));
	rig.from_client(walk(3, 0, 1));
	rig.from_client(flush(4, 3));
	rig.from_client(Message(Tclunk, 5).add(1));
	rig.from_client(flush(6, 5));
	rig.serve([](Job &job) { return job.request.type != Tclunk; });
	EXPECT_EQ(rig.replies,
		  (Replies{ Message(Tflush + 1, 4), Message(Tflush + 1, 2),
			    Message(Tclunk + 1, 5), Message(Tflush + 1, 6) }));
	EXPECT_EQ(rig.receives.size(), 34);
}

TEST_F(Dispatching, moves_less_and_takes_turns_when_there_is_no_more_memory)
{
	constexpr u32 small = BounceBuffers::small_size;

	rig.largest_bounce = 0;
	rig.from_client(placed(Twrite, 5, 0, mebibyte));
	rig.from_client(placed(Tread, 6, 0, mebibyte));
	serve_file(rig, file);
	EXPECT_EQ(file, pattern(small));
	EXPECT_EQ(rig.replies,
		  (Replies{ Message(Twrite + 1, 5).add(small),
			    Message((Tread + 1) | Placed, 6).add(small) }));
}

TEST_F(Dispatching, bounds_its_bounce_buffers_and_frees_them_when_it_rests)
{
	for (int unsent = 0; unsent < 8; unsent++) {
		rig.from_client(placed(Tread, 1, 0, mebibyte));
		rig.dispatcher.on_done(rig.dispatcher.take_job(), 0);
	}
	for (int tag = 0; !rig.receives.empty(); tag++)
		rig.from_client(placed(Tread, tag, 0, mebibyte));
	EXPECT_EQ(rig.bounce_bytes, BounceBuffers::most_bytes);
	serve_file(rig, file);
	EXPECT_EQ(rig.replies.size(), 42);
	rig.dispatcher.trim();
	EXPECT_EQ(rig.bounce_bytes, BounceBuffers::small_size);
}

TEST_F(Dispatching, finishes_every_job_while_its_client_takes_no_replies)
{
	int tag = 0;

	while (!rig.receives.empty()) {
		rig.from_client(Message(Tclunk, tag++).add(1));
		rig.dispatcher.on_done(rig.dispatcher.take_job(), 0);
	}
	EXPECT_EQ(tag, 42);
	EXPECT_TRUE(rig.dispatcher.awaits_send_queue());
	EXPECT_EQ(rig.take_replies().size(), 42);
	EXPECT_EQ(rig.receives.size(), 34);
}

TEST_F(Dispatching, fails_old_and_new_requests_when_the_server_stops)
{
	rig.from_client(walk(4, 0, 1));

	Job &stuck = rig.dispatcher.take_job();

	rig.from_client(placed(Twrite, 5, 0, mebibyte));
	rig.from_client(walk(6, 0, 1));
	rig.dispatcher.stop();
	rig.run();
	rig.from_client(walk(7, 0, 1));
	EXPECT_EQ(rig.take_replies(),
		  (Replies{ error(6, EIO), error(5, EIO), error(7, EIO) }));
	EXPECT_FALSE(rig.dispatcher.is_idle());
	rig.dispatcher.abort();
	rig.dispatcher.on_done(stuck, 0);
	EXPECT_EQ(rig.take_replies(), Replies{ error(4, EIO) });
	EXPECT_TRUE(rig.dispatcher.is_idle());
}

TEST_F(Dispatching, drops_a_peer_that_breaks_the_protocol)
{
	rig.from_client(transfer(Tread, 5, 1, 0, 2));
	EXPECT_THROW(rig.from_client(walk(5, 0, 1)), Violation);
	EXPECT_THROW(rig.from_client(version(8192)), Violation);
	EXPECT_THROW(Rig().from_client(walk(5, 0, 1)), Violation);
	EXPECT_THROW(Rig().from_client(version(4095)), Violation);
}

TEST_F(Dispatching, times_each_stage_of_a_write)
{
	const auto sum_us = [&](rdmaxx_stage stage) {
		return rig.stats.counts.times[stage][RDMAXX_NR_BUCKETS].get();
	};

	rig.from_client(placed(Twrite, 1, 0, 9000));
	kernel.now_us += 3;
	EXPECT_EQ(rig.stats.depth_text(),
		  "depth queue 0 0\ndepth service 0 0\ndepth wire 1 3\n");
	rig.run();
	kernel.now_us += 20;
	rig.serve([](Job &) { return kernel.now_us += 100, 0; });
	EXPECT_EQ(sum_us(RDMAXX_WIRE), 3);
	EXPECT_EQ(sum_us(RDMAXX_QUEUE), 20);
	EXPECT_EQ(sum_us(RDMAXX_SERVICE), 100);
	EXPECT_EQ(rig.stats.counts.rdma_read_bytes.get(), 9000);
	EXPECT_FALSE(rig.dispatcher.awaits_send_queue());
}

TEST_F(Dispatching, shows_the_replies_that_a_client_does_not_take)
{
	for (int tag = 0; tag < 10; tag++) {
		rig.from_client(Message(Tclunk, tag).add(1));
		rig.dispatcher.on_done(rig.dispatcher.take_job(), 0);
	}
	kernel.now_us += 50;
	EXPECT_TRUE(rig.stats.depth_text().ends_with("wire 2 50\n"));
	rig.run();
	EXPECT_TRUE(rig.stats.depth_text().ends_with("wire 0 0\n"));
	EXPECT_FALSE(rig.dispatcher.awaits_send_queue());
}
