// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Whose credentials a request has. */
#include <gtest/gtest.h>
#include <sys/xattr.h>

#include "scratch.hpp"

namespace
{

using p9rdmad::Credentials;

constexpr u32 alice = 1001, stranger = 1002, project = 2000, nobody = 65534;

struct AsUsers : testing::Test {
	void SetUp() override
	{
		mkdir((scratch / "project").c_str(), 0700);
		if (geteuid() ||
		    chown((scratch / "project").c_str(), 0, project))
			GTEST_SKIP() << "only root can be several users";
		chmod((scratch / "project").c_str(), 02770);
		scratch.accounts = { { 0, { 0, 0, { 0 } } },
				     { alice,
				       { alice, 100, { 100, project, 0 } } } };
	}

	Scratch scratch{ true };
};

} // namespace

TEST_F(AsUsers, a_group_admits_its_members_and_nobody_who_claims_it)
{
	chmod((scratch / "project").c_str(), 02775);
	EXPECT_EQ(Client(scratch, alice)
			  .create("a", project, 0644, O_RDWR, { "project" }),
		  0);
	for (const u32 uid : { 0U, stranger, project })
		EXPECT_EQ(Client(scratch, uid)
				  .create("b", project, 0644, O_RDWR,
					  { "project" }),
			  EACCES)
			<< uid;
	EXPECT_EQ(scratch.status("project/a").st_uid, alice);
}

TEST_F(AsUsers, a_new_file_gets_the_given_group_but_never_its_set_id_bit)
{
	Client client(scratch, stranger);

	scratch.write("theirs", "", 0660);
	chown((scratch / "theirs").c_str(), 0, project);
	ASSERT_EQ(client.create("f", project, 02755), 0);
	EXPECT_EQ(scratch.status("f").st_gid, project);
	EXPECT_EQ(scratch.status("f").st_mode, S_IFREG | 0755);
	EXPECT_EQ(client.create("theirs", project), EACCES);
	ASSERT_EQ(client.create("g", 0), 0);
	EXPECT_EQ(scratch.status("g").st_gid, nobody);
}

TEST_F(AsUsers, root_and_its_group_are_squashed_until_a_reload_says_otherwise)
{
	const std::string capability("\0\0\0\2\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0",
				     20);
	const Message device = Message(Tmknod, 1)
				       .add(0)
				       .text("null")
				       .add(S_IFCHR)
				       .add(1)
				       .add(3)
				       .add(0);
	Client root(scratch), user(scratch, alice);

	scratch.write("f", "", 0660);
	EXPECT_EQ(user.create("f"), EACCES);
	EXPECT_EQ(root.set_xattr({ "f" }, "security.capability", capability),
		  EPERM);
	EXPECT_EQ(root.fails(device), EPERM);
	ASSERT_EQ(root.create("by-root"), 0);
	EXPECT_EQ(scratch.status("by-root").st_uid, nobody);
	scratch.set_exports("@/export *(rw,no_root_squash)");
	EXPECT_EQ(root.set_xattr({ "f" }, "security.capability", capability),
		  0);
	EXPECT_EQ(root.fails(device), 0);
	EXPECT_EQ(user.fails(Message(device).set(13, 1, 'N')), EPERM)
		<< "the thread that was root's has kept nothing";
	scratch.set_exports("@/export *(rw,all_squash,anonuid=7,anongid=8)");
	ASSERT_EQ(user.create("by-user", project), 0);
	EXPECT_EQ(scratch.status("by-user").st_uid, 7);
	EXPECT_EQ(scratch.status("by-user").st_gid, 8);
}

TEST_F(AsUsers, a_write_clears_set_id_bits_for_all_but_root)
{
	scratch.set_exports("@/export *(rw,no_root_squash)");
	scratch.write("f", "", 06777);

	Client root(scratch), user(scratch, alice);
	const u32 fid = user.open({ "f" });

	root.write(root.open({ "f" }), "a");
	EXPECT_EQ(scratch.status("f").st_mode, S_IFREG | 06777);
	EXPECT_EQ(user.fails(setattr(fid, 1, 0776)), EPERM);
	EXPECT_EQ(user.fails(setattr(fid, 1, 0777)), 0)
		<< "as Linux asks first";
	user.write(fid, "b");
	EXPECT_EQ(scratch.status("f").st_mode, S_IFREG | 0777);
	EXPECT_EQ(user.fails(setattr(fid, 0x68, 0)), 0) << "as in O_TRUNC";
	EXPECT_EQ(user.fails(setattr(fid, 0x120, 5)), EPERM);
}

TEST_F(AsUsers, what_squashed_root_is_told_has_been_done)
{
	const char capability[20] = { 0, 0, 0, 2, 1 };
	const auto has_capability = [&](const char *name) {
		return getxattr((scratch / name).c_str(), "security.capability",
				nullptr, 0) > 0;
	};
	Client root(scratch);

	scratch.write("set-id", "", 04777);
	EXPECT_EQ(root.fails(setattr(root.find({ "set-id" }), 1, 0777)), EPERM);
	scratch.write("closed", "", 0755);
	scratch.write("open", "", 0777);
	for (const char *name : { "set-id", "closed", "open" }) {
		setxattr((scratch / name).c_str(), "security.capability",
			 capability, sizeof(capability), 0);
		ASSERT_TRUE(has_capability(name));

		const u32 error = root.set_xattr(
			{ name }, "security.capability", "", XATTR_REPLACE);

		EXPECT_EQ(error != 0, has_capability(name)) << name;
	}
	EXPECT_TRUE(has_capability("closed") && !has_capability("open"));
}

TEST(Users, are_looked_up_again_and_kept_while_the_database_is_down)
{
	Scratch scratch;
	p9rdmad::Users kept(scratch, true), fresh(scratch, false, {});
	const auto groups = [](p9rdmad::Users &users, u32 uid) {
		Credentials user;
		const int error = users.credentials(uid, {}, user);

		return error ? -error : static_cast<int>(user.groups.size());
	};
	Credentials unknown;

	scratch.accounts[alice] = { alice, 100, { 100 } };
	EXPECT_EQ(groups(kept, alice), 1);
	EXPECT_EQ(groups(fresh, alice), 1);
	scratch.accounts[alice].groups.push_back(project);
	EXPECT_EQ(groups(kept, alice), 1);
	EXPECT_EQ(groups(fresh, alice), 2);
	kept.expire();
	EXPECT_EQ(groups(kept, alice), 2);
	EXPECT_EQ(groups(kept, stranger), -EACCES);
	fresh.credentials(stranger, {}, unknown);
	EXPECT_EQ(unknown, (Credentials{ stranger, 4294967294, {} }));
	scratch.lookup_error = EIO;
	EXPECT_EQ(groups(fresh, alice), 2);
	EXPECT_EQ(groups(fresh, project), -EIO);
}

TEST(Users, outlast_a_daemon_whose_module_then_denies_them)
{
	Scratch scratch;
	p9rdmad::Users users(scratch, true, {});
	const auto groups = [&] {
		Credentials user;

		return users.credentials(alice, {}, user) ? 0 :
							    user.groups.size();
	};

	scratch.outages = 1; /* one that was never running hides no change */
	scratch.accounts[alice] = { alice, 100, { 100 } };
	EXPECT_EQ(groups(), 1);
	scratch.accounts[alice].groups.push_back(project);
	EXPECT_EQ(groups(), 2);
	scratch.outages = 3;
	scratch.accounts[alice].groups.pop_back();
	EXPECT_EQ(groups(), 2);
	scratch.accounts.clear();
	EXPECT_EQ(groups(), 2);
	scratch.outages = 1;
	EXPECT_EQ(groups(), 0);
}

TEST(Users, of_a_server_that_cannot_switch_are_its_own_and_whoever_mounts)
{
	Scratch scratch;
	const auto attaches = [&](const Message &request) {
		return Client(scratch, nullptr).fails(request);
	};

	scratch.server.only_uid = alice;
	EXPECT_EQ(attaches(attach(1, alice, "")), 0);
	EXPECT_EQ(attaches(attach(1, 0, "")), 0);
	EXPECT_EQ(attaches(attach(1, ~0U, "")), 0);
	EXPECT_EQ(attaches(attach(1, stranger, "")), EACCES);
}
