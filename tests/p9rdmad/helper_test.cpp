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

		return plan.host + " " + plan.options;
	} catch (const std::invalid_argument &mistake) {
		return mistake.what();
	}
}

} // namespace

TEST(MountHelper, has_coherent_defaults)
{
	EXPECT_EQ(
		outcome("[2001:db8::1]:/a b", ""),
		"2001:db8::1 aname=/a b,cache=none,locktimeout=1,msize=1048600,posixacl");
	EXPECT_EQ(outcome("h:/", " Cache = LOOSE ,,noacl,msize=64k,bogus\r",
			  true),
		  "h aname=/,cache=loose,locktimeout=1,msize=65560");
}

TEST(MountHelper, remounts_only_with_what_is_in_effect)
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
			mount_p9rdma::check_remount(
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
		{ "aname=/a", "is the path in HOST:/PATH" },
	};

	for (const auto &[options, text] : cases)
		EXPECT_PRED_FORMAT2(testing::IsSubstring, text,
				    outcome("h:/a", options));
	for (const char *source : { "h", "h:a", ":/a" })
		EXPECT_PRED_FORMAT2(testing::IsSubstring, "is not of the form",
				    outcome(source, ""));
	EXPECT_PRED_FORMAT2(testing::IsSubstring, "comma",
			    outcome("h:/a,access=any", ""));
}

TEST(Printable, escapes_all_but_plain_ascii_and_what_it_is_asked_to)
{
	const std::string text("a~ \\\n\0\x7f\xe4", 8);

	EXPECT_EQ(rdmaxx::printable(text), R"(a~ \\x0a\x00\x7f\xe4)");
	EXPECT_EQ(rdmaxx::printable("a\\", "\\"), R"(a\x5c)");
}
