// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Times, extended attributes and device numbers are kept whole. */
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#include "fixture.hpp"

using namespace files;

namespace
{

using Attributes = Fixture;
using Devices = RootFixture;

void set_times(const Path &path, const timespec &time)
{
	const timespec times[] = { time, time };

	MUST(utimensat(AT_FDCWD, path, times, 0));
}

string text_of(const timespec &time)
{
	return std::to_string(time.tv_sec) + " s " +
	       std::to_string(time.tv_nsec) + " ns";
}

string attribute(const Path &path, const char *name)
{
	string value(100, 0);

	value.resize(MUST(getxattr(path, name, value.data(), value.size())));
	return value;
}

class Times : public Fixture {
protected:
	/* Also on the top directory, which may be the root of a mount. */
	void expect_kept(const timespec &time)
	{
		put(one / "file", "text");
		set_times(one / "file", time);
		set_times(settings.top.one, time);
		for (const Path &path :
		     { disk / "file", two / "file", settings.top.disk })
			EXPECT_EQ(text_of(status(path).st_mtim), text_of(time))
				<< path.text;
	}
};

TEST_F(Times, keep_their_nanoseconds)
{
	expect_kept({ 5, 123456789 });
}

TEST_F(Times, can_be_before_1970)
{
	expect_kept({ -86401, 500000000 });
}

TEST_F(Times, that_the_server_set_are_seen_whole)
{
	const timespec time = { 5, 123456789 };

	put(one / "file", "text");
	set_times(disk / "file", time);
	EXPECT_EQ(text_of(status(two / "file").st_mtim), text_of(time));
	EXPECT_EQ(status(two / "file").st_size, 4);
}

TEST_F(Attributes, can_be_empty)
{
	put(one / "file", "");
	MUST(setxattr(one / "file", "user.empty", "", 0, 0));
	EXPECT_EQ(attribute(two / "file", "user.empty"), "");
}

TEST_F(Attributes, can_be_replaced_by_an_empty_one)
{
	put(one / "file", "");
	MUST(setxattr(one / "file", "user.name", "value", 5, 0));
	MUST(setxattr(one / "file", "user.name", "", 0, XATTR_REPLACE));
	EXPECT_EQ(attribute(two / "file", "user.name"), "");
}

TEST_F(Attributes, are_created_once_and_can_be_removed)
{
	const Path file = one / "file";

	put(file, "");
	MUST(setxattr(file, "user.name", "old", 3, XATTR_CREATE));
	EXPECT_EQ(outcome(setxattr(file, "user.name", "new", 3, XATTR_CREATE)),
		  "EEXIST");
	EXPECT_EQ(attribute(two / "file", "user.name"), "old");
	MUST(removexattr(file, "user.name"));
	EXPECT_EQ(outcome(getxattr(disk / "file", "user.name", nullptr, 0)),
		  "ENODATA");
}

TEST_F(Devices, keep_large_numbers)
{
	MUST(mknod(one / "device", S_IFCHR | 0600, makedev(259, 70000)));
	EXPECT_EQ(status(two / "device").st_rdev, makedev(259, 70000));
}

} // namespace
