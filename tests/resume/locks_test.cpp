// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Who has a lock, through faults, and what a mount may do once it has lost one. */
#include <filesystem>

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

		sessions->release(std::move(other), true);
		return reply.type() == Tlock + 1 ? reply.at(7) : int{ later };
	}

	/* Process 7 locks "f" through fid 1, and is away for too long. */
	void lose_lock()
	{
		ASSERT_EQ(fails(lock(1, 7, exclusive)), 0);
		cut_off(Fault::cut);
		review_after(601s);
		is_reachable = true;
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

/* The server opens the file again for that lock, and comes to fid 1 first. */
TEST_F(ResumeLocks, outlast_a_restart_whichever_fid_they_came_through)
{
	open_as(3, "f", O_WRONLY);
	ASSERT_EQ(fails(lock(3, 7, exclusive)), 0);
	inflict(Fault::restart);
	EXPECT_FALSE(server_logged("cannot take over"));
	EXPECT_TRUE(is_locked("f", 0));
	EXPECT_EQ(fails(clunk(3)), 0);
	EXPECT_FALSE(is_locked("f", 0));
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

TEST_F(ResumeLocks, once_lost_let_nothing_change_their_file)
{
	const auto named = [](int type, u32 fid, const std::string &name) {
		return Message(type, 1).add(fid).text(name);
	};
	const Message changes[] = {
		transfer(Twrite, 1, 3, 0, 1).append({ 'x' }),
		setattr(3, 8, 0),
		setattr(4, 8, 0),
		setattr(5, 1, 0),
		Message(Tlopen, 1).add(5).add(O_WRONLY | O_TRUNC),
		Message(Tlopen, 1).add(5).add(O_RDWR),
		named(Tlcreate, 6, "f").add(O_WRONLY | O_TRUNC).add(0644).add(0),
		named(Txattrcreate, 5, "user.x").add(0, 8).add(0),
		named(Trenameat, 0, "g").add(0).text("f"),
		named(Trenameat, 0, "f").add(0).text("h"),
		Message(Trename, 1).add(2).add(0).text("f"),
		Message(Tlink, 1).add(0).add(4).text("h"),
		named(Tunlinkat, 0, "f").add(0),
		Message(Tremove, 1).add(5),
		lock(3, 8, shared),
	};

	open_as(3, "f");
	ASSERT_EQ(fails(walk(1, 0, 4, { "f" })), 0);
	lose_lock();
	ASSERT_EQ(fails(walk(1, 0, 5, { "f" })) + fails(walk(1, 0, 6)), 0);

	const std::string before = snapshot();

	for (const Message &change : changes) {
		EXPECT_EQ(fails(change), EIO) << &change - changes;
		ASSERT_EQ(snapshot(), before) << &change - changes;
	}
	EXPECT_EQ(fails(transfer(Tread, 1, 3, 0, 3)), EIO);
	EXPECT_EQ(sync(3), EIO);
	EXPECT_EQ(fails(getattr(1)) + fails(lock(1, 7, unlocked)), 0);
}

TEST_F(ResumeLocks, once_lost_leave_other_files_alone)
{
	const auto rename = [&](const char *from, const char *to) {
		return fails(
			Message(Trenameat, 1).add(0).text(from).add(0).text(to));
	};

	std::filesystem::create_directories(scratch / "d/x");
	lose_lock();
	EXPECT_EQ(write(2) + fails(lock(2, 7, exclusive)), 0);
	EXPECT_EQ(rename("g", "h") + rename("d", "e"), 0);
	EXPECT_EQ(fails(Message(Tunlinkat, 1).add(0).text("h").add(0)), 0);
	EXPECT_EQ(rename("h", "i"), ENOENT);
}

TEST_F(ResumeLocks, once_lost_leave_their_file_to_be_looked_at)
{
	open_as(3, "f");
	ASSERT_EQ(fails(lock(3, 8, shared, 20, 1)), 0);
	ASSERT_EQ(fails(lock(1, 7, exclusive, 0, 1)), 0);
	ASSERT_EQ(fails(lock(2, 7, exclusive)), 0);
	inflict(Fault::crash);

	struct flock record = { F_WRLCK, SEEK_SET, 0, 1, 0 };
	const p9rdmad::Fd rival(open((scratch / "f").c_str(), O_RDWR));

	ASSERT_EQ(fcntl(rival.get(), F_OFD_SETLK, &record), 0);
	EXPECT_EQ(write(3), EIO) << "though its own lock was reclaimed";
	EXPECT_EQ(fails(Message(Tstatfs, 1).add(3)), 0);
	EXPECT_EQ(fails(Message(Txattrwalk, 1).add(3).add(4).text("")), 0);
	EXPECT_EQ(fails(transfer(Tread, 1, 4, 0, 10)), 0);
	EXPECT_EQ(fails(attach(1, 0, "").set(7, 4, 5)), 0);
	EXPECT_EQ(fails(lock(3, 8, unlocked)), 0);
	EXPECT_FALSE(is_locked("f", 20));
	open_as(6, "g");
	EXPECT_EQ(write(6), 0);
}

TEST_F(ResumeLocks, once_lost_refuse_a_name_that_cannot_be_checked)
{
	const Message whole =
		Message(Trename, 1).add(2).add(0).text(std::string(300, 'n'));

	lose_lock();
	EXPECT_EQ(fails(whole), EIO);
	for (long size = 11; size < 19; size++) {
		const Message cut(Data(whole.begin(), whole.begin() + size));

		EXPECT_EQ(fails(cut), EPROTO) << size;
	}
	EXPECT_EQ(fails(Message(Tunlinkat, 1).add(2).text("f").add(0)), EIO);
}

TEST_F(ResumeLocks, once_lost_fail_their_file_until_each_fid_is_closed)
{
	const Message reopen = Message(Tlopen, 1).add(4).add(O_RDWR);

	open_as(3, "f");
	lose_lock();
	ASSERT_EQ(fails(walk(1, 0, 4, { "f" })) + fails(clunk(1)), 0);
	inflict(Fault::crash);
	EXPECT_EQ(write(3), EIO);
	EXPECT_EQ(fails(reopen), EIO);
	ASSERT_EQ(fails(clunk(3)), 0);
	EXPECT_EQ(fails(reopen) + write(4), 0);
}

TEST_F(ResumeLocks, once_lost_fail_what_was_on_its_way)
{
	open_as(3, "f");
	ASSERT_EQ(fails(lock(1, 7, exclusive)), 0);
	plans = { { requests, Step::sent, Fault::cut } };
	mount->on_connect = [this, accept = mount->on_connect] {
		review_after(601s);
		accept();
	};
	EXPECT_EQ(write(3), EIO);
	EXPECT_EQ(scratch.read("f"), "old");
}

/* Its pages are written back as it exits, after the unlock that had to wait. */
TEST_F(ResumeLocks, once_lost_fail_the_pages_of_a_holder_that_was_killed)
{
	ASSERT_EQ(fails(lock(1, 7, exclusive)), 0);
	cut_off(Fault::cut);
	mount->task_state = P9RDMA_TASK_KILLED;
	mount->data_is_callers = false;
	ASSERT_EQ(fails(lock(1, 7, unlocked)), EINTR);
	review_after(601s);
	is_reachable = true;
	EXPECT_EQ(write(1), EIO);
	EXPECT_EQ(scratch.read("f"), "old");
}

TEST_F(ResumeLocks, once_lost_fail_their_file_though_memory_is_short)
{
	open_as(3, "f");
	for (long n = 1; n == 1 || kernel.failed; n++) {
		kernel.fail_call(0);
		ASSERT_EQ(fails(clunk(1)) + fails(clunk(3)), 0);
		open_as(1, "f");
		open_as(3, "f");
		lose_lock();
		kernel.fail_call(n);
		ASSERT_EQ(write(3), EIO) << n;
		fails(walk(1, 0, 4, { "f" }));
		fails(setattr(4, 8, 0));
		fails(clunk(4));
		ASSERT_EQ(scratch.read("f"), "old") << n;
	}
	kernel.fail_call(0);
}

/* Each reclaim takes 6 s, so the grace period's own 60 s would do for ten. */
TEST_F(ResumeLocks, extend_the_grace_while_they_are_reclaimed_but_not_for_ever)
{
	std::chrono::seconds time{};

	on_reply = [&](Message &reply) {
		if (reply.type() == Tlock + 1)
			review_after(time += 6s);
	};
	for (const int count : { 30, 200 }) {
		const s64 before = counter(p9rdma_stat_locks_reclaimed);

		for (int at = 0; at < count; at++)
			ASSERT_EQ(fails(lock(1, 7, exclusive, 2UL * at, 1)), 0);
		inflict(Fault::crash);
		time = {};
		EXPECT_EQ(write(1), count == 30 ? 0 : EIO);
		EXPECT_NEAR(counter(p9rdma_stat_locks_reclaimed) - before,
			    std::min(count, 10 + 120), 1);
	}
}
