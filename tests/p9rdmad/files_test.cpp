// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Requests of one user, against real files. */
#include <gtest/gtest.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#include <set>

#include "scratch.hpp"

namespace
{

/* Where Rgetattr has them. */
constexpr size_t version_at = 16, path_at = 20, links_at = 40, size_at = 56,
		 mtime_at = 96;
constexpr u32 set_size = 8, set_mtime = 0x120;

struct Files : testing::Test {
	void move(const std::string &from, const std::string &to) const
	{
		ASSERT_EQ(rename((scratch / from).c_str(),
				 (scratch / to).c_str()),
			  0);
	}

	Scratch scratch;
	Client client{ scratch };
};

Message unlink_at(u32 fid, const std::string &name, u32 flags = 0)
{
	return Message(Tunlinkat, 1).add(fid).text(name).add(flags);
}

} // namespace

TEST_F(Files, a_fid_stays_with_its_file_when_another_takes_the_name)
{
	scratch.write("log", "old");

	const u32 opened = client.open({ "log" }),
		  found = client.find({ "log" });

	move("log", "log.1");
	scratch.write("log", "new");
	EXPECT_EQ(client.fails(setattr(opened, set_size, 2)), 0);
	EXPECT_EQ(client.fails(setattr(found, set_size, 1)), 0);
	EXPECT_EQ(scratch.read("log.1"), "o");
	EXPECT_EQ(client.fails(Message(Trename, 1).add(found).add(0).text("2")),
		  0);
	EXPECT_EQ(scratch.read("2"), "o");
	EXPECT_EQ(client.fails(Message(Tremove, 1).add(found)), 0);
	scratch.write("2 (deleted)", "other");
	EXPECT_EQ(client.fails(Message(Tremove, 1).add(opened)), ENOENT);
	EXPECT_EQ(client.fails(clunk(opened)), EBADF);
	EXPECT_EQ(scratch.read("log") + scratch.read("2 (deleted)"),
		  "newother");
}

TEST_F(Files, a_fid_stays_with_its_directory)
{
	for (const char *name : { "run", "run/out" })
		mkdir((scratch / name).c_str(), 0777);
	scratch.write("run/out/result", "old");

	const u32 fid = client.find({ "run", "out" });

	move("run", "run.old");
	for (const char *name : { "run", "run/out" })
		mkdir((scratch / name).c_str(), 0777);
	scratch.write("run/out/result", "new");
	EXPECT_EQ(client.fails(unlink_at(fid, "result")), 0);
	EXPECT_EQ(scratch.read("run/out/result"), "new");
	EXPECT_EQ(scratch.read("run.old/out/result"), "");
}

TEST_F(Files, an_unlinked_file_lives_on_and_keeps_nanoseconds)
{
	ASSERT_EQ(client.create("f", 0, 0444, O_RDWR | 040000 /* direct */), 0);

	const u32 fid = client.last_fid;

	EXPECT_EQ(client.fails(unlink_at(0, "f")), 0);
	EXPECT_EQ(client.write(fid, "abc", 1), 0);
	EXPECT_EQ(client.fails(setattr(fid, set_mtime, 5, 123456789)), 0);
	EXPECT_EQ(client.fails(setattr(fid, set_mtime, 5, UTIME_NOW)), EINVAL);
	EXPECT_EQ(client.fails(Message(Tfsync, 1).add(fid).add(1)), 0);

	const Message reply = client.ask(getattr(fid));

	EXPECT_EQ(reply.get(links_at, 8), 0);
	EXPECT_EQ(reply.get(size_at, 8), 4);
	EXPECT_EQ(reply.get(mtime_at, 8), 5);
	EXPECT_EQ(reply.get(mtime_at + 8, 8), 123456789);
}

TEST_F(Files, a_name_that_another_has_removed_takes_no_writes)
{
	scratch.write("f", "old");

	const u32 reader = client.find({ "f" }), writer = client.find({ "f" });
	const Message open = Message(Tlopen, 1).add(writer).add(O_WRONLY);

	unlink((scratch / "f").c_str());
	EXPECT_EQ(client.fails(open), ESTALE);
	EXPECT_EQ(client.fails(Message(Tlopen, 1).add(reader).add(O_RDONLY)),
		  0);
	EXPECT_EQ(client.fails(open), 0) << "as through /proc/self/fd";
}

TEST_F(Files, nothing_leads_out_of_the_export_or_opens_a_special_file)
{
	scratch.write("../secret", "secret", 0600);
	symlink("../secret", (scratch / "link").c_str());
	symlink("..", (scratch / "up").c_str());
	mkfifo((scratch / "fifo").c_str(), 0666);

	const u32 link = client.find({ "link" });

	EXPECT_EQ(client.fails(Message(Tlopen, 1).add(link).add(0)), ELOOP);
	EXPECT_EQ(client.fails(setattr(link, 1, 0777)), EOPNOTSUPP);
	EXPECT_EQ(client.fails(setattr(link, set_size, 0)), EINVAL);
	EXPECT_EQ(client.fails(setattr(link, set_mtime, 5)), 0);
	EXPECT_EQ(client.set_xattr({ "link" }, "user.a", "b"), EPERM);
	EXPECT_EQ(client.fails(Message(Tlink, 1).add(0).add(link).text("2")),
		  0);
	EXPECT_TRUE(S_ISLNK(scratch.status("2").st_mode));
	EXPECT_EQ(client.create("link", 0, 0, O_RDWR | O_TRUNC), ELOOP);
	EXPECT_EQ(client.create("fifo", 0, 0, O_RDONLY), ENXIO);
	EXPECT_EQ(client.create("x", 0, 0, O_RDWR, { "up" }), ENOTDIR);
	EXPECT_EQ(client.ask(walk(1, 0, 99, { "up", "secret" })).get(7, 2), 1);
	EXPECT_EQ(client.fails(clunk(99)), EBADF);
	EXPECT_EQ(Client(scratch, nullptr).fails(attach(1, 0, scratch / "up")),
		  EACCES);
	EXPECT_EQ(scratch.read("../secret"), "secret");
	EXPECT_EQ(scratch.status("../secret").st_mode, S_IFREG | 0600);
	EXPECT_NE(scratch.status("../secret").st_mtime, 5);
}

TEST_F(Files, a_create_opens_what_another_client_has_just_made)
{
	scratch.write("f", "theirs");
	EXPECT_EQ(client.create("f", 0, 0, O_RDWR | O_EXCL), EEXIST);
	EXPECT_EQ(client.create("f"), 0);
	EXPECT_EQ(client.write(client.last_fid, "T"), 0);
	EXPECT_EQ(scratch.read("f"), "Theirs");
}

TEST_F(Files, a_version_is_never_0_and_changes_with_the_file)
{
	scratch.write("f", "a");

	const u32 fid = client.open({ "f" });
	const Message before = client.ask(getattr(fid));

	EXPECT_NE(before.get(version_at, 4), 0);
	EXPECT_EQ(before.get(path_at, 8), scratch.status("f").st_ino);
	EXPECT_EQ(client.ask(getattr(fid)), before);
	client.write(fid, "bc");
	EXPECT_NE(client.ask(getattr(fid)).get(version_at, 4),
		  before.get(version_at, 4));
}

TEST_F(Files, qid_paths_differ_across_devices_and_all_64_bits)
{
	p9rdmad::NodeBudget budget{ 0 };
	p9rdmad::Tree tree(
		{ {}, p9rdmad::Fd(open("/", O_PATH)), {} },
		{ "/", p9rdmad::Network("::"), { .crossmnt = true } }, budget);
	std::set<u64> paths;
	struct stat root;
	u64 path, again;

	stat("/", &root);
	for (dev_t device = root.st_dev; device < root.st_dev + 3000;
	     device++) {
		for (const u64 inode : { 256ULL, 256 | 1ULL << 48, ~0ULL }) {
			ASSERT_EQ(tree.qid_path(tree.root(), device, inode,
						path),
				  0);
			ASSERT_EQ(tree.qid_path(tree.root(), device, inode,
						again),
				  0);
			ASSERT_TRUE(paths.insert(path).second && path == again);
		}
	}
}

TEST_F(Files, an_append_goes_to_the_end)
{
	scratch.write("f", "abc");

	const u32 appender = client.find({ "f" });
	const Message opened = client.ask(
		Message(Tlopen, 1).add(appender).add(O_RDWR | O_APPEND));

	EXPECT_EQ(opened.get(8, 4), 0) << "so that the client caches nothing";
	client.write(appender, "d");

	const u32 plain = client.open({ "f" });

	client.write(appender, "A");
	client.write(client.open({ "f" }, O_WRONLY | O_APPEND), "e");
	client.ask(clunk(plain));
	client.write(appender, "f");
	EXPECT_EQ(scratch.read("f"), "abcdAef");
}

TEST_F(Files, a_directory_is_listed_whole_in_any_size_of_reply_as_it_empties)
{
	for (const u32 count : { 400, 1000, 8000 }) {
		std::set<std::string> names = { ".", ".." };
		const u32 fid = client.open({}, O_RDONLY);
		Message reply;

		for (int i = 0; i < 300; i++)
			scratch.write(*names.insert(std::to_string(i) +
						    std::string(i % 250, 'x'))
					       .first,
				      "");
		for (u64 offset = 0; (reply = client.ask(transfer(
					      Treaddir, 1, fid, offset, count)))
					     .word();) {
			ASSERT_EQ(reply.type(), Treaddir + 1);
			for (size_t at = 11; at < reply.size();
			     at += 24 + reply.get(at + 22, 2)) {
				const std::string name(reinterpret_cast<char *>(
							       &reply[at + 24]),
						       reply.get(at + 22, 2));

				ASSERT_EQ(names.erase(name), 1) << name;
				offset = reply.get(at + 13, 8);
				unlink((scratch / name).c_str());
			}
		}
		EXPECT_TRUE(names.empty());
	}
}

TEST_F(Files, an_xattr_may_be_empty_and_is_stored_only_whole)
{
	const std::string path = scratch / "f";

	scratch.write("f", "");
	if (setxattr(path.c_str(), "user.big", "value", 5, 0))
		GTEST_SKIP() << "tmpfs has no user xattrs before Linux 6.6";
	EXPECT_EQ(client.set_xattr({ "f" }, "user.empty", ""), 0);
	EXPECT_EQ(getxattr(path.c_str(), "user.empty", nullptr, 0), 0);
	EXPECT_EQ(client.set_xattr({ "f" }, "user.empty", "x", XATTR_CREATE),
		  EEXIST);
	EXPECT_EQ(client.set_xattr({ "f" }, "user.empty", "", XATTR_REPLACE),
		  0);
	EXPECT_EQ(getxattr(path.c_str(), "user.empty", nullptr, 0), -1);

	const u32 fid = client.find({ "f" });

	client.ask(Message(Txattrwalk, 1).add(fid).add(50).text("user.big"));
	EXPECT_EQ(client.ask(transfer(Tread, 1, 50, 3, 9)).from(11),
		  (Data{ 'u', 'e' }));
	client.ask(Message(Txattrcreate, 1)
			   .add(fid)
			   .text("user.big")
			   .add(9, 8)
			   .add(0));
	EXPECT_EQ(client.write(fid, "part"), 0);
	EXPECT_EQ(client.fails(clunk(fid)), EINVAL);
	EXPECT_EQ(getxattr(path.c_str(), "user.big", nullptr, 0), 5);
}

TEST_F(Files, an_xattr_is_bounded_and_is_written_in_order)
{
	const auto create = [&](const std::string &name, u64 size) {
		return client.fails(Message(Txattrcreate, 1)
					    .add(client.find({}))
					    .text(name)
					    .add(size, 8)
					    .add(0));
	};

	EXPECT_EQ(create("user.a", 65537), E2BIG);
	EXPECT_EQ(create("", 1), ERANGE);
	EXPECT_EQ(create(std::string(256, 'a'), 1), ERANGE);
	ASSERT_EQ(create("user.a", 2), 0);

	const u32 fid = client.last_fid;

	EXPECT_EQ(client.fails(transfer(Tread, 1, fid, 0, 2)), EBADF);
	EXPECT_EQ(client.write(fid, "b", 1), EINVAL);
	EXPECT_EQ(client.write(fid, "abc"), EINVAL);
	EXPECT_EQ(client.write(fid, "ab"), 0);
	scratch.set_exports("@/export *(ro)");
	EXPECT_EQ(client.fails(clunk(fid)), EROFS);
}

TEST_F(Files, a_new_name_has_the_qid_that_a_walk_finds)
{
	const Message requests[] = {
		Message(Tmkdir, 1).add(0).text("new").add(0755).add(0),
		Message(Tsymlink, 1).add(0).text("new").text(".").add(0),
		Message(Tmknod, 1).add(0).text("new").add(S_IFIFO).add(0, 8).add(
			0),
		Message(Tmknod, 1).add(0).text("new").add(0644).add(0, 8).add(
			0),
	};

	for (const char *exports :
	     { "@/export *(rw,sync)", "@/export *(rw,async)" }) {
		scratch.set_exports(exports);
		for (const Message &request : requests) {
			const Message made = client.ask(request);

			EXPECT_EQ(made.from(7),
				  client.ask(walk(1, 0, ++client.last_fid,
						  { "new" }))
					  .from(9))
				<< exports << request.type();
			EXPECT_EQ(client.fails(Message(Tremove, 1)
						       .add(client.last_fid)),
				  0);
		}
	}
}

TEST_F(Files, a_request_needs_its_fids_and_needs_them_open_or_not)
{
	scratch.write("f", "");

	const u32 opened = client.open({ "f" }), found = client.find({ "f" });
	const Message requests[] = {
		transfer(Tread, 1, found, 0, 1),
		transfer(Twrite, 1, found, 0, 0),
		transfer(Treaddir, 1, 0, 0, 100),
		Message(Tfsync, 1).add(found),
		lock(found, 1, 0),
		Message(Tlopen, 1).add(opened).add(0),
		Message(Txattrcreate, 1).add(opened).text("a").add(0, 8).add(0),
		Message(Tlink, 1).add(0).add(99).text("g"),
		Message(Trenameat, 1).add(0).text("f").add(99).text("g"),
	};

	for (const Message &request : requests)
		EXPECT_EQ(client.fails(request), EBADF) << request.type();
}

TEST_F(Files, the_fsid_keeps_both_halves)
{
	struct statvfs usage;

	statvfs(scratch.top.c_str(), &usage);
	EXPECT_EQ(client.ask(Message(Tstatfs, 1).add(0)).get(55, 8),
		  usage.f_fsid);
}

TEST_F(Files, a_mount_that_floods_leaves_another_its_fids)
{
	u32 fid = 1;

	while (!client.fails(walk(1, 0, fid)))
		fid++;
	EXPECT_EQ(fid, 100 + 750);
	EXPECT_EQ(client.fails(walk(1, 0, fid)), EMFILE);
	EXPECT_NE(logged.back().find("its share of fids"), std::string::npos);

	Client other(scratch);

	for (int i = 0; i < 250; i++)
		other.find({});
	client.ask(clunk(1));
	EXPECT_EQ(other.fails(walk(1, 0, 1)), EBADF) << "it is in use";
}
