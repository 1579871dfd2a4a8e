// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The calls that are easily left out of a network file system. */
#include <linux/aio_abi.h>
#include <linux/landlock.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>

#include <csignal>
#include <cstring>

#include "fixture.hpp"

using namespace files;

namespace
{

using Complete = Fixture;
using Waiters = Fixture;

TEST_F(Complete, large_calls_move_all_their_bytes)
{
	const string text = pattern((11 << 20) + 3);
	const File file(one / "file", O_RDWR | O_CREAT);
	string read(text.size() + 9000, '\0');

	for (int round = 0; round < 2; round++) {
		ASSERT_EQ(pwrite(file, text.data() + round, text.size() - 1, 5),
			  std::ssize(text) - 1);
		ASSERT_EQ(pread(file, read.data() + 1, read.size() - 1, 5),
			  std::ssize(text) - 1);
		EXPECT_FALSE(read.compare(1, text.size() - 1, text, round,
					  text.size() - 1));
	}
}

TEST_F(Complete, data_can_be_spliced_and_copied)
{
	const string text = pattern(300000);

	put(two / "source", text);

	const File source(one / "source", O_RDONLY);
	const File spliced(one / "spliced", O_RDWR | O_CREAT);
	const File copied(one / "copied", O_RDWR | O_CREAT);
	off_t offset = 0;

	while (MUST(sendfile(spliced, source, &offset, 1 << 20)))
		continue;
	while (MUST(
		copy_file_range(source, nullptr, copied, nullptr, 1 << 20, 0)))
		continue;
	MUST(fsync(spliced));
	EXPECT_TRUE(contents(disk / "spliced") == text);
	EXPECT_TRUE(contents(disk / "copied") == text);
}

TEST_F(Complete, a_copy_can_cross_mounts)
{
	const string text = pattern(300000);

	put(two / "source", text);

	const File source(two / "source", O_RDONLY);
	const File copied(one / "copied", O_RDWR | O_CREAT);

	while (MUST(
		copy_file_range(source, nullptr, copied, nullptr, 1 << 20, 0)))
		continue;
	EXPECT_TRUE(copied.contents() == text);
}

TEST_F(Complete, a_copy_reaches_the_end_of_a_mapped_file_that_has_grown)
{
	put(one / "source", "old");

	const File source(one / "source", O_RDWR);
	const File copied(one / "copied", O_RDWR | O_CREAT);
	const Mapping mapping(source, 3, PROT_READ, MAP_SHARED);
	off_t offset = 3;

	append(two / "source", "new");
	EXPECT_EQ(lseek(source, 0, SEEK_END), 6);
	EXPECT_EQ(copy_file_range(source, &offset, copied, nullptr, 9, 0), 3);
}

TEST_F(Complete, a_directory_that_another_has_moved_can_be_moved_on)
{
	for (const char *name : { "a", "a/moved", "b" })
		MUST(mkdir(one / name, 0755));

	const File held(one / "a/moved/file", O_RDWR | O_CREAT);

	MUST(rename(two / "a/moved", two / "b/moved"));
	MUST(rename(one / "b/moved", one / "moved"));
	held.write("text");
	EXPECT_EQ(contents(one / "moved/file"), "text");
}

TEST_F(Complete, asynchronous_calls_end_with_their_counts)
{
	constexpr size_t count = 4, size = 8192;
	const File file(one / "file", O_RDWR | O_CREAT | O_DIRECT);
	alignas(4096) static char data[count][size];
	const string text = pattern(sizeof(data));
	aio_context_t context = 0;
	io_event events[count];
	iocb calls[count];

	if (outcome(syscall(SYS_io_setup, count, &context)) == "ENOSYS")
		GTEST_SKIP() << "no AIO";
	text.copy(data[0], sizeof(data));
	for (const int command : { IOCB_CMD_PWRITE, IOCB_CMD_PREAD }) {
		for (size_t i = 0; i < count; i++) {
			iocb *call = &calls[i];

			*call = {};
			call->aio_lio_opcode = command;
			call->aio_fildes = file;
			call->aio_buf = reinterpret_cast<size_t>(data[i]);
			call->aio_nbytes = size;
			call->aio_offset = static_cast<off_t>(i * size);
			MUST(syscall(SYS_io_submit, context, 1, &call));
		}
		ASSERT_EQ(syscall(SYS_io_getevents, context, count, count,
				  events, nullptr),
			  count);
		for (const io_event &event : events)
			EXPECT_EQ(event.res, size);
		EXPECT_TRUE(string(data[0], sizeof(data)) == text);
		std::memset(data, 0, sizeof(data));
	}
	MUST(syscall(SYS_io_destroy, context));
}

TEST_F(Complete, a_link_can_be_as_long_as_a_path)
{
	const string target(4095, 't');
	string found(5000, '\0');

	MUST(symlink(target.c_str(), one / "link"));
	found.resize(MUST(readlink(two / "link", found.data(), found.size())));
	EXPECT_EQ(found, target);
}

TEST_F(Complete, landlock_allows_the_directory_that_it_was_given)
{
	MUST(mkdir(one / "allowed", 0755));
	put(one / "allowed/file", "text");
	put(one / "other", "");

	const string said =
		Child([&]() -> string {
			const landlock_ruleset_attr rules = {
				LANDLOCK_ACCESS_FS_READ_FILE
			};
			const long set = syscall(SYS_landlock_create_ruleset,
						 &rules, sizeof(rules), 0);
			File directory(one / "allowed", O_PATH);
			const landlock_path_beneath_attr rule = {
				rules.handled_access_fs, directory
			};

			if (set < 0)
				return "no Landlock";
			MUST(syscall(SYS_landlock_add_rule, set,
				     LANDLOCK_RULE_PATH_BENEATH, &rule, 0));
			directory.close();
			MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
			MUST(syscall(SYS_landlock_restrict_self, set, 0));
			return outcome(open(one / "allowed/file", O_RDONLY)) +
			       outcome(open(one / "other", O_RDONLY));
		}).wait();

	if (said == "no Landlock")
		GTEST_SKIP() << said;
	EXPECT_EQ(said, "okEACCES");
}

/* Until it is asleep. */
void await_sleep(const Child &child)
{
	const Path stat = { "/proc/" + std::to_string(child.pid) + "/stat" };

	for (int asleep = 0; asleep < 3; usleep(20000)) {
		const string now = contents(stat);

		ASSERT_EQ(now.find(") Z "), string::npos) << "it did not wait";
		asleep = now.find(") S ") != string::npos ? asleep + 1 : 0;
	}
}

TEST_F(Waiters, get_a_lock_when_it_is_freed)
{
	put(one / "file", "");
	for (const Path &view : { one, two, disk }) {
		const File holder(view / "file", O_RDWR);

		MUST(flock(holder, LOCK_EX));

		Child waiter([&] {
			const File file(one / "file", O_RDWR);

			MUST(flock(file, LOCK_EX));
			return file.contents();
		});

		await_sleep(waiter);
		holder.write(view.text);
		MUST(ftruncate(holder, std::ssize(view.text)));
		MUST(flock(holder, LOCK_UN));
		EXPECT_EQ(waiter.wait(), view.text);
	}
}

TEST_F(Waiters, are_interrupted_by_a_signal)
{
	put(one / "file", "");

	const File holder(two / "file", O_RDWR);

	MUST(lockf(holder, F_LOCK, 0));

	Child waiter([&] {
		const File file(one / "file", O_RDWR);
		struct sigaction action = {};

		action.sa_handler = [](int) {};
		MUST(sigaction(SIGUSR1, &action, nullptr));
		return outcome(lockf(file, F_LOCK, 0));
	});

	await_sleep(waiter);
	MUST(kill(waiter.pid, SIGUSR1));
	EXPECT_EQ(waiter.wait(), "EINTR");
}

TEST_F(Waiters, on_one_client_are_told_of_a_deadlock)
{
	const File first(one / "first", O_RDWR | O_CREAT);
	const File second(one / "second", O_RDWR | O_CREAT);

	MUST(lockf(first, F_LOCK, 0));

	Child other([&] {
		MUST(lockf(second, F_LOCK, 0));
		return outcome(lockf(first, F_LOCK, 0));
	});

	await_sleep(other);
	EXPECT_EQ(outcome(lockf(second, F_LOCK, 0)), "EDEADLK");
	MUST(lockf(first, F_ULOCK, 0));
	EXPECT_EQ(other.wait(), "ok");
}

} // namespace
