// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The file system's requests are checked as their callers, and by the server alone. */
#include <gtest/gtest.h>
#include <sys/xattr.h>

#include "fs_client.hpp"

namespace
{

using p9::Attributes;
using Handle = FsClient::Handle;

constexpr u32 alice = 1001, project = 2000, nobody = 65534;

struct FsUsers : testing::Test {
	void SetUp() override
	{
		server.server.only_uid.reset();
		server.write("f", "data", 0660);
		if (geteuid() || chown((server / "f").c_str(), 0, project))
			GTEST_SKIP() << "only root can be several users";
		file = client.find("f");
		client.become(alice, 100);
	}

	int access(u8 wanted)
	{
		return client.fails(p9::Taccess{ client.about(file), wanted });
	}

	FsServer server;
	FsClient client{ server };
	Handle file;
};

} // namespace

TEST_F(FsUsers, have_their_own_groups_unless_the_server_s_are_asked_for)
{
	server.lookup_error = EIO;
	EXPECT_EQ(access(R_OK), EACCES);
	client.become(alice, project);
	EXPECT_EQ(access(R_OK | W_OK), 0);
	EXPECT_EQ(access(X_OK), EACCES);
	client.become(alice, 100, { 5, project });
	EXPECT_EQ(client.open("f").error, 0);
	server.lookup_error = 0;
	server.set_exports("@/export *(rw,manage_gids)");
	EXPECT_EQ(access(R_OK), EACCES);
	server.accounts[alice] = { alice, 7, { 7, project } };
	server.server.users.expire();
	client.become(alice, 100);
	EXPECT_EQ(access(R_OK), 0);
	EXPECT_EQ(client.open("new", O_CREAT).status.gid, 100);
	server.set_exports("@/export *(rw)");
	EXPECT_EQ(access(R_OK), EACCES);
	client.user.flags = p9::User::groups_omitted;
	EXPECT_EQ(access(R_OK), 0);
	client.become(alice, 100, std::vector(768, project));
	EXPECT_EQ(access(R_OK), 0);
	client.become(alice, 100, std::vector(769, project));
	EXPECT_EQ(access(R_OK), EINVAL);
}

TEST_F(FsUsers, are_squashed_with_their_groups)
{
	const auto owner = [&](const char *name) {
		const p9::Status status = client.open(name, O_CREAT).status;

		return std::pair(status.uid, status.gid);
	};

	chown((server / "f").c_str(), 1, 0);
	client.become(alice, 0, { 0 });
	EXPECT_EQ(access(R_OK), EACCES);
	EXPECT_EQ(owner("a"), std::pair(alice, nobody));
	client.become(0, project);
	EXPECT_EQ(owner("b"), std::pair(nobody, nobody));
	server.set_exports("@/export *(rw,no_root_squash)");
	EXPECT_EQ(owner("c"), std::pair(0U, project));
	EXPECT_EQ(client.make("null", S_IFCHR).entry.status.minor, 3);
	client.become(alice, 100, { 0 });
	EXPECT_EQ(access(R_OK), 0);
	server.set_exports("@/export *(rw,all_squash,anonuid=7,anongid=8)");
	EXPECT_EQ(access(R_OK), EACCES);
	EXPECT_EQ(owner("d"), std::pair(7U, 8U));
}

TEST_F(FsUsers, must_be_able_to_search_a_directory_but_not_to_mount_it)
{
	client.become(0, 0);
	chmod((server / "").c_str(), 0700);
	EXPECT_EQ(client.look_up(".").error, 0);
	EXPECT_EQ(client.look_up("f").error, EACCES);
	EXPECT_EQ(client.look_up("none").error, EACCES);
	EXPECT_EQ(client.unlink("f"), EACCES);
	EXPECT_EQ(client.status(file).error, 0);
}

TEST_F(FsUsers, may_run_a_program_that_they_cannot_read)
{
	const auto read = [&](u32 fid) {
		return client.ask<p9::Rpread>(p9::Tpread{ { fid, 0, 9 } }).rest;
	};

	chmod((server / "f").c_str(), 0744);
	EXPECT_EQ(client.open("f", p9rdma::open_execute).error, EACCES);
	chmod((server / "f").c_str(), 0711);
	if (::access((server / "f").c_str(), X_OK))
		GTEST_SKIP() << "/dev/shm is noexec";
	EXPECT_EQ(client.open("f", O_RDONLY).error, EACCES);

	const auto program = client.open("f", p9rdma::open_execute);

	EXPECT_EQ(read(program.fid), "data");
	server.restart(false);
	ASSERT_EQ(client.restore(program.fid, program.fid_handle), 0);
	EXPECT_EQ(read(program.fid), "data");
}

TEST_F(FsUsers, clear_set_id_bits_and_capabilities_as_they_would_locally)
{
	const char capability[20] = { 0, 0, 0, 2, 1 };
	const std::string path = server / "f";
	const Attributes size = { .valid = Attributes::has_size, .size = 9 };

	server.set_exports("@/export *(rw,no_root_squash)");
	for (const u32 uid : { alice, 0U }) {
		client.become(uid, project);

		const u32 fid = client.open("f").fid;
		const p9::User user = client.user;
		const std::function<int()> changes[] = {
			[&] { return client.write(fid, "x"); },
			[&] { return client.append(fid, "x").error; },
			[&] { return client.set(file, size); },
			[&] {
				return client.fails(
					p9::Tfallocate{ fid, user, 0, 0, 99 });
			},
			[&] {
				return client.fails(p9::Tcopy{ fid, fid, user,
							       5, 0, 1, 0 });
			},
		};

		for (const auto &change : changes) {
			chmod(path.c_str(), 06770);
			setxattr(path.c_str(), "security.capability",
				 capability, sizeof(capability), 0);
			ASSERT_EQ(change(), 0);
			SCOPED_TRACE(client.last_request.type());
			EXPECT_EQ(server.status("f").st_mode & ALLPERMS,
				  uid ? 0770 : 06770);
			EXPECT_EQ(getxattr(path.c_str(), "security.capability",
					   nullptr, 0),
				  -1);
		}
	}
}

TEST_F(FsUsers, get_none_of_the_allowances_for_the_kernel_s_client)
{
	chmod((server / "f").c_str(), 04666);
	EXPECT_EQ(client.fails(p9::Tsetstat{
			  { client.open("f").fid, {}, client.user },
			  { .valid = Attributes::has_mode, .mode = 0666 } }),
		  EPERM);
	EXPECT_EQ(client.set_xattr(file, "security.capability", "",
				   p9::Tsetxattr::remove),
		  EPERM);
	EXPECT_EQ(client.set(file,
			     { .valid = Attributes::has_uid, .uid = alice }),
		  EPERM);
}

TEST_F(FsUsers, keep_what_an_open_file_allows_when_its_mode_changes)
{
	client.become(alice, project);

	const u32 fid = client.open("f").fid;
	const Attributes size = { .valid = Attributes::has_size, .size = 1 };

	chmod((server / "f").c_str(), 0);
	EXPECT_EQ(client.set(file, size), EACCES);
	EXPECT_EQ(client.fails(p9::Tsetstat{ { fid, {}, client.user }, size }),
		  0);
	for (const u32 process : { 1, 2 })
		EXPECT_EQ(client.fails(p9::Tlock{
				  fid, { 1, process, 1, process }, 0, {} }),
			  0);
}

TEST(FsUsersOfAServer, that_cannot_switch_are_its_own_and_whoever_mounts)
{
	FsServer server;
	FsClient client(server);

	server.server.only_uid = alice;
	EXPECT_EQ(client.status("").error, 0);
	client.become(alice, 100);
	EXPECT_EQ(client.status("").error, 0);
	client.become(alice + 1, 100);
	EXPECT_EQ(client.status("").error, EACCES);
	server.set_exports("@/export *(all_squash)");
	EXPECT_EQ(client.status("").error, 0);
}

TEST(FsUsersOfAServer, with_a_user_database_must_be_in_it)
{
	Scratch scratch;
	p9rdmad::Users strict(scratch, true), lenient(scratch, false);

	scratch.accounts[alice] = { alice, 100, {} };
	EXPECT_EQ(strict.admit(alice, {}), 0);
	EXPECT_EQ(strict.admit(0, {}), 0) << "it is squashed";
	EXPECT_EQ(strict.admit(alice + 1, {}), EACCES);
	EXPECT_EQ(lenient.admit(alice + 1, {}), 0);
}
