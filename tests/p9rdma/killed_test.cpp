// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Callers that are killed while the server is slow, and that must not leave. */
#include <gtest/gtest.h>

#include "file_server.hpp"

namespace
{

constexpr u64 pause_ms = 14000;

Message lock(int type)
{
	return Message(Tlock, 7).add(1).add(type, 1).append(Data(26));
}

struct Killed : testing::Test {
	void SetUp() override
	{
		mount.options.rq_depth = 2;
		mount.connect();
		mount.task_state = P9RDMA_TASK_KILLED;
		mount.server = [this] {
			server.paused = mount.now_ms < resumes_ms;
			server.answer_all();
		};
	}

	void pause_server()
	{
		mount.idle();
		mount.task++;
		server.seen.clear();
		resumes_ms = mount.now_ms + pause_ms;
	}

	bool waited() const
	{
		return mount.now_ms >= resumes_ms;
	}

	/* With requests that are abandoned, which also uses up the task's grace. */
	void fill_window()
	{
		mount.call(getattr(8));
		mount.task++;
		mount.call(getattr(9));
		ASSERT_EQ(mount.counters[p9rdma_stat_requests_in_flight], 2);
	}

	long seen(int type) const
	{
		return std::ranges::count_if(
			server.seen, [&](const Message &m) {
				return (m.type() & ~Placed) == type;
			});
	}

	FakeMount mount;
	FileServer server{ mount };
	u64 resumes_ms = 0;
};

} // namespace

TEST_F(Killed, finish_every_write_even_from_behind_a_full_window)
{
	for (const u32 size : { 100, 5000, 100000 }) {
		for (const bool full : { false, true }) {
			const Data data = pattern(size, full);
			Buffer buffer({ { 0, size } });
			Message request = transfer(Twrite, 3, 1, 0, size);
			const bool apart = size > 1024;

			buffer.fill(data);
			request.append(apart ? Data() : data);
			pause_server();
			if (full)
				fill_window();
			EXPECT_EQ(mount.call(request, apart ? &buffer : nullptr)
					  .reply,
				  Message(Twrite + 1, 3).add(size));
			EXPECT_EQ(server.file, data);
			EXPECT_EQ(seen(Tflush), full ? 2 : 0);
		}
	}
}

TEST_F(Killed, outlast_each_change_that_they_have_sent)
{
	const Message changes[] = {
		Message(Tsetattr, 7).add(1).append(Data(56)),
		Message(Tunlinkat, 7).add(1),
		Message(Trenameat, 7).add(1).text("a").add(2).text("b"),
		Message(Tmkdir, 7).add(1),
		Message(Tlcreate, 7).add(1).text("f").append(Data(12)),
		Message(Tremove, 7).add(1),
		Message(Tlopen, 7).add(1).add(01001),
		Message(Topen, 7).add(1).add(0x11, 1),
		Message(4, 7).add(1), /* of a later dialect */
		lock(1),
	};

	for (const Message &change : changes) {
		pause_server();
		EXPECT_EQ(mount.call(change).error, 0) << change.type();
		EXPECT_TRUE(waited()) << change.type();
		EXPECT_EQ(seen(Tflush), 1);
	}
}

TEST_F(Killed, leave_a_change_once_the_server_has_flushed_it)
{
	mount.server = [&] {
		if (mount.device.inbox.size() < 2)
			return;
		mount.take();
		server.answer(mount.take());
	};
	EXPECT_EQ(mount.call(lock(1)).error, -EINTR);
	EXPECT_EQ(mount.counters[p9rdma_stat_requests_in_flight], 0);
}

TEST_F(Killed, leave_a_change_that_they_have_not_sent)
{
	pause_server();
	fill_window();
	EXPECT_EQ(mount.call(Message(Tunlinkat, 7).add(1)).error, -EINTR);
	EXPECT_FALSE(waited());
	mount.idle(pause_ms);
	EXPECT_EQ(seen(Tunlinkat), 0);
}

TEST_F(Killed, leave_an_open_that_does_not_truncate)
{
	for (const Message &open : { Message(Tlopen, 7).add(1).add(1),
				     Message(Topen, 7).add(1).add(1, 1) }) {
		pause_server();
		EXPECT_EQ(mount.call(open).error, -EINTR);
		EXPECT_FALSE(waited());
	}
}

TEST_F(Killed, send_an_unlock_from_behind_a_full_window)
{
	pause_server();
	fill_window();
	EXPECT_EQ(mount.call(lock(2)).error, 0);
}

TEST_F(Killed, outlast_the_clunk_that_sets_an_attribute_and_no_other)
{
	pause_server();
	EXPECT_EQ(mount.call(Message(Txattrcreate, 7).add(5)).error, 0);
	pause_server();
	EXPECT_EQ(mount.call(clunk(6)).error, -EINTR);
	EXPECT_EQ(mount.call(clunk(5)).error, 0);
	EXPECT_TRUE(waited());
	pause_server();
	EXPECT_EQ(mount.call(clunk(5)).error, -EINTR);
}

TEST_F(Killed, outlast_a_read_into_pages_that_others_can_see)
{
	Buffer buffer({ { 77, 30000 } });

	mount.private_pages = false;
	server.file = pattern(30000);
	pause_server();
	mount.call(transfer(Tread, 0, 1, 0, 30000), &buffer);
	EXPECT_TRUE(waited());
	mount.task_state = P9RDMA_TASK_LIVE;
	EXPECT_EQ(mount.call(getattr()).error, 0);
}

TEST_F(Killed, leave_such_a_read_once_it_is_answered_though_not_its_flush)
{
	Buffer buffer({ { 77, 30000 } });

	mount.private_pages = false;
	mount.server = [&] {
		if (mount.device.inbox.size() == 2)
			mount.device.deliver(
				Message(Rlerror, mount.take().tag()).add(EINTR));
	};
	mount.call(transfer(Tread, 0, 1, 0, 30000), &buffer);
	EXPECT_LE(mount.now_ms, 1000);
	EXPECT_EQ(mount.call(clunk(1)).error, -EINTR);
	mount.idle();
	EXPECT_EQ(mount.device.inbox.size(), 1) << "the Tclunk must wait";
}

TEST_F(Killed, are_let_go_by_a_forced_unmount)
{
	Buffer buffer({ { 0, 30000 } });

	mount.server = [&] { mount.forced = mount.now_ms > 5000; };
	EXPECT_EQ(mount.call(transfer(Twrite, 0, 1, 0, 30000), &buffer).error,
		  -EIO);
}

TEST_F(Killed, in_a_change_are_let_go_by_a_forced_unmount)
{
	mount.server = [&] { mount.forced = mount.now_ms > 5000; };
	EXPECT_EQ(mount.call(lock(1)).error, -EIO);
}

TEST(Shortage, of_any_allocation_ends_no_mount_and_fails_no_write)
{
	for (const char *what : { "alloc", "pages", "map", "region" }) {
		long n = 0;

		do {
			FakeMount mount;
			FileServer server(mount);
			Buffer gaps({ { 1, 9000 }, { 1, 9000 } });
			Buffer whole({ { 0, 30000 } });
			const Message write = transfer(Twrite, 0, 1, 0, 18000);

			mount.whole_writes = true;
			kernel.fail_call(0);
			mount.connect();
			kernel.fail_call(++n, what);
			server.paused = true;
			mount.task_state = P9RDMA_TASK_KILLED;
			mount.call(transfer(Tread, 0, 1, 0, 30000), &whole);
			server.paused = false;
			EXPECT_EQ(mount.call(write, &gaps).data_length, 18000);
			EXPECT_EQ(mount.counters[p9rdma_stat_connected], 1);
		} while (kernel.failed);
		EXPECT_GT(n, 1) << what;
	}
	kernel.fail_call(0);
}
