// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What a user may do with a file that they could not have walked to. */
#include <gtest/gtest.h>

#include "scratch.hpp"

namespace
{

constexpr u32 owner = 1001, heir = 1002;

/* Fid 1 is the owner's for closed/held. The heir has attached fid 10. */
struct Inheriting : testing::Test {
	void SetUp() override
	{
		mkdir((scratch / "closed").c_str(), 0700);
		if (geteuid() || chown((scratch / "closed").c_str(), owner, 0))
			GTEST_SKIP() << "only root can be several users";
		scratch.write("closed/held", "");
		scratch.write("closed/other", "");
		client = std::make_unique<Client>(scratch, owner);
		client->open({ "closed", "held" });
	}

	/* As fid 11, from the top. */
	bool reaches(const std::string &name, u32 uid = heir)
	{
		client->ask(clunk(10));
		client->ask(clunk(11));
		EXPECT_EQ(client->fails(attach(1, uid, "").set(7, 4, 10)), 0);
		client->ask(walk(1, 10, 11, { "closed", name }));
		return !client->fails(getattr(11));
	}

	u32 open_it()
	{
		return client->fails(Message(Tlopen, 1).add(11).add(O_RDONLY));
	}

	Scratch scratch{ true };
	std::unique_ptr<Client> client;
};

} // namespace

TEST_F(Inheriting, only_a_file_that_the_mount_has_is_reached)
{
	EXPECT_FALSE(reaches("other"));
	EXPECT_FALSE(reaches("none"));
	ASSERT_TRUE(reaches("held"));
	EXPECT_EQ(open_it(), 0);
	client->ask(clunk(1));
	EXPECT_FALSE(reaches("held"));
}

TEST_F(Inheriting, whoever_may_have_come_by_name_gets_only_the_attributes)
{
	ASSERT_TRUE(reaches("held", 0)) << "root, who is squashed";
	EXPECT_EQ(open_it(), EACCES);
	chmod((scratch / "closed").c_str(), 0750);
	ASSERT_TRUE(reaches("held"));
	EXPECT_EQ(open_it(), EACCES);
	EXPECT_EQ(client->fails(setattr(11, 8, 0)), EACCES);
	EXPECT_EQ(client->fails(Message(Tlink, 1).add(10).add(11).text("mine")),
		  EACCES);
}
