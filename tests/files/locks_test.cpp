// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Whose a lock is, whom it keeps out, and what ends it. */
#include <sys/file.h>
#include <sys/mman.h>

#include <list>

#include "fixture.hpp"

using namespace files;

namespace
{

struct flock range(short type, off_t start, off_t length = 1)
{
	struct flock lock = {};

	lock.l_type = type;
	lock.l_start = start;
	lock.l_len = length;
	return lock;
}

int set(int fd, int command, struct flock lock)
{
	return fcntl(fd, command, &lock);
}

struct flock ask(int fd, int command, struct flock lock)
{
	MUST(fcntl(fd, command, &lock));
	return lock;
}

string text_of(const struct flock &lock)
{
	if (lock.l_type == F_UNLCK)
		return "free";
	return (lock.l_type == F_WRLCK ? "write " : "read ") +
	       std::to_string(lock.l_whence) + ':' +
	       std::to_string(lock.l_start) + '+' + std::to_string(lock.l_len);
}

string in_child(const Child::Body &body)
{
	return Child(body).wait();
}

/* As "flock -n PATH true" does. */
string try_flock(const Path &path, int kind)
{
	return in_child([&] {
		const File file(path, kind == LOCK_EX ? O_RDWR : O_RDONLY);

		return outcome(flock(file, kind | LOCK_NB));
	});
}

/* We lock through one descriptor, and a rival tries through the other. */
class Locks : public Fixture {
protected:
	void open_both()
	{
		put(one / "file", "text");
		ours.emplace(one / "file", O_RDWR);
		theirs.emplace(two / "file", O_RDWR);
	}

	void TearDown() override
	{
		ours.reset();
		theirs.reset();
		Fixture::TearDown();
	}

	/* On another client, even a process with our own ID is a rival. */
	string as_rival(const Child::Body &body)
	{
		return one.text == two.text ? in_child(body) : body();
	}

	string rival_sets(const struct flock &lock)
	{
		return as_rival(
			[&] { return outcome(set(*theirs, F_SETLK, lock)); });
	}

	string rival_finds(const struct flock &lock)
	{
		return as_rival(
			[&] { return text_of(ask(*theirs, F_GETLK, lock)); });
	}

	bool is_free(off_t byte)
	{
		const string found = rival_finds(range(F_WRLCK, byte));

		if (found != "free" && found != text_of(range(F_WRLCK, byte)))
			throw std::runtime_error("F_GETLK: " + found);
		return found == "free";
	}

	std::optional<File> ours, theirs;
};

TEST_F(Locks, outlast_a_childs_exit_and_the_unlocking_of_another_range)
{
	open_both();
	MUST(set(*ours, F_SETLK, range(F_WRLCK, 0, 10)));
	MUST(set(*ours, F_SETLK, range(F_WRLCK, 20, 10)));
	MUST(set(*ours, F_SETLK, range(F_UNLCK, 20, 10)));
	EXPECT_EQ(in_child([] { return "ok"; }), "ok");
	EXPECT_EQ(rival_sets(range(F_RDLCK, 5, 10)), "EAGAIN");
	EXPECT_EQ(rival_finds(range(F_WRLCK, 5, 10)),
		  text_of(range(F_WRLCK, 0, 10)));
	EXPECT_EQ(rival_sets(range(F_WRLCK, 20, 10)), "ok");
}

TEST_F(Locks, a_reader_is_not_told_of_readers)
{
	open_both();
	MUST(set(*ours, F_SETLK, range(F_RDLCK, 0)));
	EXPECT_EQ(rival_finds(range(F_RDLCK, 0)), "free");
}

/* Another client's process has no ID here. */
TEST_F(Locks, the_holder_is_named_truly_or_not_at_all)
{
	open_both();
	MUST(set(*ours, F_SETLK, range(F_WRLCK, 0)));

	const string holder = as_rival([&] {
		return std::to_string(std::max(
			0, ask(*theirs, F_GETLK, range(F_WRLCK, 0)).l_pid));
	});

	EXPECT_EQ(holder, std::to_string(one.text == two.text ? getpid() : 0));
}

TEST_F(Locks, each_close_ends_only_its_own)
{
	open_both();

	File second(one / "file", O_RDWR);

	MUST(set(*ours, F_SETLK, range(F_WRLCK, 0)));
	MUST(set(*ours, F_OFD_SETLK, range(F_WRLCK, 1)));
	EXPECT_EQ(text_of(ask(*ours, F_OFD_GETLK, range(F_WRLCK, 1))), "free");
	EXPECT_EQ(in_child([&] { return outcome(close(*ours)); }), "ok");
	EXPECT_FALSE(is_free(0));
	EXPECT_FALSE(is_free(1));
	second.close();
	EXPECT_TRUE(is_free(0));
	EXPECT_FALSE(is_free(1));
	EXPECT_EQ(in_child([&] {
			  return outcome(
				  set(*ours, F_OFD_SETLK, range(F_UNLCK, 1)));
		  }),
		  "ok");
	EXPECT_TRUE(is_free(1));
}

/* To a client, each of those closes is an unlock. */
TEST_F(Locks, closes_in_another_process_undo_none)
{
	open_both();
	MUST(set(*ours, F_OFD_SETLK, range(F_WRLCK, 9)));

	const Child closer([&]() -> string {
		for (;;)
			MUST(close(dup(*ours)));
	});

	for (int i = 0; i < 100; i++) {
		MUST(set(*ours, F_OFD_SETLK, range(F_WRLCK, 1)));
		ASSERT_FALSE(is_free(1));
		MUST(set(*ours, F_OFD_SETLK, range(F_UNLCK, 1)));
	}
}

/* Here a description ends with no close. */
TEST_F(Locks, the_end_of_a_mapping_ends_no_record_lock)
{
	open_both();
	{
		File second(one / "file", O_RDONLY);
		const Mapping mapping(second, 4096, PROT_READ, MAP_PRIVATE);

		second.close();
		MUST(set(*ours, F_SETLK, range(F_WRLCK, 0)));
	}
	EXPECT_FALSE(is_free(0));
}

using Flocks = Fixture;

/* As with "flock 9" in a script, the process that took it has gone. */
TEST_F(Flocks, belong_to_their_description)
{
	File file(one / "lock", O_RDWR | O_CREAT | O_APPEND);
	const auto child_calls = [&](int operation) {
		return in_child(
			[&] { return outcome(flock(file, operation)); });
	};

	ASSERT_EQ(child_calls(LOCK_EX), "ok");
	EXPECT_EQ(try_flock(two / "lock", LOCK_EX), "EAGAIN");
	EXPECT_EQ(child_calls(LOCK_EX | LOCK_NB), "ok");
	EXPECT_EQ(child_calls(LOCK_UN), "ok");
	EXPECT_EQ(try_flock(two / "lock", LOCK_EX), "ok");
	EXPECT_EQ(child_calls(LOCK_SH), "ok");
	EXPECT_EQ(try_flock(two / "lock", LOCK_SH), "ok");
	EXPECT_EQ(try_flock(two / "lock", LOCK_EX), "EAGAIN");
	file.close();
	EXPECT_EQ(try_flock(two / "lock", LOCK_EX), "ok");
}

TEST_F(Flocks, keep_out_other_clients)
{
	File file(one / "lock", O_RDWR | O_CREAT);

	MUST(flock(file, LOCK_EX));
	EXPECT_EQ(try_flock(two / "lock", LOCK_EX), "EAGAIN");
	file.close();
	EXPECT_EQ(try_flock(two / "lock", LOCK_EX), "ok");
}

TEST_F(Flocks, keep_out_programs_on_the_server)
{
	const File file(one / "lock", O_RDWR | O_CREAT | O_APPEND);

	ASSERT_EQ(in_child([&] { return outcome(flock(file, LOCK_EX)); }),
		  "ok");
	EXPECT_EQ(try_flock(disk / "lock", LOCK_EX), "EAGAIN");
}

/* flock(1) opens its file so, unless the file system refuses. */
TEST_F(Flocks, need_no_right_to_write)
{
	const File file(one / "lock", O_RDONLY | O_CREAT);

	MUST(flock(file, LOCK_EX));
	EXPECT_EQ(try_flock(two / "lock", LOCK_SH), "EAGAIN");
	EXPECT_EQ(try_flock(disk / "lock", LOCK_SH), "EAGAIN");
}

TEST_F(Flocks, work_on_a_directory)
{
	const File directory(one, O_RDONLY);

	MUST(flock(directory, LOCK_EX));
	EXPECT_EQ(try_flock(two, LOCK_SH), "EAGAIN");
}

TEST_F(Flocks, are_apart_from_record_locks)
{
	const File file(one / "lock", O_RDWR | O_CREAT);

	MUST(set(file, F_SETLK, range(F_WRLCK, 0)));
	EXPECT_EQ(try_flock(two / "lock", LOCK_EX), "ok");
}

void add_one_under_a_lock(const Path &directory)
{
	const File lock(directory / "lock", O_WRONLY | O_CREAT | O_APPEND);
	const string locked =
		in_child([&] { return outcome(flock(lock, LOCK_EX)); });

	if (locked != "ok")
		throw std::runtime_error("flock: " + locked);
	put(directory / "count",
	    std::to_string(std::stoi(contents(directory / "count")) + 1));
}

TEST_F(Flocks, let_two_clients_count)
{
	constexpr int rounds = 20;
	std::list<Child> counters;

	put(disk / "count", "0");
	for (const Path &view : { one, two }) {
		counters.emplace_back([&] {
			for (int i = 0; i < rounds; i++)
				add_one_under_a_lock(view);
			return "ok";
		});
	}
	for (Child &counter : counters)
		EXPECT_EQ(counter.wait(), "ok");
	EXPECT_EQ(contents(disk / "count"), std::to_string(2 * rounds));
}

TEST_F(Flocks, end_after_the_writes_that_they_cover)
{
	File file(one / "cached", O_RDWR | O_CREAT);

	MUST(flock(file, LOCK_EX));
	file.write("one ");
	MUST(flock(file, LOCK_UN));
	EXPECT_EQ(contents(disk / "cached"), "one ");
	MUST(flock(file, LOCK_EX));
	file.write("two");
	file.close();
	EXPECT_EQ(try_flock(disk / "cached", LOCK_EX), "ok");
	EXPECT_EQ(contents(disk / "cached"), "one two");
}

} // namespace
