// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Requests that no caller waits for. */
#include "submitted.hpp"

#include <gtest/gtest.h>

#include <list>

#include "file_server.hpp"

using rdmaxx::Error;

namespace
{

struct SubmittedRequests : testing::Test {
	void SetUp() override
	{
		mount.options.rq_depth = 4;
		mount.connect();
	}

	Submitted &submit(const Message &message, Buffer *data = nullptr)
	{
		Submitted &made = all.emplace_back(mount, message, data);

		made.submit();
		return made;
	}

	long count_done(Error error) const
	{
		return std::ranges::count_if(all, [&](const Submitted &each) {
			return each.is_done && each.request.error == error;
		});
	}

	std::list<Buffer> buffers;
	std::list<Submitted> all;
	FakeMount mount;
	FileServer server{ mount };
};

} // namespace

TEST_F(SubmittedRequests, go_in_order_and_within_the_window)
{
	server.paused = true;
	for (u32 fid = 0; fid < 100; fid++)
		submit(getattr(fid));
	mount.idle();
	EXPECT_EQ(mount.device.inbox.size(), 4);
	EXPECT_EQ(count_done(Error::none), 0);
	server.paused = false;
	mount.idle();
	EXPECT_EQ(count_done(Error::none), 100);
	ASSERT_EQ(server.seen.size(), 100);
	EXPECT_TRUE(std::ranges::is_sorted(server.seen, {}, &Message::word));
	EXPECT_EQ(mount.wake_ups, 0);
}

TEST_F(SubmittedRequests, move_data_inline_placed_and_bounced)
{
	const std::vector<Buffer::Piece> shapes[] = {
		{ { 5, 3000 } }, { { 0, 30000 } }, { { 1, 9000 }, { 1, 9000 } }
	};

	for (const auto &shape : shapes) {
		Buffer &source = buffers.emplace_back(shape);
		Buffer &sink = buffers.emplace_back(shape);
		const Data data = pattern(source.contents().size());

		source.fill(data);
		submit(transfer(Twrite, 0, 1, 0, data.size()), &source);

		const Submitted &read =
			submit(transfer(Tread, 0, 1, 0, data.size()), &sink);

		mount.idle();
		EXPECT_EQ(read.request.data_length, data.size());
		EXPECT_EQ(sink.contents(), data);
	}
	EXPECT_EQ(count_done(Error::none), 6);
	EXPECT_EQ(mount.counters[p9rdma_stat_zero_copy_bytes], 60000);
}

TEST_F(SubmittedRequests, may_each_be_submitted_by_the_one_before)
{
	for (u32 fid = 0; fid < 20; fid++) {
		Submitted *before = fid ? &all.back() : nullptr;
		Submitted &next = all.emplace_back(mount, getattr(fid));

		if (before)
			before->then = [&next] { next.submit_locked(); };
	}
	all.front().submit();
	mount.idle();
	EXPECT_EQ(count_done(Error::none), 20);
}

TEST_F(SubmittedRequests, are_completed_by_a_caller_that_waits_behind_them)
{
	for (u32 fid = 0; fid < 10; fid++)
		submit(getattr(fid));
	EXPECT_EQ(mount.call(getattr()).error, 0);
	EXPECT_EQ(count_done(Error::none), 10);
}

TEST_F(SubmittedRequests, are_never_sent_if_cancelled_in_the_queue)
{
	server.paused = true;
	for (u32 fid = 0; fid < 5; fid++)
		submit(getattr(fid));
	all.back().cancel();
	EXPECT_EQ(count_done(Error::interrupted), 1);
	server.paused = false;
	mount.idle();
	EXPECT_EQ(count_done(Error::none), 4);
	EXPECT_EQ(server.seen.size(), 4);
}

TEST_F(SubmittedRequests, outlast_a_cancel_while_they_could_do_harm)
{
	Buffer &pages = buffers.emplace_back(
		std::vector<Buffer::Piece>{ { 0, 30000 } });

	server.paused = true;
	submit(getattr());
	submit(Message(Tmkdir, 0).add(1));
	submit(transfer(Tread, 0, 1, 0, 30000), &pages);
	for (Submitted &each : all)
		each.cancel();
	mount.idle(3000);
	EXPECT_TRUE(all.front().is_done);
	EXPECT_EQ(std::ranges::count(all, true, &Submitted::is_done), 1);
	server.paused = false;
	mount.idle();
	EXPECT_EQ(count_done(Error::none), 2);
	EXPECT_EQ(mount.counters[p9rdma_stat_flushes], 3);
}

TEST_F(SubmittedRequests, all_fail_by_the_time_that_their_mount_is_torn_down)
{
	server.paused = true;
	for (u32 fid = 0; fid < 10; fid++)
		submit(transfer(Tread, 0, fid, 0, 30000),
		       &buffers.emplace_back(
			       std::vector<Buffer::Piece>{ { 0, 30000 } }));
	p9rdma_unmount(mount.trans);
	EXPECT_EQ(count_done(Error::link_failed), 6) << "those with no key";
	p9rdma_tear_down(mount.trans);
	EXPECT_EQ(count_done(Error::link_failed), 10);
	EXPECT_TRUE(submit(getattr()).is_done);
}
