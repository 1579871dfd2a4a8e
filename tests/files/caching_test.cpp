// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Each kind of change, made while a client has all that it affects in its cache. */
#include <sys/mman.h>
#include <sys/xattr.h>

#include <cstdio>
#include <optional>

#include "fixture.hpp"

using namespace files;

namespace
{

using Coherence = Fixture;
using Races = Fixture;

struct Change {
	const char *name;
	void (*make)(const Path &in);
};

void set_times(const Path &file)
{
	const timespec times[] = { { 1, 2 }, { 3, 4 } };

	MUST(utimensat(AT_FDCWD, file, times, 0));
}

void store(const Path &in)
{
	const File file(in / "a", O_RDWR);
	const Mapping mapping(file, 4, PROT_WRITE, MAP_SHARED);

	mapping.bytes[0] = '!';
}

void copy(const Path &in)
{
	MUST(copy_file_range(File(in / "b", O_RDONLY), nullptr,
			     File(in / "a", O_WRONLY), nullptr, 4, 0));
}

void name_a_temporary_file(const Path &in)
{
	const File file(in, O_TMPFILE | O_WRONLY);
	const string link = "/proc/self/fd/" + std::to_string(file);

	MUST(linkat(AT_FDCWD, link.c_str(), AT_FDCWD, in / "new",
		    AT_SYMLINK_FOLLOW));
}

/* clang-format off */
const Change changes[] = {
	{ "overwrite", [](const Path &in) { File(in / "a", O_WRONLY).write("A"); } },
	{ "append", [](const Path &in) { append(in / "a", "more"); } },
	{ "store", store },
	{ "copy", copy },
	{ "truncate", [](const Path &in) { MUST(truncate(in / "a", 1)); } },
	{ "fallocate", [](const Path &in) { MUST(fallocate(File(in / "a", O_WRONLY), 0, 0, 9)); } },
	{ "chmod", [](const Path &in) { MUST(chmod(in / "a", 0600)); } },
	{ "chmod-directory", [](const Path &in) { MUST(chmod(in / "d", 0700)); } },
	{ "utimes", [](const Path &in) { set_times(in / "a"); } },
	{ "setxattr", [](const Path &in) { MUST(setxattr(in / "a", "user.x", "", 0, 0)); } },
	{ "create", [](const Path &in) { put(in / "new", "new"); } },
	{ "tmpfile", name_a_temporary_file },
	{ "mkdir", [](const Path &in) { MUST(mkdir(in / "new", 0755)); } },
	{ "symlink", [](const Path &in) { MUST(symlink("a", in / "new")); } },
	{ "link", [](const Path &in) { MUST(link(in / "a", in / "new")); } },
	{ "unlink", [](const Path &in) { MUST(unlink(in / "a")); } },
	{ "unlink-one-of-two", [](const Path &in) { MUST(unlink(in / "d/b")); } },
	{ "rmdir", [](const Path &in) { MUST(rmdir(in / "e")); } },
	{ "rename", [](const Path &in) { MUST(rename(in / "a", in / "d/new")); } },
	{ "replace", [](const Path &in) { MUST(rename(in / "a", in / "b")); } },
	{ "replace-directory", [](const Path &in) { MUST(rename(in / "d", in / "e")); } },
	{ "exchange", [](const Path &in) { MUST(renameat2(AT_FDCWD, in / "a", AT_FDCWD, in / "d", RENAME_EXCHANGE)); } },
};
/* clang-format on */

/* All that a program can learn of what is at @path, but for times of access. */
string view(const Path &path)
{
	struct stat found;
	char names[99];

	if (lstat(path, &found))
		return outcome(-1) + '\n';

	string text = std::to_string(llistxattr(path, names, sizeof(names)));

	for (const long number :
	     { long{ found.st_mode }, static_cast<long>(found.st_nlink),
	       found.st_size, found.st_mtim.tv_sec, found.st_mtim.tv_nsec,
	       found.st_ctim.tv_sec, found.st_ctim.tv_nsec })
		text += ' ' + std::to_string(number);
	if (S_ISREG(found.st_mode))
		text += ' ' + contents(path);
	text += '\n';
	if (!S_ISDIR(found.st_mode))
		return text;
	for (const string &name : names_in(path))
		text += name + ": " + view(path / name);
	for (const string name : { "a", "e", "new" })
		text += outcome(access(path / name, F_OK)) + '\n';
	return text;
}

void fill(const Path &in)
{
	for (const Path &directory : { in, in / "d", in / "e" })
		MUST(mkdir(directory, 0755));
	put(in / "a", "aaaa");
	put(in / "b", "bbbb");
	MUST(link(in / "b", in / "d/b"));
}

/* The disk is read last, as that ends the delegations. */
void expect_each_seen(const Path &reader, const Path &changer, const Path &disk,
		      bool races)
{
	for (const Change &change : changes)
		fill(reader / change.name);
	for (const Change &change : changes) {
		const Path seen = reader / change.name;
		const string before = view(seen);
		std::optional<Child> racer;

		ASSERT_EQ(view(seen), before);
		if (races)
			racer.emplace([&]() -> string {
				for (;;)
					try {
						view(seen);
					} catch (const std::exception &) {
						continue; /* a name has just gone */
					}
			});
		change.make(changer / change.name);

		const string after = view(seen);

		racer.reset();
		EXPECT_NE(after, before) << change.name;
		EXPECT_EQ(after, view(disk / change.name)) << change.name;
	}
}

TEST_F(Coherence, each_change_by_another_is_seen_in_a_cache)
{
	expect_each_seen(one, two, disk, false);
}

TEST_F(Coherence, each_change_of_its_own_is_seen_in_a_cache)
{
	expect_each_seen(one, one, disk, false);
}

TEST_F(Races, each_change_by_another_is_seen_beside_a_reader)
{
	expect_each_seen(one, two, disk, true);
}

TEST_F(Races, each_change_of_its_own_is_seen_beside_a_reader)
{
	expect_each_seen(one, one, disk, true);
}

/* Its pages go, so that the server must still have it. */
TEST_F(Coherence, a_file_that_was_opened_from_a_cache_outlasts_its_name)
{
	for (const Path &remover : { one, two }) {
		put(one / "file", "text");
		ASSERT_EQ(contents(one / "file"), "text");

		const File file(one / "file", O_RDONLY);

		MUST(unlink(remover / "file"));
		ASSERT_EQ(posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED), 0);
		EXPECT_EQ(file.contents(), "text");
		EXPECT_EQ(file.status().st_nlink, 0);
	}
}

} // namespace
