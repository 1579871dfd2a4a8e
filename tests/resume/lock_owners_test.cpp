// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Locks of processes and of the descriptions that they share, under a model VFS. */
#include <random>

#include "fixture.hpp"

namespace
{

enum { shared, exclusive, unlocked };

/* Processes 7 and 8 both have "f" open through fids 1 and 3. */
class LockOwners : public Resume {
protected:
	static constexpr u64 bytes = 8;

	/* @owner is the process, or the fid for a lock of its description. */
	struct Change {
		u32 process, fid, owner;
		int type;
		u64 first = 0, count = bytes;
	};

	LockOwners()
	{
		open_as(3, "f");
		for (const u32 owner : { 1, 3, 5, 7, 8 })
			held[owner].assign(bytes, unlocked);
		mount->process_has_locks = [this] { return has_locks(caller); };
		mount->descriptors = { 1, 3 };
		mount->count_locks = [this](u32 fid, auto &found) {
			for (u64 at = found.first; at <= found.last; at++)
				count(fid, at, found);
		};
	}

	bool has_locks(u32 owner)
	{
		return std::ranges::count(held[owner], unlocked) < bytes;
	}

	void count(u32 fid, u64 at, p9rdma_local_locks &found)
	{
		for (const auto &[owner, types] : held) {
			p9rdma_locked other{};
			p9rdma_locked &locked =
				owner == caller ? found.process :
				owner == fid	? found.description :
						  other;

			locked.shared_bytes += types.at(at) == shared;
			locked.exclusive_bytes += types.at(at) == exclusive;
			found.has_others |= other.shared_bytes ||
					    other.exclusive_bytes;
		}
	}

	/* False if the VFS would refuse it. */
	bool apply_locally(const Change &change)
	{
		for (const auto &[owner, types] : held) {
			for (u64 i = 0; i < change.count; i++) {
				const int type = types[change.first + i];

				if (owner != change.owner &&
				    std::max(type, change.type) == exclusive)
					return false;
			}
		}
		std::fill_n(&held[change.owner][change.first], change.count,
			    change.type);
		return true;
	}

	Answer send(const Change &change)
	{
		caller = change.process;
		return mount->call(lock(change.fid, change.process, change.type,
					change.first, change.count));
	}

	bool makes(const Change &change)
	{
		return apply_locally(change) &&
		       send(change).reply == Message(Tlock + 1, 1).add(0, 1);
	}

	/* The type of what is in the way. */
	int test(u32 process, u32 fid)
	{
		caller = process;
		return mount
			->call(Message(Tgetlock, 1)
				       .add(fid)
				       .add(unlocked, 1)
				       .add(0, 8)
				       .add(bytes, 8)
				       .add(process)
				       .text("client"))
			.reply.at(7);
	}

	/* A program on the server, which has that lock for as long as the result. */
	p9rdmad::Fd server_locks(short type)
	{
		p9rdmad::Fd file(open((scratch / "f").c_str(), O_RDWR));
		struct flock record = { type, SEEK_SET, bytes - 1, 1, 0 };

		EXPECT_EQ(fcntl(file.get(), F_OFD_SETLK, &record), 0);
		return file;
	}

	std::map<u32, std::vector<int>> held;
	u32 caller = 0;
};

} // namespace

TEST_F(LockOwners, a_child_may_release_and_take_what_it_inherited)
{
	ASSERT_TRUE(makes({ 7, 1, 1, exclusive }));
	EXPECT_TRUE(makes({ 8, 1, 1, exclusive }));
	EXPECT_TRUE(makes({ 8, 1, 1, unlocked }));
	EXPECT_FALSE(is_locked("f", 0));
}

TEST_F(LockOwners, a_close_ends_only_the_locks_that_the_vfs_ended)
{
	ASSERT_TRUE(makes({ 7, 1, 1, exclusive, 0, 1 }));
	ASSERT_TRUE(makes({ 7, 1, 7, exclusive, 1, 1 }));
	ASSERT_TRUE(makes({ 7, 3, 3, exclusive, 2, 1 }));
	open_as(5, "f");
	mount->descriptors.clear();
	ASSERT_TRUE(makes({ 8, 1, 8, unlocked }));
	/* The last of a description, as when its mapping goes. */
	ASSERT_TRUE(makes({ 7, 3, 3, unlocked }));
	ASSERT_TRUE(makes({ 7, 5, 5, unlocked }));
	EXPECT_TRUE(is_locked("f", 0) && is_locked("f", 1));
	EXPECT_FALSE(is_locked("f", 2));
	ASSERT_TRUE(makes({ 7, 1, 7, unlocked }));
	EXPECT_TRUE(is_locked("f", 0));
	EXPECT_FALSE(is_locked("f", 1));
}

TEST_F(LockOwners, cached_writes_reach_the_server_before_the_unlock)
{
	ASSERT_TRUE(makes({ 7, 1, 7, exclusive }));
	mount->write_back = [this] {
		EXPECT_EQ(write(1), 0);
		EXPECT_TRUE(is_locked("f", 0));
	};
	ASSERT_TRUE(makes({ 7, 1, 7, unlocked }));
	EXPECT_EQ(scratch.read("f"), "new");
}

TEST_F(LockOwners, the_server_has_what_the_vfs_has_through_crashes)
{
	std::mt19937 random(13);

	for (int round = 0; round < 2000; round++) {
		const u32 process = 7 + random() % 2,
			  fid = 1 + random() % 2 * 2;
		const u64 first = random() % bytes;
		const int type = static_cast<int>(random() % 4);
		const Change change = { process,
					fid,
					random() % 2 ? process : fid,
					std::min<int>(type, unlocked),
					first,
					1 + random() % (bytes - first) };

		if (!apply_locally(change))
			continue;
		ASSERT_EQ(send(change).reply, Message(Tlock + 1, 1).add(0, 1))
			<< round;
		if (round % 20 == 0) {
			inflict(Fault::crash);
			ASSERT_EQ(fails(getattr(0)), 0);
		}
		for (off_t at = 0; at < bytes; at++) {
			const auto has_it = [&](const auto &each) {
				return each.second[at] != unlocked;
			};

			ASSERT_EQ(is_locked("f", at),
				  std::ranges::any_of(held, has_it))
				<< round;
		}
	}
}

TEST_F(LockOwners, a_test_finds_only_what_may_be_in_the_way)
{
	ASSERT_TRUE(makes({ 7, 1, 1, shared, 0, 1 }));
	EXPECT_EQ(test(8, 1), unlocked) << "its own";
	EXPECT_EQ(test(7, 3), unlocked) << "the VFS let it by, so it is shared";
	ASSERT_TRUE(makes({ 7, 1, 7, shared, 0, 1 }));
	EXPECT_EQ(test(7, 1), unlocked);
	ASSERT_TRUE(makes({ 7, 1, 7, unlocked }));
	{
		const p9rdmad::Fd reader = server_locks(F_RDLCK);

		EXPECT_EQ(test(8, 1), shared);
	}

	const p9rdmad::Fd writer = server_locks(F_WRLCK);

	EXPECT_EQ(test(7, 3), exclusive);
}

TEST_F(LockOwners, a_lock_that_either_could_have_asked_for_may_be_blocked)
{
	const p9rdmad::Fd writer = server_locks(F_WRLCK);

	ASSERT_TRUE(apply_locally({ 8, 1, 1, shared })); /* and it is waiting */
	EXPECT_FALSE(makes({ 7, 1, 7, shared }));
	EXPECT_FALSE(is_locked("f", 0));
}

TEST_F(LockOwners, a_lock_that_is_cut_down_meanwhile_is_still_the_description_s)
{
	const Change whole = { 7, 1, 1, exclusive };

	ASSERT_TRUE(apply_locally(whole) && makes({ 8, 1, 1, unlocked, 0, 1 }));
	ASSERT_EQ(send(whole).error, 0);
	ASSERT_TRUE(makes({ 8, 1, 1, unlocked }));
	EXPECT_FALSE(is_locked("f", 1));
}

/* Process 8 sends the unlock for the description, and 7 is quick to lock again. */
TEST_F(LockOwners, a_lock_does_not_overtake_an_unlock_that_could_undo_it)
{
	ASSERT_TRUE(makes({ 7, 1, 1, exclusive }));
	ASSERT_TRUE(apply_locally({ 7, 1, 1, unlocked }));
	mount->server = [this, serve = mount->server, step = 0]() mutable {
		if (!step++) {
			mount->task_state = P9RDMA_TASK_KILLED;
			EXPECT_TRUE(apply_locally({ 7, 1, 1, exclusive }));
			requests = 0;
			EXPECT_EQ(send({ 7, 1, 1, exclusive }).error, -EINTR);
			EXPECT_EQ(requests, 1) << "the unlock";
			mount->task_state = P9RDMA_TASK_LIVE;
		}
		serve();
	};
	EXPECT_EQ(send({ 8, 1, 8, unlocked }).error, 0);
}

TEST_F(LockOwners, a_lock_waits_for_no_unlock_of_another_owner)
{
	ASSERT_TRUE(makes({ 7, 1, 1, exclusive }));
	mount->descriptors = { 1 };
	mount->server = [this, serve = mount->server, step = 0]() mutable {
		switch (step++) {
		case 0:
			EXPECT_EQ(fails(lock(2, 7, exclusive)), 0);
			EXPECT_EQ(fails(lock(3, 8, shared, bytes, 1)), 0);
			/* This one waits, and the unlock below does not free it. */
			mount->task_state = P9RDMA_TASK_KILLED;
			step = -1;
			EXPECT_EQ(fails(lock(3, 7, shared, bytes + 1, 1)),
				  EINTR);
			mount->task_state = P9RDMA_TASK_LIVE;
			break;
		case -1:
			step = 1;
			EXPECT_EQ(fails(lock(3, 7, unlocked, bytes + 2, 1)), 0);
			break;
		default:
			serve();
		}
	};
	EXPECT_TRUE(makes({ 7, 1, 1, unlocked }));
	EXPECT_TRUE(is_locked("g", 0) && is_locked("f", bytes));
	EXPECT_FALSE(is_locked("f", bytes + 1));
}
