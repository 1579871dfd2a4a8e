// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What a file's sole writer has done is seen by all, before it closes the file. */
#include <sys/file.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdio>

#include "fixture.hpp"

using namespace files;

namespace
{

using Coherence = Fixture;
using Races = Fixture;

struct Look {
	const char *name;
	/* Whether it sees "text", with the mode 0640 and the time 1234. */
	bool (*sees)(const Path &in, const File &written);
};

bool is_as_set(const struct stat &found)
{
	return found.st_size == 4 && found.st_mode == (S_IFREG | 0640) &&
	       found.st_mtime == 1234;
}

bool copy_shows_it(const Path &in, const File &written)
{
	const File copy(in / "copy", O_RDWR | O_CREAT);
	off_t start = 0;

	MUST(copy_file_range(written, &start, copy, nullptr, 99, 0));
	return copy.contents() == "text";
}

/* clang-format off */
const Look looks[] = {
	{ "stat", [](const Path &in, const File &) { return is_as_set(status(in / "f")); } },
	{ "fstat", [](const Path &, const File &it) { return is_as_set(it.status()); } },
	{ "read", [](const Path &in, const File &) { return contents(in / "f") == "text"; } },
	{ "pread", [](const Path &, const File &it) { return it.contents() == "text"; } },
	{ "seek", [](const Path &, const File &it) { return lseek(it, 0, SEEK_HOLE) == 4; } },
	{ "mmap", [](const Path &, const File &it) { return Mapping(it, 4, PROT_READ, MAP_SHARED).bytes[3] == 't'; } },
	{ "copy", copy_shows_it },
	{ "list", [](const Path &in, const File &) { return names_in(in).size() == 1 && is_as_set(status(in / "f")); } },
	{ "link", [](const Path &in, const File &) { return !link(in / "f", in / "g") && is_as_set(status(in / "g")); } },
	{ "rename", [](const Path &in, const File &) { return !rename(in / "f", in / "g") && is_as_set(status(in / "g")); } },
	{ "truncate", [](const Path &in, const File &it) { return !truncate(in / "f", 2) && it.contents() == "te"; } },
	{ "append", [](const Path &in, const File &it) { return append(in / "f", "!"), it.contents() == "text!"; } },
	{ "chmod", [](const Path &in, const File &it) { return !chmod(in / "f", 0600) && it.status().st_mode == (S_IFREG | 0600); } },
};
/* clang-format on */

void expect_each_look_to_see(const Path &writer, const Path &reader)
{
	const timespec times[] = { { 0, UTIME_OMIT }, { 1234, 0 } };

	for (const Look &look : looks) {
		MUST(mkdir(writer / look.name, 0755));

		const File file(writer / look.name / "f", O_RDWR | O_CREAT,
				0600);

		file.write("te");
		file.write("xt");
		MUST(futimens(file, times));
		MUST(fchmod(file, 0640));
		EXPECT_TRUE(look.sees(reader / look.name, file)) << look.name;
	}
}

TEST_F(Coherence, a_sole_writer_is_seen_by_another_client)
{
	expect_each_look_to_see(one, two);
}

TEST_F(Coherence, a_sole_writer_is_seen_by_its_own_client)
{
	expect_each_look_to_see(one, one);
}

TEST_F(Coherence, a_sole_writer_is_seen_by_whoever_opens_its_file_on_the_server)
{
	const File file(one / "file", O_WRONLY | O_CREAT);

	file.write("text");
	EXPECT_EQ(contents(disk / "file"), "text");
}

TEST_F(Coherence, a_sole_writers_later_lock_keeps_others_out)
{
	const File file(one / "file", O_RDWR | O_CREAT);

	for (const int operation : { LOCK_EX, LOCK_UN, LOCK_EX })
		MUST(flock(file, operation));
	EXPECT_EQ(
		outcome(flock(File(two / "file", O_RDONLY), LOCK_SH | LOCK_NB)),
		"EAGAIN");
}

/* The writer tells of each write once it has returned. */
TEST_F(Races, a_size_is_never_behind_a_sole_writer)
{
	for (int round = 0; round < 10; round++) {
		const string name = std::to_string(round);
		const Mapping written(-1, sizeof(long), PROT_READ | PROT_WRITE,
				      MAP_SHARED | MAP_ANONYMOUS);
		const std::atomic_ref<long> count(
			*reinterpret_cast<long *>(written.bytes));
		Child writer([&] {
			const File file(one / name,
					O_WRONLY | O_CREAT |
						(round % 2 ? O_APPEND : 0));

			for (; count < 300; count++)
				file.write("x");
			return "";
		});

		for (long seen = 0; seen < 300 && !HasFailure(); usleep(1000)) {
			seen = count;
			EXPECT_GE(seen ? status((round % 3 ? two : one) / name)
						  .st_size :
					 0,
				  seen);
		}
		EXPECT_EQ(writer.wait(), "");
	}
}

} // namespace
