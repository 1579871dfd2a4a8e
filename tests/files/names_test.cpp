// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Which file a name, a descriptor or a working directory leads to. */
#include <climits>
#include <cstdio>

#include "fixture.hpp"

using namespace files;

namespace
{

using Names = Fixture;
using List = std::vector<string>;

Path link_to(int fd)
{
	return { "/proc/self/fd/" + std::to_string(fd) };
}

TEST_F(Names, a_descriptor_stays_with_its_file)
{
	put(one / "log", "old");

	File log(one / "log", O_RDWR);

	MUST(rename(one / "log", one / "log.1"));
	put(one / "log", "new");
	MUST(ftruncate(log, 1));
	EXPECT_EQ(contents(disk / "log.1"), "o");
	EXPECT_EQ(contents(disk / "log"), "new");
	MUST(unlink(one / "log.1"));
	EXPECT_EQ(log.status().st_size, 1);
	EXPECT_EQ(log.contents(), "o");
}

TEST_F(Names, a_removed_file_has_no_links)
{
	put(one / "log", "old");

	File log(one / "log", O_RDWR);

	MUST(rename(one / "log", one / "log.1"));
	put(one / "log", "new");
	MUST(unlink(one / "log.1"));
	EXPECT_EQ(log.status().st_nlink, 0);
}

TEST_F(Names, a_working_directory_stays_with_its_files)
{
	MUST(mkdir(one / "run", 0755));
	MUST(mkdir(one / "run/out", 0755));
	put(one / "run/out/old", "");
	put(one / "run/out/both", "");

	Child cleaner([&] {
		MUST(chdir(one / "run/out"));
		MUST(rename(two / "run", two / "run.old"));
		MUST(mkdir(two / "run", 0755));
		MUST(mkdir(two / "run/out", 0755));
		put(two / "run/out/both", "");
		for (const string &name : names_in({ "." }))
			MUST(unlink(name.c_str()));
		return "ok";
	});

	EXPECT_EQ(cleaner.wait(), "ok");
	EXPECT_EQ(names_in(disk / "run/out"), List{ "both" });
	EXPECT_EQ(names_in(disk / "run.old/out"), List{});
}

/* One client has "held" open, and another changes what has that name. */
class NameInUse : public Fixture {
protected:
	void hold()
	{
		put(one / "held", "old ");
		held.emplace(one / "held", O_RDONLY);
	}

	void hold_and_replace()
	{
		hold();
		put(two / "fresh", "newer ");
		MUST(rename(two / "fresh", two / "held"));
	}

	void TearDown() override
	{
		held.reset();
		Fixture::TearDown();
	}

	std::optional<File> held;
};

TEST_F(NameInUse, an_append_reaches_the_file_that_replaced_it)
{
	hold_and_replace();
	append(one / "held", "more");
	EXPECT_EQ(contents(disk / "held"), "newer more");
	EXPECT_EQ(held->contents(), "old ");
	EXPECT_EQ(contents(link_to(*held)), "old ");
}

TEST_F(NameInUse, a_read_reaches_the_file_that_replaced_it)
{
	hold_and_replace();
	EXPECT_EQ(contents(one / "held"), "newer ");
}

TEST_F(NameInUse, stat_reaches_the_file_that_replaced_it)
{
	hold_and_replace();
	EXPECT_EQ(status(one / "held").st_size, 6);
}

TEST_F(NameInUse, an_append_makes_a_new_file_if_it_was_moved_away)
{
	hold();
	MUST(rename(two / "held", two / "held.1"));
	append(one / "held", "next");
	EXPECT_EQ(contents(disk / "held.1"), "old ");
	EXPECT_EQ(contents(disk / "held"), "next");

	held.emplace(one / "held", O_RDONLY);
	MUST(rename(two / "held.1", two / "held"));
	EXPECT_EQ(contents(one / "held"), "old ");
}

TEST_F(NameInUse, its_own_rename_leaves_the_name_right)
{
	string target(PATH_MAX, 0);

	hold_and_replace();
	held.emplace(one / "held", O_RDONLY);
	MUST(rename(one / "held", one / "held.2"));
	append(one / "held.2", "last");
	target.resize(
		MUST(readlink(link_to(*held), target.data(), target.size())));
	EXPECT_EQ(target, (one / "held.2").text);
}

TEST_F(Names, a_listing_has_each_name_once)
{
	List made;

	for (int i = 100; i < 200; i++) {
		made.push_back(std::to_string(i) + string(200, 'n'));
		put(disk / made.back(), "");
	}
	EXPECT_EQ(names_in(two), made);
}

TEST_F(Names, hard_links_are_one_file)
{
	put(one / "first", "old");
	MUST(link(one / "first", one / "second"));
	put(one / "second", "new");
	EXPECT_EQ(contents(one / "first"), "new");
	EXPECT_EQ(status(two / "first").st_nlink, 2);
	EXPECT_EQ(status(two / "first").st_ino, status(two / "second").st_ino);
}

TEST_F(Names, a_rename_can_refuse_to_replace)
{
	put(one / "a", "a");
	put(one / "b", "b");
	MUST(renameat2(AT_FDCWD, one / "a", AT_FDCWD, one / "c",
		       RENAME_NOREPLACE));
	EXPECT_EQ(outcome(renameat2(AT_FDCWD, one / "c", AT_FDCWD, one / "b",
				    RENAME_NOREPLACE)),
		  "EEXIST");
	EXPECT_EQ(contents(disk / "b") + contents(disk / "c"), "ba");
}

TEST_F(Names, a_rename_can_exchange)
{
	put(one / "a", "a");
	put(one / "b", "b");
	MUST(renameat2(AT_FDCWD, one / "a", AT_FDCWD, one / "b",
		       RENAME_EXCHANGE));
	EXPECT_EQ(contents(disk / "a") + contents(disk / "b"), "ba");
}

TEST_F(Names, a_file_can_start_without_one)
{
	File file(one, O_TMPFILE | O_RDWR);

	file.write("text");
	EXPECT_EQ(names_in(disk), List{});
	MUST(linkat(AT_FDCWD, link_to(file), AT_FDCWD, one / "named",
		    AT_SYMLINK_FOLLOW));
	file.close();
	EXPECT_EQ(contents(disk / "named"), "text");
}

} // namespace
