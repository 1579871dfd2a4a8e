// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What one client has done, the next call on any other sees. */
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include <cstdio>
#include <list>

#include "fixture.hpp"

using namespace files;

namespace
{

using Coherence = Fixture;
using Races = Fixture;

const size_t page = sysconf(_SC_PAGESIZE);

TEST_F(Coherence, an_open_file_shows_each_write_and_size)
{
	put(one / "file", "aaaa");

	const File ours(one / "file", O_RDONLY), theirs(two / "file", O_RDWR);

	for (const string text : { "bbbb", "cccc", "longer", "longer still" }) {
		MUST(pwrite(theirs, text.data(), text.size(), 0));
		EXPECT_EQ(lseek(ours, 0, SEEK_END), std::ssize(text));
		EXPECT_EQ(ours.contents(), text);
	}
	MUST(ftruncate(theirs, 2));
	EXPECT_EQ(ours.contents(), "lo");
}

TEST_F(Coherence, a_name_comes_and_goes)
{
	for (int round = 0; round < 3; round++) {
		EXPECT_EQ(outcome(access(one / "name", F_OK)), "ENOENT");
		round % 2 ? put(two / "name", "") :
			    (void)MUST(mkdir(two / "name", 0755));
		EXPECT_EQ(S_ISREG(status(one / "name").st_mode), round % 2);
		MUST(remove(two / "name"));
	}
}

TEST_F(Coherence, a_file_is_opened_where_a_directory_was)
{
	MUST(mkdir(one / "name", 0755));
	names_in(one / "name");
	MUST(rmdir(two / "name"));
	put(two / "name", "text");
	EXPECT_EQ(outcome(open(one / "name", O_DIRECTORY)), "ENOTDIR");
	EXPECT_EQ(contents(one / "name"), "text");
}

TEST_F(Coherence, a_file_has_one_inode_while_it_is_in_use)
{
	put(one / "file", string(page, '.'));
	MUST(link(one / "file", one / "link"));

	const File first(one / "file", O_RDWR), second(one / "link", O_RDWR);
	const Mapping writes(first, page, PROT_WRITE, MAP_SHARED);
	const Mapping reads(second, page, PROT_READ, MAP_SHARED);

	EXPECT_EQ(reads.bytes[0], '.');
	writes.bytes[0] = '!';
	EXPECT_EQ(reads.bytes[0], '!');
}

TEST_F(Coherence, a_mapping_and_its_clients_calls_see_each_other)
{
	put(one / "file", string(2 * page, '.'));

	const File file(one / "file", O_RDWR);
	const Mapping mapping(file, 2 * page, PROT_READ | PROT_WRITE,
			      MAP_SHARED);

	mapping.bytes[0] = 'a';
	EXPECT_EQ(file.contents().substr(0, 2), "a.");
	mapping.bytes[1] = 'b';
	MUST(pwrite(file, "c", 1, 2));
	EXPECT_EQ(string(mapping.bytes, 4), "abc.");
	/* Each has its own file for a buffer. */
	MUST(pwrite(file, mapping.bytes, 3, 3));
	MUST(pread(file, mapping.bytes + page, 7, 0));
	EXPECT_EQ(file.contents().substr(page, 8), "abcabc..");
}

TEST_F(Coherence, a_mapped_page_is_seen_after_msync_an_unlock_or_a_close)
{
	put(one / "file", string(page, '.'));

	File file(one / "file", O_RDWR);
	const File other(two / "file", O_RDONLY);
	const Mapping mapping(file, page, PROT_WRITE, MAP_SHARED);
	const Mapping theirs(other, page, PROT_READ, MAP_SHARED);

	mapping.bytes[0] = 'a';
	MUST(msync(mapping.bytes, page, MS_SYNC));
	EXPECT_EQ(other.contents().substr(0, 3), "a..");
	EXPECT_EQ(string(theirs.bytes, 3), "a..");
	MUST(flock(file, LOCK_EX));
	mapping.bytes[1] = 'b';
	MUST(flock(file, LOCK_UN));
	MUST(flock(other, LOCK_SH));
	EXPECT_EQ(string(theirs.bytes, 3), "ab.");
	mapping.bytes[2] = 'c';
	file.close();
	EXPECT_EQ(other.contents().substr(0, 3), "abc");
}

/* Loads through a mapping that cannot store bring large folios into the cache. */
TEST_F(Coherence, a_store_leaves_what_another_wrote_to_the_next_page)
{
	string text = pattern(6 << 20);

	put(disk / "file", text);

	const File file(one / "file", O_RDWR), other(two / "file", O_WRONLY);
	const Mapping mapping(file, text.size(), PROT_READ | PROT_WRITE,
			      MAP_SHARED);
	const Mapping loaded(file, text.size(), PROT_READ, MAP_SHARED);

	for (size_t at = 0; at < text.size(); at += page)
		ASSERT_EQ(loaded.bytes[at], text[at]);
	for (size_t at = page; at < text.size(); at += 1 << 20) {
		mapping.bytes[at] = text[at] = 'a';
		text[at + page] = 'b';
		ASSERT_EQ(pwrite(other, "b", 1, static_cast<off_t>(at + page)),
			  1);
	}
	MUST(fsync(other));
	MUST(msync(mapping.bytes, text.size(), MS_SYNC));
	EXPECT_TRUE(contents(disk / "file") == text);
}

TEST_F(Coherence, a_mapping_reaches_what_another_has_appended)
{
	put(one / "file", "short");

	const File file(one / "file", O_RDWR);
	const Mapping mapping(file, 2 * page, PROT_READ | PROT_WRITE,
			      MAP_SHARED);

	mapping.bytes[0] = 'S';
	append(two / "file", string(2 * page, '+'));
	EXPECT_EQ(mapping.bytes[page], '+');
	MUST(msync(mapping.bytes, page, MS_SYNC));
	EXPECT_EQ(contents(two / "file").substr(0, 7), "Short++");
}

/* Runs @step until it is killed. */
Child::Body for_ever(const std::function<void()> &step)
{
	return [step]() -> string {
		for (;;)
			step();
	};
}

TEST_F(Races, the_end_of_a_file_is_right_beside_stat)
{
	const File file(one / "file", O_RDWR | O_CREAT);
	const Child watcher(for_ever([&] { status(one / "file"); }));

	for (off_t size = 1; size <= 100; size++) {
		MUST(pwrite(file, "x", 1, size - 1));
		ASSERT_EQ(lseek(file, 0, SEEK_END), size);
	}
}

TEST_F(Races, an_appender_loses_nothing_beside_stat)
{
	const File file(one / "log", O_WRONLY | O_CREAT | O_APPEND);
	const Child watcher(for_ever([&] { status(one / "log"); }));

	for (int line = 0; line < 100; line++)
		file.write("line\n");
	MUST(fsync(file));
	EXPECT_EQ(status(disk / "log").st_size, 500);
}

TEST_F(Races, large_appends_stay_whole)
{
	constexpr size_t size = (2 << 20) + 5;
	std::list<Child> writers;

	put(one / "log", "");
	for (const char letter : { 'a', 'b', 'c' })
		writers.emplace_back([&] {
			const File log((letter == 'a' ? one : two) / "log",
				       O_WRONLY);
			string text(size, letter);
			const iovec vector = { text.data(), size };

			return std::to_string(
				pwritev2(log, &vector, 1, 0, RWF_APPEND));
		});
	for (Child &writer : writers)
		EXPECT_EQ(writer.wait(), std::to_string(size));

	const string all = contents(disk / "log");

	ASSERT_EQ(all.size(), 3 * size);
	for (size_t at = 0; at < all.size(); at += size)
		EXPECT_GE(all.find_first_not_of(all[at], at), at + size);
}

TEST_F(Races, a_name_that_is_replaced_is_never_missing)
{
	const auto replace = [](const Path &directory, const string &from) {
		return for_ever([=] {
			put(directory / from, "text");
			MUST(rename(directory / from, directory / "name"));
		});
	};

	put(one / "name", "text");

	const Child ours(replace(one, "ours")), theirs(replace(two, "theirs"));

	for (int round = 0; round < 100; round++) {
		ASSERT_EQ(contents(one / "name"), "text");
		ASSERT_EQ(status(one / "name").st_size, 4);
	}
}

TEST_F(Races, a_working_directory_keeps_its_name_through_renames)
{
	MUST(mkdir(one / "a", 0755));

	const File directory(one / "a", O_DIRECTORY);
	const string link = "/proc/self/fd/" + std::to_string(directory);
	const Child watcher(for_ever([&] {
		(void)!access(one / "a", F_OK);
		(void)!access(one / "b", F_OK);
	}));

	for (int round = 0; round < 100; round++) {
		const Path to = one / (round % 2 ? "a" : "b");
		char found[4096] = "";

		MUST(rename(one / (round % 2 ? "b" : "a"), to));
		MUST(readlink(link.c_str(), found, sizeof(found) - 1));
		ASSERT_EQ(found, to.text);
	}
}

} // namespace
