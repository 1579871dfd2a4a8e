// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Callers that leave before the server has answered. */
#include <gtest/gtest.h>

#include "file_server.hpp"

namespace
{

struct AbandonedRequests : testing::Test {
	void SetUp() override
	{
		mount.options.rq_depth = 4;
		mount.connect();
		server.paused = true;
		mount.task_state = P9RDMA_TASK_KILLED;
	}

	void abandon(const Message &request, Buffer *data = nullptr)
	{
		mount.task++;
		EXPECT_EQ(mount.call(request, data).error, -EINTR);
		mount.idle();
	}

	void resume()
	{
		server.paused = false;
		mount.task_state = P9RDMA_TASK_LIVE;
		mount.idle();
		EXPECT_EQ(mount.call(getattr()).error, 0);
		EXPECT_TRUE(mount.held_fids.empty());
	}

	FakeMount mount;
	FileServer server{ mount };
};

} // namespace

TEST_F(AbandonedRequests, are_not_made_while_the_server_answers)
{
	server.paused = false;
	EXPECT_EQ(mount.call(getattr()).error, 0);
	EXPECT_EQ(mount.counters[p9rdma_stat_flushes], 0);
}

TEST_F(AbandonedRequests, count_as_in_flight_and_as_memory_until_answered)
{
	Buffer buffer({ { 0, 10 * 4096 } });
	const s64 &memory = mount.counters[p9rdma_stat_memory_bytes];

	abandon(transfer(Tread, 0, 1, 0, 10 * 4096), &buffer);
	EXPECT_EQ(mount.errors, std::vector<std::string>{ "interrupted" });
	EXPECT_EQ(mount.counters[p9rdma_stat_requests_in_flight], 1);
	EXPECT_EQ(memory, 3 * 8192 + 10 * 4096);
	resume();
	EXPECT_EQ(mount.counters[p9rdma_stat_requests_in_flight], 0);
	EXPECT_EQ(memory, 3 * 8192);
}

TEST_F(AbandonedRequests, leave_a_surplus_receive_when_flushed)
{
	abandon(getattr());

	const Message request = mount.take(), flush = mount.take();

	EXPECT_EQ(flush, Message(Tflush, flush.tag()).add(request.tag(), 2));
	server.answer(flush);
	mount.idle();
	EXPECT_EQ(mount.device.receives().size(), 1);
	resume();
	EXPECT_EQ(mount.device.receives().size(), 0);
}

TEST_F(AbandonedRequests, may_not_be_answered_after_their_flush)
{
	abandon(getattr());

	const Message request = mount.take();

	server.answer(mount.take());
	server.answer(request);
	mount.idle();
	EXPECT_TRUE(mount.logged("repeated tag"));
}

TEST_F(AbandonedRequests, need_an_rflush_for_their_flush)
{
	abandon(getattr());
	mount.take();
	mount.device.deliver(Message(Tgetattr + 1, mount.take().tag()));
	mount.idle();
	EXPECT_EQ(mount.errors.back(), "reply_type");
}

TEST_F(AbandonedRequests, need_that_rflush_to_be_empty)
{
	abandon(getattr());
	mount.take();
	mount.device.deliver(Message(Tflush + 1, mount.take().tag()).add(0));
	mount.idle();
	EXPECT_EQ(mount.errors.back(), "reply_too_large");
}

TEST_F(AbandonedRequests, hold_a_new_fid_until_it_is_clunked)
{
	abandon(walk(0, 1, 9));
	server.answer(mount.take());
	server.answer(mount.take());
	mount.idle();
	EXPECT_TRUE(mount.held_fids.contains(9));
	ASSERT_EQ(mount.device.inbox.size(), 1);
	EXPECT_EQ(mount.device.inbox[0].type(), Tclunk);
	EXPECT_EQ(mount.device.inbox[0].word(), 9);
	resume();
}

TEST_F(AbandonedRequests, end_before_their_fid_is_clunked)
{
	abandon(getattr(5));
	mount.task_state = P9RDMA_TASK_LIVE;
	EXPECT_EQ(mount.call(clunk(5)).error, -EINTR);
	mount.idle();
	ASSERT_EQ(mount.device.inbox.size(), 2);
	server.answer(mount.take());
	server.answer(mount.take());
	mount.idle();
	EXPECT_TRUE(mount.held_fids.contains(5));
	ASSERT_EQ(mount.device.inbox.size(), 1);
	EXPECT_EQ(mount.device.inbox[0].type(), Tclunk);
	EXPECT_EQ(mount.device.inbox[0].word(), 5);
	resume();
}

TEST_F(AbandonedRequests, hold_a_fid_that_another_caller_removes)
{
	abandon(getattr(5));
	mount.task_state = P9RDMA_TASK_LIVE;
	mount.server = [&] {
		if (mount.device.inbox.size() == 3) {
			server.answer(mount.device.inbox.back());
			mount.device.inbox.pop_back();
		}
		server.answer_all();
	};
	EXPECT_EQ(mount.call(Message(Tremove, 0).add(5)).error, 0);
	EXPECT_TRUE(mount.held_fids.contains(5));
	resume();
}

TEST_F(AbandonedRequests, let_a_task_with_many_files_exit_in_time)
{
	for (const p9rdma_task_state task_state :
	     { P9RDMA_TASK_KILLED, P9RDMA_TASK_UNKILLABLE }) {
		const u64 start = mount.now_ms;
		Buffer buffer({ { 0, 30000 } });

		mount.task++;
		mount.task_state = task_state;
		server.paused = true;
		server.seen.clear();
		for (u32 fid = 100; fid < 1100; fid++) {
			if (task_state == P9RDMA_TASK_KILLED)
				mount.call(transfer(Tread, 0, fid, 0, 30000),
					   &buffer);
			EXPECT_EQ(mount.call(clunk(fid)).error, -EINTR);
		}
		EXPECT_LE(mount.now_ms - start, 2500);
		EXPECT_EQ(mount.held_fids.size(), 1000);
		resume();
		EXPECT_EQ(std::ranges::count(server.seen, Tclunk,
					     &Message::type),
			  1000);
	}
}

TEST_F(AbandonedRequests, are_not_made_of_the_writes_of_a_task_that_only_exits)
{
	Buffer buffer({ { 0, 30000 } });

	mount.task_state = P9RDMA_TASK_UNKILLABLE;
	mount.server = [&] {
		server.paused = mount.now_ms < 100000;
		server.answer_all();
	};
	EXPECT_EQ(mount.call(transfer(Twrite, 0, 1, 0, 30000), &buffer).error,
		  0);
}

TEST_F(AbandonedRequests,
       keep_a_dead_reader_s_pages_for_a_late_server_without_memory)
{
	server.file = pattern(30000);
	{
		Buffer buffer({ { 77, 30000 } });

		kernel.fail_call(1, "pages");
		abandon(transfer(Tread, 0, 1, 0, 30000), &buffer);
		EXPECT_LE(mount.now_ms, 1000);
		EXPECT_FALSE(kernel.failed);
		kernel.fail_call(0);
	}
	resume();
	EXPECT_EQ(mount.device.local_invalidations, 0);
}

TEST(Credits, keeps_to_32_messages_and_still_has_room_to_flush)
{
	FakeMount mount;
	FileServer server(mount);

	mount.private_data.clear();
	mount.options.sq_depth = mount.options.rq_depth = 100;
	mount.connect();
	/* Each caller, as it sleeps, brings in the next. All are then killed. */
	mount.server = [&] {
		const u32 task = mount.task;

		if (mount.task_state == P9RDMA_TASK_KILLED)
			return;
		if (++mount.task == 41)
			mount.task_state = P9RDMA_TASK_KILLED;
		else
			mount.call(getattr());
		mount.task = task;
	};
	mount.call(getattr());
	mount.idle();
	EXPECT_EQ(std::ranges::count(mount.device.inbox, Tgetattr,
				     &Message::type),
		  30);
	EXPECT_EQ(std::ranges::count(mount.device.inbox, Tflush,
				     &Message::type),
		  2);
}
