// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* An flock() as one byte, and the events for which a Tnotify waits. */
#include <gtest/gtest.h>
#include <sys/file.h>

#include "fs_client.hpp"

namespace
{

using p9rdma::flock_byte;
using p9rdmad::Fd;
using Replies = std::vector<Message>;
using Fids = std::vector<u32>;

enum { shared, exclusive, unlocked };
constexpr int notify_tag = 9;

void park(FsClient &client)
{
	client.rig->from_client(
		Message(p9rdma::tnotify, notify_tag).add(~0U).append(Data(9)));
}

/* Those of the Tnotify that is parked, if it is answered. It parks another. */
Fids events(FsClient &client)
{
	const std::vector<Message> replies = client.collect();
	Fids fids;

	if (replies.empty())
		return fids;

	const auto reply = client.decode<p9::Rnotify>(replies.at(0));

	for (p9::Decoder in(reply.events.bytes); !in.rest().empty();) {
		const auto event = in.next<p9::Event>();

		EXPECT_EQ(event.kind, event.lock_may_be_free);
		fids.push_back(event.fid);
	}
	EXPECT_FALSE(fids.empty());
	park(client);
	return fids;
}

struct FsLocks : testing::Test {
	void SetUp() override
	{
		server.write("f", "");
		local = Fd(open((server / "f").c_str(), O_RDWR));
		a = one.open("f").fid;
		b = two.open("f").fid;
	}

	bool local_flock(int operation)
	{
		return !flock(local.get(), operation | LOCK_NB);
	}

	Fids polled(FsClient &client)
	{
		server.server.lock_watches.poll();
		return events(client);
	}

	FsServer server;
	FsClient one{ server }, two{ server };
	Fd local;
	u32 a = 0, b = 0;
};

} // namespace

TEST_F(FsLocks, an_flock_and_record_locks_leave_each_other_alone)
{
	ASSERT_EQ(one.lock(a, exclusive, 0, flock_byte), 0);
	EXPECT_TRUE(local_flock(LOCK_EX));
	EXPECT_EQ(one.lock(a, shared), EAGAIN);
	local_flock(LOCK_UN);
	ASSERT_EQ(two.lock(b, exclusive) + two.lock(b, unlocked), 0);
	ASSERT_EQ(one.lock(a, exclusive), 0);
	for (const u8 type : { shared, exclusive, unlocked }) {
		ASSERT_EQ(one.lock(a, type, 5, flock_byte - 5), 0);
		EXPECT_FALSE(local_flock(LOCK_SH));
		ASSERT_EQ(one.lock(a, type, 0, 2), 0);
		EXPECT_FALSE(local_flock(LOCK_SH));
	}
	ASSERT_EQ(one.lock(a, shared), 0);
	EXPECT_TRUE(local_flock(LOCK_SH));
	ASSERT_EQ(one.lock(a, unlocked), 0);
	EXPECT_TRUE(local_flock(LOCK_EX));
}

TEST_F(FsLocks, an_flock_needs_no_open_mode)
{
	for (const auto &[name, flags] : { std::pair("f", O_RDONLY),
					   { "f", O_WRONLY },
					   { "", O_RDONLY } }) {
		const u32 ours = one.open(name, flags).fid,
			  theirs = two.open(name, flags).fid;

		ASSERT_EQ(one.lock(ours, exclusive), 0);
		EXPECT_EQ(two.lock(theirs, shared), EAGAIN);
		ASSERT_EQ(one.lock(ours, shared), 0);
		EXPECT_EQ(two.lock(theirs, shared), 0);
		EXPECT_EQ(two.lock(theirs, exclusive), EAGAIN);
		one.close(ours);
		two.close(theirs);
	}
}

TEST_F(FsLocks, a_waiter_is_woken_at_once_by_what_frees_its_bytes)
{
	ASSERT_EQ(one.lock(a, exclusive, 0, 30), 0);
	park(two);
	ASSERT_EQ(two.lock(b, shared, 10, 10), EAGAIN);
	ASSERT_EQ(two.lock(b, shared, 10, 10), EAGAIN);
	one.lock(a, unlocked, 0, 10);
	one.lock(a, unlocked, 20, 10);
	EXPECT_EQ(polled(two), Fids{});
	one.lock(a, shared, 10, 10);
	EXPECT_EQ(events(two), Fids{ b });
	ASSERT_EQ(two.lock(b, exclusive, 0, 0), EAGAIN);
	one.lock(a, unlocked, 10, 1);
	EXPECT_EQ(events(two), Fids{ b });
	ASSERT_EQ(two.lock(b, exclusive, 10, 10), EAGAIN);
	EXPECT_EQ(events(two), Fids{});
	one.close(a);
	EXPECT_EQ(events(two), Fids{ b });
	EXPECT_EQ(polled(two), Fids{});
}

TEST_F(FsLocks, the_end_of_a_program_s_lock_is_noticed)
{
	const u32 reader = two.open("f", O_RDONLY).fid;

	park(two);
	ASSERT_TRUE(local_flock(LOCK_SH));
	ASSERT_EQ(lockf(local.get(), F_TLOCK, 5), 0);
	ASSERT_EQ(two.lock(b, shared, 0, 1), EAGAIN);
	ASSERT_EQ(two.lock(reader, shared), 0);
	ASSERT_EQ(two.lock(reader, exclusive), EAGAIN);
	EXPECT_EQ(polled(two), Fids{});
	lockf(local.get(), F_ULOCK, 5);
	EXPECT_EQ(polled(two), Fids{ b });
	local_flock(LOCK_UN);
	EXPECT_EQ(polled(two), Fids{ reader });
	EXPECT_FALSE(local_flock(LOCK_EX)) << "the test has left what was held";
	EXPECT_TRUE(local_flock(LOCK_SH)) << "and has kept nothing";
}

TEST_F(FsLocks, events_wait_for_a_tnotify_and_end_with_their_fids)
{
	Fids waiters;

	ASSERT_EQ(one.lock(a, exclusive), 0);
	for (int count = 0; count < 18; count++) {
		waiters.push_back(two.open("f").fid);
		ASSERT_EQ(two.lock(waiters.back(), exclusive), EAGAIN);
	}
	ASSERT_EQ(two.lock(b, exclusive), EAGAIN);
	two.close(b);
	one.lock(a, unlocked);
	two.close(waiters.back());
	park(two);
	EXPECT_EQ(events(two), Fids(waiters.begin(), waiters.begin() + 16));
	EXPECT_EQ(events(two), Fids{ waiters.at(16) });
	EXPECT_EQ(events(two), Fids{});
}

TEST_F(FsLocks, a_blocked_request_that_is_sent_again_is_watched_again)
{
	ASSERT_EQ(one.lock(a, exclusive), 0);
	ASSERT_EQ(two.lock(b, exclusive), EAGAIN);
	server.restart(true);
	EXPECT_FALSE(local_flock(LOCK_SH));
	EXPECT_EQ(two.send_again().at(7), p9::Rlock::blocked);
	park(two);
	one.lock(a, unlocked);
	EXPECT_EQ(events(two), Fids{ b });
}

TEST_F(FsLocks, a_mount_with_too_many_watches_is_told_to_ask_later)
{
	p9rdmad::LockEvents others(server.server.lock_watches);
	p9rdmad::Limit limit(0, 0);
	p9rdmad::MountLimit locks(limit);
	std::deque<p9rdmad::OpenFile> files;

	for (u64 inode = 0;; inode++) {
		files.emplace_back(std::make_shared<p9rdmad::Inode>(
					   p9rdmad::FileId(0, inode), locks,
					   others),
				   nullptr);
		if (!others.watch(files.back(), 0, {}))
			break;
		ASSERT_LT(inode, 8192);
	}
	ASSERT_EQ(one.lock(a, exclusive, 0, 0), 0);

	u64 watches = 0;

	while (two.lock(b, exclusive, watches, 1) == EAGAIN)
		ASSERT_LT(watches++, 2048);
	EXPECT_GE(watches, 16);
	EXPECT_EQ(two.lock(b, exclusive, watches, 1), FsClient::later);
}

TEST_F(FsLocks, a_parked_tnotify_is_not_slow_and_delays_no_flush_or_stop)
{
	Rig &rig = *two.rig;

	server.set_exports("@/export ::1");
	park(two);
	EXPECT_TRUE(two.collect().empty());
	kernel.now_us += 1000;
	EXPECT_EQ(rig.stats.depth_text(),
		  "depth queue 0 0\ndepth service 0 0\ndepth wire 0 0\n");
	EXPECT_EQ(two.send(Message(Tflush, 1).add(notify_tag, 2)),
		  Message(Tflush + 1, 1));
	EXPECT_TRUE(rig.dispatcher.is_idle());
	park(two);
	two.collect();
	rig.dispatcher.stop();
	EXPECT_EQ(rig.take_replies(), Replies{ error(notify_tag, EIO) });
	EXPECT_EQ(
		rig.stats.counts.times[RDMAXX_SERVICE][RDMAXX_NR_BUCKETS].get(),
		0);
}

TEST_F(FsLocks, a_tnotify_misses_nothing_that_comes_while_it_runs)
{
	p9rdmad::Dispatcher &dispatcher = two.rig->dispatcher;
	const auto run = [&](const std::function<void()> &meanwhile) {
		p9rdmad::Job &job = dispatcher.take_job();

		meanwhile();
		dispatcher.on_done(job, job.parked);
	};

	park(two);
	run([&] { dispatcher.wake(); });
	ASSERT_TRUE(dispatcher.has_job());
	run([&] {
		two.rig->from_client(Message(Tflush, 1).add(notify_tag, 2));
	});
	EXPECT_EQ(two.rig->take_replies(), Replies{ Message(Tflush + 1, 1) });
	park(two);
	run([&] { dispatcher.stop(); });
	EXPECT_EQ(two.rig->take_replies(), Replies{ error(notify_tag, EIO) });
}
