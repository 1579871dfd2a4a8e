// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Which links in an export's path are followed. */
#include <gtest/gtest.h>

#include <filesystem>
#include <thread>

#include <tools/p9rdmad/process/export_path.hpp>

#include "scratch.hpp"

namespace
{

namespace fs = std::filesystem;

struct ExportPath : testing::Test {
	void SetUp() override
	{
		for (const char *name :
		     { "real", "real/sub", "open", "open/deep" })
			fs::create_directory(at(name));
		for (const char *name : { "real", "open/deep" })
			chmod(at(name).c_str(), 0755);
	}

	std::string at(const std::string &name) const
	{
		return scratch.top + '/' + name;
	}

	/* Where it leads within the scratch directory, or why not. */
	std::string outcome(const std::string &name) const
	{
		try {
			return p9rdmad::find_export(at(name),
						    *scratch.exports.get())
				.real_path.substr(scratch.top.size());
		} catch (const std::system_error &error) {
			return error.what();
		}
	}

	Scratch scratch;
};

#define EXPECT_SAYS(text, name) \
	EXPECT_PRED_FORMAT2(testing::IsSubstring, text, outcome(name))

} // namespace

TEST_F(ExportPath, follows_the_administrators_links)
{
	fs::create_symlink("real", at("relative"));
	fs::create_symlink(at("relative/"), at("fresh"));
	fs::rename(at("fresh"), at("absolute"));
	fs::create_symlink("../real/./sub", at("real/up"));
	fs::create_symlink("loop", at("loop"));
	EXPECT_EQ(outcome("relative"), "/real");
	EXPECT_EQ(outcome("absolute/up"), "/real/sub");
	EXPECT_SAYS("Too many levels", "loop");
	EXPECT_SAYS("No such file", "relative/none");
	scratch.write("file", "");
	EXPECT_SAYS("Not a directory", "export/file");
}

TEST_F(ExportPath, follows_none_that_a_user_could_have_moved)
{
	struct statx status;

	fs::create_symlink("../real", at("open/link"));
	fs::create_symlink("../../real", at("open/deep/link"));
	ASSERT_EQ(statx(AT_FDCWD, at("open").c_str(), 0, STATX_BTIME, &status),
		  0);
	if (status.stx_mask & STATX_BTIME)
		EXPECT_EQ(outcome("open/link"), "/real");
	EXPECT_SAYS("could have moved", "open/deep/link");
	std::this_thread::sleep_for(std::chrono::milliseconds(20));
	fs::rename(at("open/link"), at("open/moved"));
	utimensat(AT_FDCWD, at("open/moved").c_str(), nullptr,
		  AT_SYMLINK_NOFOLLOW);
	EXPECT_SAYS("could have moved", "open/moved/sub");
}

TEST_F(ExportPath, follows_none_that_a_user_owns)
{
	fs::create_symlink("real", at("link"));
	fs::create_symlink("link", at("ours"));
	if (geteuid() || lchown(at("link").c_str(), 1001, 0))
		GTEST_SKIP() << "only root can give a link away";
	EXPECT_SAYS("user 1001 owns it", "link");
	EXPECT_SAYS("user 1001 owns it", "ours/sub");
}

TEST_F(ExportPath, follows_none_out_of_an_export_whose_clients_can_be_root)
{
	fs::create_symlink("sub", at("real/within"));
	fs::create_symlink("../open", at("real/out"));
	scratch.set_exports("@/real *(ro,no_root_squash)");
	EXPECT_EQ(outcome("real/out"), "/open");
	for (const char *text :
	     { "@/real *(rw,no_root_squash)", "@/real *(rw,anonuid=0)" }) {
		scratch.set_exports(text);
		EXPECT_EQ(outcome("real/within"), "/real/sub");
		EXPECT_SAYS("leads out of an export", "real/out");
	}
}

TEST_F(ExportPath, needs_its_mount_point)
{
	scratch.set_exports("@/real *(mountpoint)\n@/open *(mp=/proc)");
	EXPECT_SAYS("nothing is mounted on " + at("real"), "real");
	EXPECT_EQ(outcome("open"), "/open");
}
