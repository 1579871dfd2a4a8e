// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The file system's requests about data and attributes. */
#include <gtest/gtest.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include <thread>

#include "fs_client.hpp"

namespace
{

using namespace std::chrono_literals;
using p9::Attributes;
using p9rdmad::Fd;

std::function<void()> on_signal;

struct FsData : testing::Test {
	void SetUp() override
	{
		server.write("f", "data");
		file = one.open("f");
	}

	/* With its data, or the room for that, in the rig's memory. */
	template <typename Reply, typename Request>
	Answer<Reply> ask_placed(const Request &request)
	{
		return one.decode<Reply>(
			one.send(one.encode(request, "")
					 .set(4, 1, Request::type | Placed)
					 .add(77)
					 .add(Rig::base, 8))
				.value());
	}

	p9::Tgetxattr get(const std::string &name, u32 count) const
	{
		return { { { 0, 0, count } },
			 view_of<p9::Opaque>(file.handle),
			 {},
			 view_of<p9::String>(name) };
	}

	u64 settled_version()
	{
		std::this_thread::sleep_for(60ms);
		return one.status(file.handle).status.version;
	}

	FsServer server;
	FsClient one{ server }, two{ server };
	FsClient::Opened file{};
};

} // namespace

TEST_F(FsData, a_read_says_whether_it_met_the_end)
{
	const auto read = [&](u64 offset, u32 count) {
		const auto reply = one.ask<p9::Rpread>(
			p9::Tpread{ { file.fid, offset, count } });

		EXPECT_EQ(reply.count, reply.rest.size());
		return std::pair(reply.rest, int{ reply.at_end });
	};
	const Data data = pattern(200000);

	EXPECT_EQ(read(1, 9), std::pair(std::string("ata"), 1));
	EXPECT_EQ(read(0, 2), std::pair(std::string("da"), 0));
	EXPECT_EQ(read(9, 2), std::pair(std::string(), 1));
	EXPECT_EQ(one.fails(p9::Tpread{ { file.fid, ~0ULL, 1 } }), EINVAL);
	EXPECT_EQ(one.fails(p9::Tpread{ { 0, 0, 1 } }), EBADF);
	server.write("f", { data.begin(), data.end() });
	EXPECT_EQ(read(0, 300000),
		  std::pair(std::string(data.begin(), data.begin() + 8180), 0));
	one.rig->memory.resize(data.size());

	const auto placed =
		ask_placed<p9::Rpread>(p9::Tpread{ { file.fid, 0, 300000 } });

	EXPECT_EQ(placed.message, Message((p9rdma::tpread + 1) | Placed, 1)
					  .add(data.size())
					  .add(1, 1));
	EXPECT_TRUE(one.rig->memory == data);
}

TEST_F(FsData, an_append_finds_the_end_and_a_write_goes_where_it_says)
{
	const u32 fid = two.open("f", O_WRONLY | O_APPEND).fid;

	EXPECT_EQ(two.append(fid, "12").end, 6);
	EXPECT_EQ(one.append(file.fid, "3").end, 7);
	EXPECT_EQ(two.write(fid, "D"), 0);
	EXPECT_EQ(two.append(fid, "").end, 7);
	one.rig->memory = { '4', '5' };
	EXPECT_EQ(ask_placed<p9::Rappend>(
			  p9::Tappend{ { { file.fid, 0, 2 } }, 2 })
			  .message,
		  Message(p9rdma::tappend + 1, 1).add(2).add(9, 8));
	EXPECT_EQ(server.read("f"), "Data12345");
	EXPECT_EQ(one.append(one.open("f", O_RDONLY).fid, "x").error, EBADF);
}

TEST_F(FsData, an_append_only_file_is_opened_only_to_append)
{
	const Fd local(open((server / "f").c_str(), O_RDONLY));
	int flags = FS_APPEND_FL;

	if (ioctl(local.get(), FS_IOC_SETFLAGS, &flags))
		GTEST_SKIP() << "it cannot make a file append-only";

	const u32 fid = one.open("f", O_WRONLY | O_APPEND).fid;

	EXPECT_EQ(one.open("f", O_WRONLY).error, EPERM);
	EXPECT_EQ(one.write(fid, "D"), EPERM);
	EXPECT_EQ(one.append(fid, "1").end, 5);
	flags = 0;
	ioctl(local.get(), FS_IOC_SETFLAGS, &flags);
}

TEST_F(FsData, nothing_comes_between_the_parts_of_an_append)
{
	const u32 theirs = two.open("f").fid, sibling = one.open("f").fid;

	ASSERT_EQ(one.append(file.fid, "a", 0, 3).error, 0);
	EXPECT_EQ(one.append(sibling, "x").error, FsClient::later);
	ASSERT_EQ(one.append(file.fid, "b", 1, 3).error, 0);
	server.restart(true);
	EXPECT_EQ(two.append(theirs, "!").error, FsClient::later);
	ASSERT_EQ(one.append(file.fid, "c", 2, 3).error, 0);
	EXPECT_EQ(two.error_in(two.send_again()), 0)
		<< "its Rlater may have been lost";
	server.restart(true);
	EXPECT_EQ(two.append(theirs, "?").error, 0);
	EXPECT_EQ(server.read("f"), "dataabc!?");
}

TEST_F(FsData, an_unfinished_append_ends_with_its_fid_a_failure_or_a_pause)
{
	const u32 theirs = two.open("f").fid, sibling = one.open("f").fid;
	rlimit old;

	one.append(sibling, "a", 0, 9);
	one.close(sibling);
	EXPECT_EQ(two.append(theirs, "x").error, 0);
	one.append(file.fid, "a", 0, 9);
	getrlimit(RLIMIT_FSIZE, &old);

	const rlimit small = { 1, old.rlim_max };
	const auto handler = signal(SIGXFSZ, SIG_IGN);

	setrlimit(RLIMIT_FSIZE, &small);

	const int error = one.append(file.fid, "b", 1, 9).error;

	setrlimit(RLIMIT_FSIZE, &old);
	signal(SIGXFSZ, handler);
	EXPECT_EQ(error, EFBIG);
	EXPECT_EQ(two.append(theirs, "x").error, 0);
	server.server.longest_append_pause = {};
	one.append(file.fid, "a", 0, 9);
	EXPECT_EQ(two.append(theirs, "x").error, 0);
}

TEST_F(FsData, holes_are_made_found_and_copied_over)
{
	constexpr u64 far = 4 << 20;
	const u32 fid = file.fid, copy = one.open("g", O_RDWR | O_CREAT).fid;
	const auto seek = [&](u64 offset, bool for_hole) {
		return one.ask<p9::Rlseek>(p9::Tlseek{ fid, offset, for_hole });
	};

	ASSERT_EQ(one.write(fid, "end", far), 0);
	ASSERT_EQ(one.fails(p9::Tfallocate{ fid,
					    {},
					    FALLOC_FL_PUNCH_HOLE |
						    FALLOC_FL_KEEP_SIZE,
					    0,
					    far }),
		  0);
	EXPECT_EQ(seek(0, false).offset, far);
	EXPECT_EQ(seek(far, true).offset, far + 3);
	EXPECT_EQ(seek(far + 3, false).error, ENXIO);
	EXPECT_EQ(one.fails(p9::Tlseek{ one.open("", O_RDONLY).fid, 0, 0 }),
		  EINVAL);
	EXPECT_EQ(one.ask<p9::Rcopy>(p9::Tcopy{ copy, fid, {}, 1, far, 99, 0 })
			  .length,
		  3);
	EXPECT_EQ(server.read("g"), std::string("\0end", 4));
	EXPECT_EQ(one.fails(p9::Tcopy{ copy, fid, {}, 0, 0, 0, 1 }),
		  EOPNOTSUPP);
	for (const u32 source : { 0, 99 })
		EXPECT_EQ(one.fails(p9::Tcopy{ copy, source, {}, 0, 0, 1, 0 }),
			  EBADF);
}

TEST_F(FsData, attributes_are_set_by_handle_or_by_fid)
{
	const auto set = one.ask<p9::Rsetstat>(p9::Tsetstat{
		{ file.fid, {}, {} },
		{ .valid = Attributes::has_mode | Attributes::has_size |
			   Attributes::has_mtime | Attributes::mtime_given,
		  .mode = 0400,
		  .size = 2,
		  .mtime = { static_cast<u64>(-5), 6 } } });
	const p9::Status &status = set.status;

	EXPECT_EQ(std::tuple(status.mode, status.size, status.mtime.seconds,
			     status.mtime.nanoseconds),
		  std::tuple(S_IFREG | 0400, 2, static_cast<u64>(-5), 6));
	server.write("g", "other");
	EXPECT_EQ(one.fails(p9::Tsetstat{
			  { file.fid, view_of<p9::Opaque>(one.find("g")), {} },
			  { .valid = Attributes::has_size, .size = 1 } }),
		  0);
	EXPECT_EQ(server.read("f") + server.read("g"), "dao");
	EXPECT_EQ(one.ask<p9::Rfstatfs>(p9::Tfstatfs{ one.about(file.handle) })
			  .magic,
		  V9FS_MAGIC);
}

TEST_F(FsData, an_extended_attribute_comes_whole_or_not_at_all)
{
	const std::string name = "user.a";
	const Data large = pattern(1 << 16);
	const auto fetch = [&](const std::string &wanted, u32 count) {
		const auto reply = one.ask<p9::Rgetxattr>(get(wanted, count));

		return std::tuple(reply.error, reply.size, reply.rest);
	};
	p9::Tsetxattr set = { { { 0, 0, 1 << 16 } },
			      view_of<p9::Opaque>(file.handle),
			      {},
			      view_of<p9::String>(name),
			      1 << 16,
			      0 };

	EXPECT_EQ(one.set_xattr(file.handle, "trusted.a", "value"), EOPNOTSUPP);
	if (one.set_xattr(file.handle, name, "value") == EOPNOTSUPP)
		GTEST_SKIP() << "/dev/shm has no user attributes";
	EXPECT_EQ(fetch(name, 5), std::tuple(0, 5, "value"));
	EXPECT_EQ(fetch(name, 4), std::tuple(0, 5, ""));
	EXPECT_EQ(fetch(name, 0), std::tuple(0, 5, ""));
	EXPECT_EQ(fetch("", 99), std::tuple(0, 7, name + '\0'));
	EXPECT_EQ(one.set_xattr(file.handle, name, "", set.create), EEXIST);
	EXPECT_EQ(one.set_xattr(file.handle, name, "", set.replace), 0);
	EXPECT_EQ(fetch(name, 9), std::tuple(0, 0, ""));
	one.rig->memory = large;
	EXPECT_EQ(ask_placed<p9::Rsetxattr>(set).count, large.size());
	one.rig->memory.assign(large.size(), 0);
	EXPECT_EQ(ask_placed<p9::Rgetxattr>(get(name, 1 << 16)).count, 1 << 16);
	EXPECT_TRUE(one.rig->memory == large);
	EXPECT_EQ(fetch(name, 1 << 16), std::tuple(0, 1 << 16, ""));
	set.count--;
	EXPECT_EQ(ask_placed<p9::Rsetxattr>(set).error, EMSGSIZE);
	EXPECT_EQ(one.set_xattr(file.handle, name, "", set.remove), 0);
	EXPECT_EQ(fetch(name, 9), std::tuple(ENODATA, 0, ""));
}

TEST_F(FsData, a_version_lasts_until_the_data_changes)
{
	const u64 first = settled_version();

	EXPECT_NE(first, 0);
	EXPECT_EQ(two.open("f").status.version, first);
	one.write(file.fid, "D");

	const u64 second = settled_version();

	EXPECT_TRUE(second && second != first);
}

TEST(Versions, promise_nothing_while_a_change_could_get_the_same_time)
{
	const auto versions = std::make_unique<p9rdmad::Versions>();
	const auto has_version = [&](int64_t age_s, bool has_nanoseconds) {
		struct statx status = {};
		timespec now;

		clock_gettime(CLOCK_REALTIME, &now);
		status.stx_ctime.tv_sec = now.tv_sec - age_s;
		status.stx_ctime.tv_nsec = has_nanoseconds ? now.tv_nsec | 1 :
							     0;
		return versions->of(status) != 0;
	};

	/* A busy machine may stop this thread for longer than the margin. */
	EXPECT_FALSE(has_version(0, true) && has_version(0, true) &&
		     has_version(0, true));
	EXPECT_TRUE(has_version(1, true));
	EXPECT_FALSE(has_version(1, false) && has_version(1, false));
	EXPECT_TRUE(has_version(3, false));
	EXPECT_TRUE(has_version(-9, true)) << "the clock has been set back";
}

/* A change that passes the limit raises a signal while it is still being made. */
TEST_F(FsData, a_file_has_no_version_while_a_request_changes_it)
{
	const u32 fid = file.fid;
	Client old_style(server);
	const u32 old_fid = old_style.open({ "f" });
	std::vector<u64> seen;
	struct statx status;
	rlimit old;

	p9rdmad::get_status(AT_FDCWD, (server / "f").c_str(), status);
	status.stx_ctime.tv_sec -= 9;
	seen.reserve(9);
	on_signal = [&] { seen.push_back(server.server.versions.of(status)); };
	getrlimit(RLIMIT_FSIZE, &old);

	const rlimit small = { 4, old.rlim_max };
	const auto handler = signal(SIGXFSZ, [](int) { on_signal(); });

	setrlimit(RLIMIT_FSIZE, &small);
	old_style.write(old_fid, "x", 9);
	one.append(fid, "x");
	one.set(file.handle, { .valid = Attributes::has_size, .size = 9 });
	one.fails(p9::Tfallocate{ fid, {}, 0, 0, 9 });
	one.fails(p9::Tcopy{ fid, fid, {}, 9, 0, 1, 0 });
	setrlimit(RLIMIT_FSIZE, &old);
	signal(SIGXFSZ, handler);
	EXPECT_EQ(seen, std::vector<u64>(5));
	EXPECT_NE(server.server.versions.of(status), 0);
}
