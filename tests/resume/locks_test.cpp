// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Who has a lock, through faults, and what a mount may do once it has lost one. */
#include "fixture.hpp"

using namespace std::chrono_literals;

namespace
{

enum { shared, exclusive, unlocked };
enum { granted, blocked, later };

class ResumeLocks : public Resume {
protected:
	/* How another mount fares if it locks "f", and then goes. */
	int other_locks()
	{
		auto other = other_mount(1);

		ask(*other, attach(1, 0, ""));
		ask(*other, walk(1, 0, 1, { "f" }));
		ask(*other, Message(Tlopen, 1).add(1).add(O_RDWR));

		const Message reply = ask(*other, lock(1, 9, exclusive));

		leases->release(std::move(other), true);
		return reply.type() == Tlock + 1 ? reply.at(7) : int{ later };
	}

	static bool server_logged(const std::string &text)
	{
		return std::ranges::any_of(logged, [&](const auto &line) {
			return line.find(text) != std::string::npos;
		});
	}
};

} // namespace

TEST_F(ResumeLocks, outlast_a_lease_until_their_holder_is_struck_off)
{
	ASSERT_EQ(fails(lock(1, 7, exclusive)), 0);
	cut_off(Fault::cut);
	storage_error = EROFS;
	review_after(601s);
	EXPECT_EQ(other_locks(), blocked);
	EXPECT_TRUE(server_logged("Read-only file system"));
	storage_error = 0;
	review_after(620s);
	EXPECT_EQ(other_locks(), granted);
	inflict(Fault::crash);
	is_reachable = true;
	EXPECT_EQ(write(1), EIO);
}

TEST_F(ResumeLocks, outlast_the_grace_until_their_holder_is_struck_off)
{
	ASSERT_EQ(fails(lock(1, 7, exclusive)), 0);
	cut_off(Fault::crash);
	storage_error = EROFS;
	for (const auto time : { 61s, 601s }) {
		review_after(time);
		EXPECT_EQ(other_locks(), later);
	}
	EXPECT_TRUE(server_logged("Read-only file system"));
	storage_error = 0;
	review_after(620s);
	EXPECT_EQ(other_locks(), granted);
	inflict(Fault::crash);
	is_reachable = true;
	EXPECT_EQ(write(1), EIO);
}

TEST_F(ResumeLocks, that_were_kept_are_good_if_their_holder_comes_back)
{
	ASSERT_EQ(fails(lock(1, 7, exclusive)), 0);
	storage_error = EROFS;
	for (const Fault fault : { Fault::cut, Fault::crash }) {
		cut_off(fault);
		review_after(601s);
		is_reachable = true;
		EXPECT_EQ(write(1), 0);
		EXPECT_EQ(other_locks(), blocked);
	}
}

TEST_F(ResumeLocks, end_with_their_mount_whatever_the_state_directory_says)
{
	ASSERT_EQ(fails(lock(1, 7, exclusive)), 0);
	storage_error = EROFS;
	p9rdma_unmount(mount->trans);
	mount->idle();
	EXPECT_EQ(other_locks(), granted);
}

/* Each caller comes in while the one before it pauses. */
TEST_F(ResumeLocks, that_wait_for_the_grace_leave_the_mount_working)
{
	constexpr u32 lockers = 70;

	scratch.lock_holders.insert({ 9 });
	inflict(Fault::crash);
	ASSERT_EQ(fails(getattr(1)), 0);
	mount->on_pause = [this, started = 0U]() mutable {
		if (++started < lockers) {
			EXPECT_EQ(fails(lock(1, started, shared)), 0);
		} else if (started == lockers) {
			EXPECT_EQ(write(2), 0);
			review_after(61s);
		}
	};
	EXPECT_EQ(fails(lock(1, 0, shared)), 0);
	EXPECT_EQ(scratch.read("g"), "new");
}

TEST_F(ResumeLocks, are_all_reclaimed_in_whatever_order_they_came)
{
	constexpr u64 count = 500, step = 211; /* which have no common factor */

	for (u64 i = 0; i < count; i++) {
		const u64 n = i * step % count;

		ASSERT_EQ(fails(lock(1, n % 3, exclusive, 2 * n, 1)), 0);
	}
	for (u64 n = 0; n < count; n += 5)
		ASSERT_EQ(fails(lock(1, n % 3, unlocked, 2 * n, 1)), 0);
	inflict(Fault::crash);
	ASSERT_EQ(fails(getattr(0)), 0);
	EXPECT_EQ(counter(p9rdma_stat_locks_reclaimed), count * 4 / 5);
	for (off_t n = 0; n < count; n++)
		ASSERT_EQ(is_locked("f", 2 * n), n % 5 != 0) << n;
}

/* Its parent keeps fid 1 open, and fid 3 is gone before the server is back. */
TEST_F(ResumeLocks, of_a_process_that_is_killed_in_an_outage_end_with_it)
{
	open_as(3, "f");
	ASSERT_EQ(fails(lock(1, 7, exclusive)), 0);
	cut_off(Fault::cut);
	mount->task_state = P9RDMA_TASK_KILLED;
	EXPECT_EQ(fails(lock(3, 7, unlocked)), EINTR);
	EXPECT_EQ(fails(clunk(3)), EINTR);
	is_reachable = true;
	mount->idle(2000);
	EXPECT_FALSE(is_locked("f", 0));
	inflict(Fault::crash);
	mount->idle(2000);
	EXPECT_FALSE(is_locked("f", 0));
}
