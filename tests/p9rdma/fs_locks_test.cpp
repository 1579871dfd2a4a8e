// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Locks on the wire, their owners' numbers, and those who wait for them. */
#include <p9rdma/fs/engine/file_system.hpp>

#include "fs_fixture.hpp"

namespace
{

constexpr u64 end = INT64_MAX;
constexpr auto shared = P9RDMA_SHARED, exclusive = P9RDMA_EXCLUSIVE,
	       unlocked = P9RDMA_UNLOCKED;

const long owners[3] = {};

p9rdma_lock record(p9rdma_lock_type type, u64 first = 0, u64 last = end,
		   int owner = 0)
{
	return { first, last, &owners[owner], type, false };
}

p9rdma_lock flock_of(p9rdma_lock_type type)
{
	return { 0, end, owners, type, true };
}

struct FsLocks : FsFixture {
	/* The number under which it is granted. */
	u32 owner_of(const p9rdma_lock &lock)
	{
		EXPECT_EQ(fs.lock(file, lock), 0);
		return server.seen.back().get(32, 4);
	}

	/* Of the last Tlock: its type, flags, start and length. */
	std::vector<u64> last_lock() const
	{
		const Message it = server.all(Tlock).back();

		return { it.at(11), it.get(12, 4), it.get(16, 8),
			 it.get(24, 8) };
	}

	bool has_number(const p9rdma_lock &lock) const
	{
		return mount.fs->lock_owners.find({ 77, lock });
	}
};

struct FsLockWaiters : FsFixture {
	void wait(FakeWaiter &waiter, const p9rdma_opening &on)
	{
		server.blocks = true;
		EXPECT_EQ(fs.lock(on, record(exclusive), &waiter), -EAGAIN);
		mount.idle();
	}

	int stop(FakeWaiter &waiter)
	{
		const int error = fs.ask(p9rdma_fs_stop_waiting, file, &waiter);

		mount.idle();
		return error;
	}

	FakeWaiter first, second;
};

using Fields = std::vector<u64>;

} // namespace

TEST_F(FsLocks, of_records_stop_short_of_the_byte_that_is_for_flock)
{
	owner_of(record(shared, 5, 9));
	EXPECT_EQ(last_lock(), (Fields{ shared, 0, 5, 5 }));
	owner_of(record(exclusive, 5));
	EXPECT_EQ(last_lock(), (Fields{ exclusive, 0, 5, end - 5 }));
	owner_of(flock_of(shared));
	EXPECT_EQ(last_lock(), (Fields{ shared, 0, end, 1 }));

	p9rdma_lock beyond = record(exclusive, end);

	EXPECT_EQ(fs.lock(file, beyond), 0);
	EXPECT_EQ(fs.ask(p9rdma_fs_test_lock, file, &beyond), 0);
	EXPECT_EQ(beyond.type, unlocked);
	EXPECT_EQ(server.seen.size(), 3);
}

TEST_F(FsLocks, have_a_number_for_each_owner_and_kind_while_it_has_any)
{
	const u32 number = owner_of(record(shared, 0, 9));

	EXPECT_EQ((std::set{ 0U, number, owner_of(record(shared, 0, 9, 1)),
			     owner_of(flock_of(shared)) })
			  .size(),
		  4);
	EXPECT_EQ(owner_of(record(unlocked, 0, 4)), number);
	EXPECT_EQ(owner_of(record(unlocked, 5, 9)), number);
	EXPECT_FALSE(has_number(record(shared)));
	EXPECT_TRUE(has_number(flock_of(shared)));
	EXPECT_EQ(owner_of(record(unlocked, 5, end, 1)),
		  owner_of(record(unlocked, 0, 4, 1)));
	EXPECT_EQ(server.seen.size(), 7);
}

TEST_F(FsLocks, of_an_owner_that_has_none_need_no_unlock)
{
	server.blocks = true;
	EXPECT_EQ(fs.lock(file, record(shared)), -EAGAIN);
	EXPECT_EQ(fs.lock(file, record(unlocked)), 0);
	mount.idle();
	EXPECT_EQ(server.seen.size(), 1);
}

TEST_F(FsLocks, cannot_be_in_the_way_of_an_unlock)
{
	owner_of(record(shared));
	change(Tlock, [](Message &reply) { reply.set(7, 1, 1); });
	EXPECT_EQ(fs.lock(file, record(unlocked)), -EIO);
}

TEST_F(FsLocks, are_tested_as_their_owner)
{
	const struct {
		u64 type, start, length, last;
	} cases[] = { { exclusive, 10, 5, 14 },
		      { shared, 10, 0, end },
		      { shared, 10, end - 10, end },
		      { unlocked, 0, 0, 99 } };
	const u32 number = owner_of(record(shared, 0, 0));

	for (const auto &c : cases) {
		p9rdma_lock lock = record(exclusive, 0, 99);

		change(Tgetlock, [&](Message &reply) {
			reply.set(7, 1, c.type).set(8, 8, c.start);
			reply.set(16, 8, c.length);
		});
		EXPECT_EQ(fs.ask(p9rdma_fs_test_lock, file, &lock), 0);
		EXPECT_EQ(server.seen.back().get(28, 4), number);
		EXPECT_EQ((Fields{ lock.type, lock.first, lock.last }),
			  (Fields{ c.type, c.start, c.last }));
	}
}

TEST_F(FsLocks, are_reclaimed_under_the_same_number)
{
	const u32 number = owner_of(flock_of(exclusive));

	server.crash();
	mount.idle(100);
	EXPECT_EQ(last_lock(), (Fields{ exclusive, 2, end, 1 }));
	EXPECT_EQ(server.all(Tlock).back().get(32, 4), number);
}

TEST_F(FsLocks, of_a_task_that_is_killed_in_an_outage_end_after_it)
{
	const u32 number = owner_of(record(exclusive, 0, 9));

	begin_outage();
	kill();
	EXPECT_EQ(fs.lock(file, record(unlocked, 0, 4)), -EINTR);
	EXPECT_TRUE(has_number(record(shared)));
	EXPECT_EQ(fs.lock(file, record(unlocked)), -EINTR);
	end_outage();
	EXPECT_EQ(last_lock(), (Fields{ unlocked, 2, 0, end }));
	EXPECT_EQ(server.seen.back().get(32, 4), number);
	EXPECT_FALSE(has_number(record(shared)));
}

/* Its parent keeps the file open, and the VFS knows of no lock to end. */
TEST_F(FsLocks, that_may_have_been_granted_to_a_killed_task_are_ended)
{
	once_held(Tlock, [&] {
		begin_outage();
		kill();
	});
	EXPECT_EQ(fs.lock(file, record(exclusive, 5, 9)), -EINTR);
	end_outage();
	EXPECT_EQ(last_lock(), (Fields{ unlocked, 2, 5, 5 }));
	EXPECT_EQ(server.seen.back().get(32, 4), server.seen[0].get(32, 4));
	EXPECT_FALSE(has_number(record(shared)));
}

TEST_F(FsLocks, that_a_killed_task_shares_with_others_are_kept)
{
	owner_of(record(shared));
	server.seen.clear();
	once_held(Tlock, [&] {
		begin_outage();
		kill();
	});
	EXPECT_EQ(fs.lock(file, record(exclusive, 5, 9)), -EINTR);
	end_outage();
	EXPECT_EQ(server.seen.size(), 1);
	EXPECT_TRUE(has_number(record(shared)));
}

TEST_F(FsLocks, that_were_flushed_need_no_unlock)
{
	once_held(Tlock, [&] { kill(); });
	EXPECT_EQ(fs.lock(file, record(exclusive)), -EINTR);
	EXPECT_EQ(server.all(Tlock).size(), 1);
}

TEST_F(FsLockWaiters, share_one_tnotify_and_wake_for_their_own_fid)
{
	p9rdma_opening other;

	ASSERT_EQ(fs.open(fs.root, "g", O_RDWR, other), 0);
	wait(first, file);
	EXPECT_EQ(server.all(Tlock).back().get(12, 4), 4);
	wait(second, other);
	mount.idle(120000);
	EXPECT_EQ(server.all(Tlock).size() + server.all(Tnotify).size(), 3);
	server.notify({ 1, 2 }, 9);
	server.notify({ 7, 2 });
	EXPECT_EQ(std::pair(first.wakes, second.wakes), std::pair(0, 1));
	server.notify({ 2, 1 });
	EXPECT_EQ(std::pair(first.wakes, second.wakes), std::pair(1, 1));
	EXPECT_EQ(stop(first) + stop(second), 0);
	EXPECT_TRUE(server.held.empty() && server.all(Tflush).empty());
	fs.close(other);
}

TEST_F(FsLockWaiters, are_forgotten_if_the_lock_is_granted)
{
	wait(first, file);
	server.blocks = false;
	EXPECT_EQ(fs.lock(file, record(shared, 0, 0, 1), &second), 0);
	server.notify({ 1 });
	EXPECT_EQ(std::pair(first.wakes, second.wakes), std::pair(1, 0));
	EXPECT_EQ(stop(first), 0);
}

TEST_F(FsLockWaiters, withdraw_the_tnotify_when_the_last_gives_up)
{
	wait(first, file);
	wait(second, file);
	EXPECT_EQ(stop(first), 0);
	EXPECT_EQ(server.held.size(), 1);
	EXPECT_EQ(stop(second), 0);
	EXPECT_TRUE(server.held.empty());
	EXPECT_EQ(mount.counters[p9rdma_stat_requests_in_flight], 0);
	EXPECT_EQ(first.wakes + second.wakes, 0);
}

TEST_F(FsLockWaiters, miss_no_event_that_overtakes_the_reply)
{
	wait(first, file);
	server.seen.clear();
	once_held(Tlock, [&] {
		server.notify({ 1 });
		server.release(Tlock);
	});
	wait(second, file);
	EXPECT_EQ(second.wakes, 1);
	EXPECT_EQ(stop(first) + stop(second), 0);
}

TEST_F(FsLockWaiters, miss_no_event_that_answers_a_tnotify_being_withdrawn)
{
	wait(first, file);
	server.holds.insert(Tflush);
	EXPECT_EQ(stop(first), 0);
	wait(second, file);
	EXPECT_EQ(server.all(Tnotify).size(), 1) << "one at a time";
	server.notify({ 1 });
	server.release(Tflush);
	EXPECT_EQ(second.wakes, 1);
	EXPECT_EQ(stop(second), 0);
}

TEST_F(FsLockWaiters, are_not_left_behind_by_a_tnotify_that_is_withdrawn)
{
	wait(first, file);
	server.holds.insert(Tflush);
	EXPECT_EQ(stop(first), 0);
	wait(second, file);
	server.release(Tflush);
	EXPECT_TRUE(second.wakes || server.held.size() == 1);
	EXPECT_EQ(stop(second), 0);
}

TEST_F(FsLockWaiters, ask_again_once_there_is_a_new_connection)
{
	wait(first, file);
	begin_outage();
	mount.idle(5000);
	EXPECT_EQ(first.wakes, 0);
	end_outage();
	EXPECT_EQ(first.wakes, 1);
	EXPECT_EQ(stop(first), 0);
	EXPECT_EQ(server.all(Tnotify).size(), 1);
}

TEST_F(FsLockWaiters, ask_again_if_it_was_the_last_connection_that_blocked)
{
	once_held(Tlock, [&] {
		server.answer(server.held.at(0));
		server.cut();
	});
	wait(first, file);
	mount.idle(2000);
	EXPECT_EQ(first.wakes, 1);
	EXPECT_EQ(stop(first), 0);
}

TEST_F(FsLockWaiters, may_give_up_in_an_outage)
{
	wait(first, file);
	begin_outage();
	mount.idle(100);
	EXPECT_EQ(stop(first), 0);
	end_outage();
	EXPECT_EQ(server.all(Tnotify).size(), 1);
}

TEST_F(FsLockWaiters, wake_when_the_mount_ends)
{
	wait(first, file);
	mount.forced = true;
	mount.idle(2000);
	EXPECT_EQ(first.wakes, 1);
	stop(first);
	EXPECT_EQ(fs.lock(file, record(exclusive), &first), -EIO);
}

TEST_F(FsLockWaiters, fail_if_the_server_cannot_notify)
{
	server.holds.clear();
	fail_with(Tnotify, EOPNOTSUPP);
	wait(first, file);
	EXPECT_EQ(stop(first), -EIO);
	change(Tnotify, [](Message &reply) { reply.set(7, 2, 1); });
	wait(second, file);
	EXPECT_EQ(stop(second), -EIO);
}

TEST_F(FsLockWaiters, leave_the_buffers_for_a_write)
{
	FakeIo write(P9RDMA_WRITE, 0, pattern(100));

	wait(first, file);
	kernel.fail_call(1, "alloc");
	EXPECT_EQ(fs.run(file, write), 100);
	EXPECT_FALSE(kernel.failed);
	kernel.fail_call(0);
	EXPECT_EQ(stop(first), 0);
}

TEST(FsMounting, lets_a_tnotify_have_the_last_credit)
{
	const p9rdma_lock lock = { 0, 9, nullptr, P9RDMA_EXCLUSIVE, false };
	FakeIo read(0, 10);
	FakeWaiter waiter;
	p9rdma_opening file;
	Unmounted it;

	it.mount.options.rq_depth = 2;
	it.server.blocks = true;
	it.server.holds.insert(Tpread);
	ASSERT_GT(it.fs.attach(), 0);
	ASSERT_EQ(it.fs.open(it.fs.root, "f", O_RDWR, file), 0);
	it.fs.ask(p9rdma_fs_submit_io, file, &read);
	EXPECT_EQ(it.fs.lock(file, lock, &waiter), -EAGAIN);
	it.mount.idle();
	EXPECT_EQ(it.server.held.size(), 2);
	EXPECT_EQ(it.fs.ask(p9rdma_fs_stop_waiting, file, &waiter), 0);
	it.server.release();
	it.fs.close(file);
}

TEST(FsMounting, needs_a_credit_besides_that_for_a_tnotify)
{
	const struct {
		u16 credits, depth;
		int error;
	} cases[] = { { 3, 32, EPROTO }, { 34, 1, EINVAL }, { 4, 2, 0 } };

	for (const auto &c : cases) {
		Unmounted it;

		it.server.credits = c.credits;
		it.mount.options.rq_depth = c.depth;
		EXPECT_EQ(std::min(it.fs.attach(), 0), -c.error);
	}
}
