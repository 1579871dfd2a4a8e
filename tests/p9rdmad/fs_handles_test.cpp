// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* That a handle leads to its own file, for as long as it should and no longer. */
#include <gtest/gtest.h>
#include <sched.h>
#include <sys/mount.h>

#include <thread>

#include "fs_client.hpp"

namespace
{

using namespace std::chrono_literals;
using Handle = FsClient::Handle;
using p9rdmad::Nodes;

struct FsHandles : testing::Test {
	void SetUp() override
	{
		server.server.only_uid.reset();
		if (geteuid())
			GTEST_SKIP() << "only root opens files by handle";
		server.write("file", "data");
		mkdir((server / "directory").c_str(), 0777);
	}

	void review_after(Nodes::Clock::duration time)
	{
		server.server.trees.review(Nodes::Clock::now() + time);
	}

	int held(const std::string &name)
	{
		return descriptors_of(server / name);
	}

	FsServer server;
	FsClient one{ server }, two{ server };
};

/* Each tmpfs gives its files the same numbers. */
void tell_apart_mounts(FsServer &server)
{
	for (const std::string name : { "a", "b" }) {
		mkdir((server / name).c_str(), 0777);
		ASSERT_EQ(mount("", (server / name).c_str(), "tmpfs", 0, ""),
			  0);
		server.write(name + "/f", name == "a" ? "1" : "22");
	}
	ASSERT_EQ(server.status("a/f").st_ino, server.status("b/f").st_ino);
	server.set_exports("@/export *(rw,crossmnt)");

	FsClient client(server);
	const Handle a = client.find("f", client.find("a")),
		     b = client.find("f", client.find("b"));
	constexpr size_t start = sizeof(p9rdma::HandleStart), digest = 12;

	EXPECT_NE(a.substr(start, digest), b.substr(start, digest));
	server.restart(false);
	ASSERT_EQ(client.restore(0, client.attach_handle, false), 0);
	EXPECT_EQ(client.status(b).status.size, 2);
	EXPECT_EQ(client.status(a).status.size, 1);
	EXPECT_EQ(client.find("f", client.find("a")), a);
}

struct NodeCache : testing::Test {
	Nodes::Held node(const std::string &name)
	{
		scratch.write(name, "");
		return std::make_shared<p9rdmad::Node>(p9rdmad::Node{
			p9rdmad::Fd(open((scratch / name).c_str(), O_PATH)),
			S_IFREG, 0, 0, name });
	}

	int find(const std::string &name, Nodes::Clock::duration time = {})
	{
		Nodes::Held found;

		return nodes.find(name, { this, start + time }, found);
	}

	Scratch scratch;
	p9rdmad::NodeBudget budget{ 4 };
	Nodes nodes{ budget };
	const Nodes::Clock::time_point start = Nodes::Clock::now();
};

} // namespace

TEST_F(FsHandles, are_the_same_by_any_name_for_any_user_and_after_a_crash)
{
	const Handle file = one.find("file");

	EXPECT_LE(file.size(), p9rdma::max_handle_size);
	ASSERT_EQ(link((server / "file").c_str(),
		       (server / "directory/other").c_str()),
		  0);
	one.become(7, 7);
	EXPECT_EQ(one.find("other", one.find("directory")), file);
	server.restart(false);
	EXPECT_EQ(one.status(file).error, FsClient::missing);
	ASSERT_EQ(one.restore(0, one.attach_handle, false), 0);
	EXPECT_EQ(one.status(file).status.size, 4);
	EXPECT_EQ(one.open("file").handle, file);
}

TEST_F(FsHandles, must_be_ones_that_the_export_gave_for_a_file)
{
	const auto file = one.open("file");

	EXPECT_EQ(two.status(file.handle).status.size, 4);
	EXPECT_EQ(two.restore(9, file.fid_handle, true), ESTALE);
	EXPECT_EQ(one.restore(9, file.handle, false), ESTALE);
	EXPECT_EQ(one.status(file.fid_handle).error, ESTALE);
	for (size_t at = 0; at < file.handle.size(); at++) {
		Handle other = file.handle;

		other[at] ^= 1;
		EXPECT_EQ(one.status(other).error, ESTALE);
		EXPECT_EQ(one.link(file.handle.substr(at) + '.', "new"),
			  ESTALE);
	}
}

TEST_F(FsHandles, of_idle_files_are_let_go_and_found_again)
{
	const Handle file = one.find("file"), directory = one.find("directory");

	server.handle_error = EIO;
	review_after(9s);
	EXPECT_EQ(one.status(file).error, 0);
	review_after(11s);
	EXPECT_EQ(held("file"), 0);
	EXPECT_EQ(one.status(directory).error, 0);
	EXPECT_EQ(one.status(file).error, EIO);
	server.handle_error = EPERM;
	EXPECT_EQ(one.status(file).status.size, 4);
	review_after(1h);
	EXPECT_EQ(held("file"), 1) << "it would take another search";
	unlink((server / "file").c_str());
	rmdir((server / "directory").c_str());
	review_after(2h);
	EXPECT_EQ(held("file") + held("directory"), 0);
	EXPECT_EQ(one.status(file).error, ESTALE);
}

TEST_F(FsHandles, free_a_file_with_its_last_name)
{
	const Handle file = one.find("file");

	ASSERT_EQ(one.link(file, "second"), 0);
	ASSERT_EQ(one.link(file, "third"), 0);
	ASSERT_EQ(one.unlink("second") + one.rename("file", "file"), 0);
	ASSERT_EQ(one.unlink("third") + one.rename("file", "file"), 0);
	EXPECT_EQ(held("file"), 1);
	server.write("new", "");
	ASSERT_EQ(one.rename("new", "file"), 0);
	EXPECT_EQ(held("file"), 0);
	EXPECT_EQ(one.status(file).error, ESTALE);
	one.find("directory");
	ASSERT_EQ(one.unlink("directory", AT_REMOVEDIR), 0);
	EXPECT_EQ(held("directory"), 0);
}

TEST_F(FsHandles, keep_a_removed_file_a_moment_for_another_mount)
{
	const Handle file = two.find("file");

	one.find("file");
	ASSERT_EQ(one.unlink("file"), 0);
	review_after(1s);
	EXPECT_EQ(two.status(file).status.size, 4);
	review_after(3s);
	EXPECT_EQ(held("file"), 0);
	EXPECT_EQ(two.status(file).error, ESTALE);
}

TEST_F(FsHandles, lead_to_an_open_file_that_has_no_name_even_after_a_restart)
{
	const p9::Attributes mode = { .valid = p9::Attributes::has_mode };
	const auto file = one.open("", O_RDWR | p9rdma::open_temporary),
		   named = one.open("file");
	const Handle theirs = two.find("file");

	ASSERT_EQ(one.unlink("file"), 0);
	server.restart(true);
	review_after(1h);
	EXPECT_EQ(one.set(file.handle, mode), 0);
	EXPECT_EQ(two.status(theirs).status.size, 4);
	ASSERT_EQ(one.close(file.fid) + one.close(named.fid), 0);
	EXPECT_EQ(held("file") + held("#"), 0);
	EXPECT_EQ(one.set(file.handle, mode), ESTALE);
}

TEST_F(FsHandles, lead_to_a_file_that_was_removed_after_its_fid_was_restored)
{
	const auto file = one.open("file");

	server.restart(false);
	ASSERT_EQ(one.restore(0, one.attach_handle, false), 0);
	ASSERT_EQ(one.restore(file.fid, file.fid_handle), 0);
	unlink((server / "file").c_str());
	review_after(1h);
	EXPECT_EQ(one.status(file.handle).status.size, 4);
}

TEST_F(FsHandles, hold_a_bounded_number_of_files_and_leave_fids_alone)
{
	const Handle first = one.find("file");

	for (int number = 0; number < 300; number++)
		ASSERT_EQ(one.make("n" + std::to_string(number), 0666).error,
			  0);
	EXPECT_EQ(held("n"), 256);
	EXPECT_EQ(one.open("", O_RDWR, first).error, 0);
}

TEST(FsHandlesOfAMount, go_with_the_last_mount)
{
	FsServer server;

	mkdir((server / "d").c_str(), 0777);
	FsClient(server).find("d");
	EXPECT_EQ(descriptors_of(server.top), 0);
}

TEST(FsHandlesOfAMount, tell_apart_the_file_systems_of_crossmnt)
{
	FsServer server;
	bool can_mount = false;

	std::thread([&] {
		can_mount = !unshare(CLONE_NEWNS) &&
			    !mount("", "/", "", MS_REC | MS_PRIVATE, "");
		if (can_mount)
			tell_apart_mounts(server);
	}).join();
	if (!can_mount)
		GTEST_SKIP() << "it may not have mounts of its own";
}

TEST(FsHandlesOfAMount, that_release_0_1_0_gave_with_no_digest_still_match)
{
	Scratch scratch;
	p9rdmad::NodeBudget budget{ 1 };
	const p9rdmad::Rule rule = { "/proc/sys/fs",
				     p9rdmad::Network("::"),
				     {} };
	p9rdmad::OpenedExport opened;
	struct statx status;
	p9rdmad::Fd found;

	ASSERT_EQ(scratch.open_export(rule, opened), 0);

	p9rdmad::Tree tree(std::move(opened), rule, budget);

	p9rdmad::get_status(tree.root(), "", status);

	const std::string identity = tree.identify(tree.root(), status);

	EXPECT_FALSE(tree.can_find(identity));
	EXPECT_EQ(tree.find(identity.substr(0, 12), scratch, found), 0);
	EXPECT_EQ(tree.search(identity, found), ESTALE)
		<< "it has no birth time";
}

TEST_F(NodeCache, gives_up_passing_nodes_first_and_open_ones_never)
{
	const Nodes::Pin pin(nodes, node("open"), false, { this, start });

	nodes.add(node("lasting"), true, { this, start });
	for (const char *name : { "a", "b", "c" })
		nodes.add(node(name), false, { this, start });
	EXPECT_EQ(find("a"), 0);
	nodes.add(node("d"), false, { this, start });
	EXPECT_EQ(find("b"), ENOENT);
	for (const char *name : { "open", "lasting", "a", "c", "d" })
		EXPECT_EQ(find(name), 0) << name;
	EXPECT_EQ(budget.held, 4);
}

TEST_F(NodeCache, leaves_room_for_other_exports)
{
	for (const char *name : { "a", "b", "c", "d" })
		nodes.add(node(name), true, { this, start });
	nodes.review(start, 2);
	EXPECT_EQ(find("a"), ENOENT);
	{
		Nodes others(budget);

		others.add(node("e"), true, { this, start });
		EXPECT_EQ(budget.held, 4);
		others.review(start, 2);
		nodes.review(start, 2);
		EXPECT_EQ(find("b"), ENOENT);
	}
	EXPECT_EQ(budget.held, 2);
}

TEST_F(NodeCache, notices_a_removal_however_often_the_file_is_used)
{
	nodes.add(node("a"), false, { this, start });
	EXPECT_EQ(find("a", 3s), 0);
	unlink((scratch / "a").c_str());
	EXPECT_EQ(find("a", 4s), 0);
	EXPECT_EQ(find("a", 5s), ESTALE);
	EXPECT_EQ(find("a", 5s), ENOENT);
}
