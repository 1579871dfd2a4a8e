// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What mount.p9rdma makes of what a user types. */
#include <gtest/gtest.h>

#include <tools/common/printable.hpp>
#include <tools/mount.p9rdma/plan.hpp>

namespace
{

std::string outcome(const std::string &source, const std::string &options,
		    bool sloppy = false)
{
	try {
		const auto plan =
			mount_p9rdma::make_plan(source, options, sloppy);

		return plan.host + " " + plan.v9fs_options();
	} catch (const std::invalid_argument &mistake) {
		return mistake.what();
	}
}

mount_p9rdma::Plan plan_for(const std::string &options)
{
	return mount_p9rdma::make_plan("h:/a", options, false);
}

} // namespace

TEST(MountHelper, gives_the_file_system_only_what_it_takes)
{
	const std::pair<const char *, const char *> cases[] = {
		{ "", "" },
		{ "cache=none,cache=mmap,directio,ignoreqv,locktimeout=5", "" },
		{ "cache=readahead,access=client,version=9p2000.L,trans=rdma",
		  "" },
		{ "access=user,debug=0x1,dfltuid=1,dfltgid=1,cachetag=a", "" },
		{ "negtimeout=5,uname=root,noprivport,p9rdma_id=3", "" },
		{ "bg,fg,retry=1,uname=nobody,addr=::1", "" },
		{ "cache=loose,cache=none", "" },
		{ "sq=1,rq=01", ",rq=2,sq=2" },
		{ " Port = 564 ,timeout=1,SQ=3,privport\r",
		  ",port=564,privport,sq=3,timeout=1" },
		{ "msize=64K", ",msize=65560" },
		{ "posixacl,acl,noacl,xattr,noxattr", ",noacl,noxattr" },
		{ "noacl,posixacl,noxattr,xattr", ",acl,xattr" },
	};

	for (const auto &[typed, given] : cases) {
		EXPECT_EQ(plan_for(typed).options_at("::2"),
			  std::string("addr=::2") + given);
		EXPECT_FALSE(plan_for(typed).option_for_v9fs()) << typed;
	}
}

TEST(MountHelper, leaves_to_v9fs_what_only_that_can_do)
{
	for (const std::string option :
	     { "access=any", "access=1000", "cache=loose", "cache=fscache",
	       "nodevmap", "uname=alice" }) {
		const auto plan = plan_for("v9fs,bg,retry=1,sq=1," + option);

		EXPECT_EQ(plan.option_for_v9fs(), option);
		EXPECT_PRED_FORMAT2(testing::IsSubstring, option,
				    plan.v9fs_options());
	}
	EXPECT_EQ(
		outcome("h:/a",
			"v9fs,bg,retry=1,sq=1,addr=a,acl,xattr,privport"),
		"h aname=/a,cache=none,locktimeout=1,msize=1048600,posixacl,sq=1");
	EXPECT_TRUE(plan_for("").suits_v9fs());
	for (const char *source : { "h:/a,access=any", "h:/\"" })
		EXPECT_FALSE(
			mount_p9rdma::make_plan(source, "", false).suits_v9fs());
}

TEST(MountHelper, tries_whom_and_for_as_long_as_nfs_would)
{
	const std::pair<const char *, int> cases[] = {
		{ "", 2 },	    { "bg", 10000 },  { "bg,fg", 2 },
		{ "fg,bg", 10000 }, { "retry=0", 0 }, { "retry=7,bg", 7 },
	};

	for (const auto &[options, minutes] : cases)
		EXPECT_EQ(plan_for(options).retry_time().count(), minutes)
			<< options;
	EXPECT_EQ(plan_for("").server(), "h");
	EXPECT_EQ(plan_for("addr=[::1]").server(), "::1");
}

TEST(MountHelper, lets_the_file_system_judge_a_remount)
{
	const std::pair<const char *, const char *> cases[] = {
		{ "seclabel,addr=::1,sq=2,noacl,p9rdma_id=3", "" },
		{ "bg,retry=5,cache=mmap,directio", "" },
		{ "sq=2,sq=4,msize=1M", "msize=1048600,sq=4" },
		{ "noacl,acl", "acl" },
		{ "addr=[::2],port=1", "addr=::2,port=1" },
	};
	const auto given = [](const char *options) {
		return mount_p9rdma::options_to_remount(
			options, "seclabel,addr=::1,sq=2,noacl,p9rdma_id=3",
			false);
	};

	for (const auto &[typed, expected] : cases)
		EXPECT_EQ(given(typed), expected);
	EXPECT_THROW(given("cache=loose"), std::runtime_error);
	EXPECT_THROW(given("v9fs"), std::runtime_error);
	EXPECT_THROW(given("mszie=1M"), std::invalid_argument);
}

TEST(MountHelper, has_coherent_defaults_for_v9fs)
{
	EXPECT_EQ(
		outcome("[2001:db8::1]:/a b", ""),
		"2001:db8::1 aname=/a b,cache=none,locktimeout=1,msize=1048600,posixacl");
	EXPECT_EQ(outcome("h:/", " Cache = LOOSE ,,noacl,msize=64k,bogus\r",
			  true),
		  "h aname=/,cache=loose,locktimeout=1,msize=65560");
}

TEST(MountHelper, remounts_v9fs_only_with_what_is_in_effect)
{
	const std::string plain =
		"rw,aname=/a,access=client,msize=65536,trans=rdma";
	const struct {
		const char *options, *listed, *refused;
	} cases[] = {
		{ "", "", "" },
		{ "aname=/a,cache=0x5,p9rdma_id=3", ",cache=0x5,p9rdma_id=3",
		  "" },
		{ "cache=loose, Cache=NONE,noacl,port=5640", "", "" },
		{ "cache=loose", ",cache=f", "" },
		{ "cache=loose", ",loose", "" },
		{ "msize=1M,locktimeout=5", "", "" },
		{ "v9fs,bg,retry=1,xattr,acl", ",posixacl", "" },
		{ "acl", "", "set 'acl'" },
		{ "cache=0x5,cache=none", ",cache=0x5", "set 'cache=none'" },
		{ "cache=none", ",mmap", "set 'cache=none'" },
		{ "cache=mmap", "", "set 'cache=mmap'" },
		{ "noacl", ",posixacl", "set 'noacl'" },
		{ "directio", "", "set 'directio'" },
		{ "msize=8K", "", "set 'msize=8K'" },
		{ "locktimeout=6", "", "set 'locktimeout=6'" },
		{ "cahce=none", "", "'cahce' is not known" },
	};

	for (const auto &[options, listed, refused] : cases) {
		std::string said;

		try {
			mount_p9rdma::check_v9fs_remount(
				options, plain + listed,
				"cache=mmap,msize=1M,locktimeout=5", false);
		} catch (const std::exception &error) {
			said = error.what();
		}
		EXPECT_EQ(said.empty(), !*refused) << options << ": " << said;
		EXPECT_PRED_FORMAT2(testing::IsSubstring, refused, said);
	}
}

TEST(MountHelper, takes_sizes_and_names_each_mistake)
{
	const std::pair<const char *, const char *> cases[] = {
		{ "msize=1M", "msize=1048600" },
		{ "msize=512KiB", "msize=524312" },
		{ "msize=8192", "msize=8192," },
		{ "access=1000", "access=1000" },
		{ "version=9P2000.l", "version=9p2000.L" },
		{ "msize=2M", "'msize' must be a size from 4K to 1M" },
		{ "msize=1G", "must be a size" },
		{ "msize", "must be a size" },
		{ "mszie=1M", "'mszie' is not known" },
		{ "cache=lose", "must be one of: none" },
		{ "port=1k", "must be a number from 1 to 65535" },
		{ "access=all", "must be a user ID, or one of" },
		{ "directio=0", "takes no value" },
		{ "retry=-1", "'retry' must be a number from 0" },
		{ "retry=5m", "'retry' must be a number from 0" },
		{ "aname=/a", "is the path in HOST:/PATH" },
	};

	for (const auto &[options, text] : cases)
		EXPECT_PRED_FORMAT2(testing::IsSubstring, text,
				    outcome("h:/a", options));
	for (const char *source : { "h", "h:a", ":/a" })
		EXPECT_PRED_FORMAT2(testing::IsSubstring, "is not of the form",
				    outcome(source, ""));
}

TEST(Printable, escapes_all_but_plain_ascii_and_what_it_is_asked_to)
{
	const std::string text("a~ \\\n\0\x7f\xe4", 8);

	EXPECT_EQ(rdmaxx::printable(text), R"(a~ \\x0a\x00\x7f\xe4)");
	EXPECT_EQ(rdmaxx::printable("a\\", "\\"), R"(a\x5c)");
}
