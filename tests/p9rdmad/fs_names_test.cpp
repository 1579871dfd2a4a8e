// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The file system's requests about names, and about opening them. */
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <set>

#include "fs_client.hpp"

namespace
{

using Handle = FsClient::Handle;
using namespace p9rdma;

std::multiset<ino_t> synced;

struct FsNames : testing::Test {
	void SetUp() override
	{
		server.write("f", "data");
		mkdir((server / "d").c_str(), 0777);
		mkfifo((server / "fifo").c_str(), 0666);
		symlink("f", (server / "link").c_str());
	}

	/* Whether just those have been synced since the last time. */
	bool has_synced(const std::vector<std::string> &names)
	{
		std::multiset<ino_t> inodes;

		for (const std::string &name : names)
			inodes.insert(server.status(name).st_ino);
		return std::exchange(synced, {}) == inodes;
	}

	FsServer server;
	FsClient client{ server };
};

} // namespace

// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's name
extern "C" int __wrap_fsync(int fd)
{
	struct stat status;

	fstat(fd, &status);
	synced.insert(status.st_ino);
	return fdatasync(fd);
}

TEST_F(FsNames, a_lookup_gives_the_status_and_a_handle_that_begins_as_promised)
{
	const struct stat local = server.status("f");
	const auto found = client.look_up("f");
	const p9::Status &status = found.entry.status;
	const auto start = p9rdmad::peek<HandleStart>(found.entry.handle.bytes);

	EXPECT_EQ(std::tuple(status.inode, status.mode, status.size,
			     status.links, status.mtime.nanoseconds),
		  std::tuple(local.st_ino, S_IFREG | 0666, 4, 1,
			     local.st_mtim.tv_nsec));
	EXPECT_FALSE(status.flags & status.is_async);
	EXPECT_EQ(std::tuple(start.uid.get(), start.flags.get(),
			     start.inode.get()),
		  std::tuple(0, ~0U, local.st_ino));
	EXPECT_EQ(client.look_up("link").entry.status.mode, S_IFLNK | 0777);
	EXPECT_EQ(client.look_up("none").error, ENOENT);
	EXPECT_EQ(client.look_up(".", client.find("f")).error, ENOTDIR);
	EXPECT_EQ(client.look_up("x", client.find("link")).error, ENOTDIR);
	server.set_exports("@/export *(async)");
	EXPECT_TRUE(client.status("").status.flags & status.is_async);
}

TEST_F(FsNames, a_parent_is_found_only_within_the_export)
{
	const Handle outer = client.find("d");

	ASSERT_EQ(mkdir((server / "d/e").c_str(), 0755), 0);

	const Handle inner = client.find("e", outer);

	EXPECT_EQ(client.find("", inner), outer);
	EXPECT_EQ(client.find("", outer), client.find("."));
	EXPECT_EQ(client.look_up("").error, ENOENT);
	EXPECT_EQ(client.look_up("", client.find("f")).error, ENOTDIR);
	ASSERT_EQ(rename((server / "d").c_str(), (server / "../out").c_str()),
		  0);
	EXPECT_EQ(client.look_up("", inner).error, ENOENT);
}

TEST_F(FsNames, no_name_is_a_path)
{
	for (const char *name : { "..", "d/..", "/" }) {
		EXPECT_EQ(client.look_up(name).error, EINVAL);
		EXPECT_EQ(client.open(name, O_RDONLY).error, EINVAL);
		EXPECT_EQ(client.make(name, S_IFDIR).error, EINVAL);
		EXPECT_EQ(client.rename("f", name), EINVAL);
	}
	EXPECT_EQ(client.open("../new", O_CREAT).error, EINVAL);
}

TEST_F(FsNames, only_a_file_or_a_directory_is_opened)
{
	constexpr u8 opened = p9::Ropenat::opened | p9::Ropenat::stable_writes;
	const std::tuple<const char *, u32, int, u8> cases[] = {
		{ "f", O_RDWR | O_TRUNC, 0, opened },
		{ "f", O_RDWR | O_CREAT, 0, opened },
		{ "f", O_CREAT | O_EXCL, EEXIST, 0 },
		{ "f", O_DIRECTORY, 0, 0 },
		{ "d", O_DIRECTORY, 0, opened },
		{ "", O_RDONLY, 0, opened },
		{ "d", O_RDWR, 0, 0 },
		{ "d", O_CREAT, 0, 0 },
		{ "d", open_execute, 0, 0 },
		{ "fifo", O_WRONLY | O_CREAT, 0, 0 },
		{ "link", O_RDWR | O_CREAT, 0, 0 },
		{ "link", O_CREAT | O_EXCL, EEXIST, 0 },
		{ "none", O_RDWR, ENOENT, 0 },
		{ "none", O_CREAT | O_DIRECTORY, EINVAL, 0 },
		{ "d", O_RDWR | open_temporary, EINVAL, 0 },
		{ "f", O_WRONLY | open_execute, EINVAL, 0 },
		{ "new", O_CREAT, 0, opened | p9::Ropenat::created },
	};

	for (const auto &[name, flags, error, expected] : cases) {
		const auto file = client.open(name, flags);

		SCOPED_TRACE(name + (' ' + std::to_string(flags)));
		EXPECT_EQ(file.error, error);
		EXPECT_EQ(file.flags, expected);
		EXPECT_EQ(file.fid_handle.empty(), !expected);
		EXPECT_EQ(client.close(file.fid), expected ? 0 : EBADF);
		EXPECT_EQ(file.handle,
			  error ? "" : client.find(*name ? name : "."));
	}
	EXPECT_EQ(server.read("f"), "data");
	EXPECT_EQ(server.status("new").st_mode, S_IFREG | 0644);
}

TEST_F(FsNames, an_open_makes_nothing_unless_it_has_a_fid_and_what_it_expects)
{
	const Handle file = client.find("f");

	EXPECT_EQ(client.open("f", O_RDWR, "", file).error, 0);
	client.last_fid--;
	EXPECT_EQ(client.open("new", O_CREAT).error, EBADF);
	EXPECT_EQ(client.open("d", O_RDONLY, "", file).error, ESTALE);
	EXPECT_EQ(client.open("new", O_CREAT, "", file).error, ESTALE);
	EXPECT_EQ(server.status("new").st_mode, 0);
}

TEST_F(FsNames, a_read_only_export_refuses_only_what_would_change_it)
{
	const Handle file = client.find("f");
	const auto access = [&](const Handle &handle) {
		return client.fails(p9::Taccess{ client.about(handle), W_OK });
	};

	server.set_exports("@/export *(ro)");
	EXPECT_TRUE(client.open("f", O_CREAT).flags & p9::Ropenat::opened);
	EXPECT_EQ(client.open("fifo", O_WRONLY).error, 0);
	EXPECT_EQ(client.open("none", O_WRONLY).error, ENOENT);
	EXPECT_EQ(access(client.find("fifo")), 0);
	for (const int error :
	     { client.open("f", O_WRONLY).error,
	       client.open("new", O_CREAT).error,
	       client.open("", O_RDWR | open_temporary).error, access(file),
	       client.make("new", S_IFDIR).error, client.link(file, "new"),
	       client.rename("f", "new"), client.unlink("f"),
	       client.set(file, { .valid = p9::Attributes::has_mode }),
	       client.set_xattr(file, "user.a", "b") })
		EXPECT_EQ(error, EROFS);
}

TEST_F(FsNames, any_type_is_made_and_a_default_acl_overrides_the_umask)
{
	/* u::rwx, g::rwx, o::r-x, after the version */
	const Message acl = Message(Data(4))
				    .add(0x70001, 8)
				    .add(0x70004, 8)
				    .add(0x50020, 8)
				    .set(0, 4, 2);
	const Handle directory = client.find("d");

	client.umask = 077;
	for (const u32 type : { S_IFDIR, S_IFREG, S_IFIFO, S_IFSOCK }) {
		const std::string name = std::to_string(type);
		const auto made = client.make(name, type | 01777);

		EXPECT_EQ(made.entry.status.mode, type | 01700);
		EXPECT_EQ(p9rdmad::text_in(made.entry.handle),
			  client.find(name));
		EXPECT_EQ(client.make(name, type).error, EEXIST);
	}
	EXPECT_EQ(client.make("plain", 0666).entry.status.mode, S_IFREG | 0600);
	ASSERT_EQ(client.make("l", S_IFLNK, "", "../x").error, 0);
	EXPECT_EQ(p9rdmad::text_in(client.ask<p9::Rreadlinkat>(
						 p9::Treadlinkat{ client.about(
							 client.find("l")) })
					   .target),
		  "../x");
	if (client.set_xattr(directory, "system.posix_acl_default",
			     { acl.begin(), acl.end() }) == EOPNOTSUPP)
		GTEST_SKIP() << "/dev/shm has no ACLs";
	EXPECT_EQ(client.make("e", S_IFDIR | 0777, directory).entry.status.mode,
		  S_IFDIR | 0775);
	EXPECT_EQ(client.open("f", O_CREAT, directory).status.mode,
		  S_IFREG | 0664);
}

TEST_F(FsNames, what_has_been_made_is_reported_though_it_cannot_be_found)
{
	rlimit old;

	ASSERT_EQ(client.make("first", S_IFDIR).error, 0);
	getrlimit(RLIMIT_NOFILE, &old);

	const rlimit none = { 0, old.rlim_max };

	server.set_exports("@/export *(rw,async)");
	client.status("");
	setrlimit(RLIMIT_NOFILE, &none);

	const auto made = client.make("new", S_IFDIR);

	setrlimit(RLIMIT_NOFILE, &old);
	EXPECT_EQ(made.error, 0);
	EXPECT_TRUE(made.entry.handle.bytes.empty());
	EXPECT_EQ(server.status("new").st_mode, S_IFDIR);
}

TEST_F(FsNames, are_moved_and_removed_as_the_flags_say)
{
	const Handle file = client.find("f"), directory = client.find("d");

	EXPECT_EQ(client.rename("f", "link", p9::Trenameat2::no_replace),
		  EEXIST);
	EXPECT_EQ(client.rename("f", "d", p9::Trenameat2::exchange), 0);
	EXPECT_EQ(client.find("d"), file);
	EXPECT_EQ(client.fails(p9::Trenameat2{ client.about(""), view_of("d"),
					       view_of<p9::Opaque>(directory),
					       view_of("in"), 0 }),
		  0);
	EXPECT_EQ(server.read("f/in"), "data");
	EXPECT_EQ(client.unlink("f"), EISDIR);
	EXPECT_EQ(client.unlink("f", AT_REMOVEDIR), ENOTEMPTY);
	EXPECT_EQ(client.unlink("fifo"), 0);
	EXPECT_EQ(client.unlink("fifo"), ENOENT);
}

TEST_F(FsNames, a_temporary_file_gets_a_name_unless_it_is_exclusive)
{
	const auto file = client.open("", O_RDWR | open_temporary),
		   other = client.open("", O_RDWR | O_EXCL | open_temporary);

	EXPECT_EQ(std::tuple(file.status.links, file.status.mode),
		  std::tuple(0, S_IFREG | 0644));
	ASSERT_EQ(client.write(file.fid, "text"), 0);
	EXPECT_EQ(client.link(other.handle, "other"), ENOENT);
	EXPECT_EQ(client.ask<p9::Rlinkat>(
				p9::Tlinkat{ client.about(""), view_of("new"),
					     view_of<p9::Opaque>(file.handle) })
			  .status.links,
		  1);
	EXPECT_EQ(server.read("new"), "text");
}

TEST_F(FsNames, each_change_is_committed_unless_the_export_is_async)
{
	for (const bool sync : { true, false }) {
		const std::string a = sync ? "a" : "A", b = a + 'b',
				  c = a + 'c';
		const auto check = [&](int error, const Client::Names &names) {
			EXPECT_EQ(error, 0);
			EXPECT_TRUE(has_synced(sync ? names : Client::Names()))
				<< client.last_request.type();
		};

		server.set_exports(sync ? "@/export *(rw)" :
					  "@/export *(rw,async)");
		synced.clear();

		const auto file = client.open(a, O_RDWR | O_CREAT);
		const u32 fid = file.fid;

		check(file.error, { a, "" });
		check(client.open(a, O_RDWR | O_CREAT).error, {});
		check(client.append(fid, "text").error, { a });
		check(client.fails(p9::Tfallocate{ fid, {}, 0, 0, 9 }), { a });
		check(client.fails(p9::Tcopy{ fid, fid, {}, 5, 0, 2, 0 }),
		      { a });
		check(client.set(file.handle,
				 { .valid = p9::Attributes::has_size }),
		      { a });
		check(client.set(file.handle, {}), {});
		check(client.link(file.handle, b), { a, "" });
		check(client.rename(b, c), { "" });
		check(client.unlink(c), { "" });
		check(client.make(b, S_IFDIR | 0777).error, { b, "" });
		check(client.make(c, S_IFLNK, "", "x").error, { "" });
		if (!client.set_xattr(file.handle, "user.a", "b"))
			check(0, { a });
	}
}
