// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Locks of several processes on two mounts, and of the server's own programs. */
#include <gtest/gtest.h>
#include <sys/file.h>

#include <random>

#include "scratch.hpp"

namespace
{

enum { shared, exclusive, unlocked };

bool takes(Client &client, const Message &request)
{
	const Message reply = client.ask(request);

	EXPECT_EQ(reply.type(), Tlock + 1) << reply.word();
	return !reply.at(7);
}

struct Locks : testing::Test {
	void SetUp() override
	{
		scratch.write("f", "");
		a = one.open({ "f" });
		b = two.open({ "f" });
	}

	Scratch scratch;
	Client one{ scratch }, two{ scratch };
	u32 a = 0, b = 0;
};

} // namespace

TEST_F(Locks, agree_with_a_model_that_keeps_each_byte)
{
	constexpr int owners = 4, bytes = 12; /* the last stands for the rest */
	std::vector held(owners, std::vector(bytes, int{ unlocked }));
	const u32 readers[] = { one.open({ "f" }, O_RDONLY),
				two.open({ "f" }, O_RDONLY) };
	std::mt19937 random(14);

	for (int round = 0; round < 5000; round++) {
		const int owner = static_cast<int>(random() % owners);
		const int type =
			std::min<int>(static_cast<int>(random() % 4), unlocked);
		const u32 start = random() % 3 ? random() % (bytes - 1) : 0;
		const u32 length = random() % (bytes - start);
		const u32 end = length ? start + length : bytes;
		const u32 fid = type != exclusive && random() % 2 ?
					readers[owner % 2] :
				owner % 2 ? b :
					    a;
		bool free = true;

		for (int other = 0; other < owners; other++) {
			for (u32 at = start; at < end && other != owner; at++)
				free &= type == unlocked ||
					held[other][at] == unlocked ||
					(type == shared &&
					 held[other][at] == shared);
		}
		ASSERT_EQ(takes(owner % 2 ? two : one,
				lock(fid, owner / 2, type, start, length)),
			  free)
			<< round;
		if (free)
			std::fill(held[owner].begin() + start,
				  held[owner].begin() + end, type);
	}
}

TEST_F(Locks, outlast_a_child_s_exit_and_are_found_as_linux_asks)
{
	const Message test = Message(Tgetlock, 1)
				     .add(b)
				     .add(unlocked, 1)
				     .add(0, 8)
				     .add(0, 8)
				     .add(1)
				     .text("");

	EXPECT_EQ(two.ask(test).at(7), unlocked);
	ASSERT_TRUE(takes(one, lock(a, 1, exclusive, 10, 5)));
	ASSERT_TRUE(takes(one, lock(a, 2, unlocked)));

	const Message found = two.ask(test);

	EXPECT_EQ(found.at(7), exclusive);
	EXPECT_EQ(found.get(8, 8), 10);
	EXPECT_EQ(found.get(16, 8), 5);
}

TEST_F(Locks, are_found_by_another_process_that_shares_their_fid)
{
	const auto found_by = [&](u32 process, int type, u64 start) {
		const Message reply = one.ask(Message(Tgetlock, 1)
						      .add(a)
						      .add(type, 1)
						      .add(start, 8)
						      .add(1, 8)
						      .add(process)
						      .text(""));

		return std::tuple(int{ reply.at(7) }, reply.get(8, 8),
				  reply.get(16, 8));
	};

	ASSERT_TRUE(takes(one, lock(a, 1, exclusive, 10, 5)));
	ASSERT_TRUE(takes(one, lock(a, 1, shared, 20, 0)));
	EXPECT_EQ(found_by(2, shared, 14), std::tuple(exclusive, 10, 5));
	EXPECT_EQ(found_by(2, exclusive, 30), std::tuple(shared, 20, 0));
	EXPECT_EQ(found_by(2, shared, 30), std::tuple(unlocked, 30, 1));
	for (const u64 beside : { 9, 15 })
		EXPECT_EQ(found_by(2, exclusive, beside),
			  std::tuple(unlocked, beside, 1));
	EXPECT_EQ(found_by(1, exclusive, 14), std::tuple(unlocked, 14, 1));
}

TEST_F(Locks, are_waited_for_a_while_if_the_client_asks)
{
	using Clock = std::chrono::steady_clock;
	constexpr size_t flags_at = 12;
	const Clock::time_point start = Clock::now();

	ASSERT_TRUE(takes(one, lock(a, 1, exclusive)));
	EXPECT_FALSE(takes(two, lock(b, 1, shared).set(flags_at, 4, 1)));
	EXPECT_GE(Clock::now() - start, std::chrono::milliseconds(500));
}

TEST_F(Locks, end_with_their_last_fid_or_with_the_mount)
{
	const u32 second = one.open({ "f" });

	ASSERT_TRUE(takes(one, lock(a, 1, exclusive, 0, 1)));
	ASSERT_TRUE(takes(one, lock(second, 1, exclusive, 1, 1)));
	one.ask(clunk(a));
	EXPECT_FALSE(takes(two, lock(b, 1, shared, 1, 1)));
	one.ask(clunk(second));
	{
		Client third(scratch);

		ASSERT_TRUE(
			takes(third, lock(third.open({ "f" }), 1, exclusive)));
	}
	EXPECT_TRUE(takes(two, lock(b, 1, exclusive)));
}

class Flocks : public testing::TestWithParam<const char *> {};

INSTANTIATE_TEST_SUITE_P(Exported, Flocks,
			 testing::Values("@/export *(rw)",
					 "@/export *(rw,crossmnt)"));

TEST_P(Flocks, need_no_open_mode_and_bind_the_server_s_programs)
{
	Scratch scratch;

	scratch.set_exports(GetParam());
	scratch.write("f", "");

	Client one(scratch), two(scratch);
	const u32 b = two.open({ "f" });
	const p9rdmad::Fd local(open((scratch / "f").c_str(), O_RDWR));
	const u32 reader = one.open({ "f" }, O_RDONLY);

	EXPECT_EQ(one.fails(lock(reader, 1, exclusive, 0, 1)), EBADF);
	ASSERT_TRUE(takes(one, lock(reader, 1, exclusive)));
	EXPECT_FALSE(takes(two, lock(b, 1, shared)));
	EXPECT_EQ(flock(local.get(), LOCK_SH | LOCK_NB), -1);
	EXPECT_EQ(lockf(local.get(), F_TLOCK, 1), -1);
	ASSERT_TRUE(takes(one, lock(reader, 1, unlocked)));
	ASSERT_EQ(flock(local.get(), LOCK_SH | LOCK_NB), 0);
	EXPECT_FALSE(takes(two, lock(b, 1, exclusive)));
	EXPECT_TRUE(takes(two, lock(two.open({ "f" }, O_WRONLY), 1, shared)));
}

TEST(LockLimits, refuse_a_range_too_many_or_too_far)
{
	p9rdmad::Limit limit(3, 0);
	p9rdmad::MountLimit mount_limit(limit);
	p9rdmad::Locks locks(mount_limit);
	const auto file =
		std::make_shared<p9rdmad::Description>(p9rdmad::Description{
			{},
			p9rdmad::Fd(open("/dev/shm", O_TMPFILE | O_RDWR, 0600)),
			O_RDWR });
	const auto set = [&](u8 type, u64 start, u64 length) {
		return locks.set(file, { type, start, length, 1 }, nullptr);
	};

	for (const u64 start : { 0, 2, 4 })
		EXPECT_EQ(set(exclusive, start, 1), 0);
	EXPECT_EQ(set(exclusive, 6, 1), ENOLCK);
	EXPECT_EQ(set(exclusive, 1, 1), 0) << "it joins two";
	EXPECT_EQ(set(exclusive, INT64_MAX, 1), 0);
	EXPECT_EQ(set(exclusive, INT64_MAX, 2), EINVAL);
	locks.close(file);
	EXPECT_TRUE(mount_limit.take(3));
}
