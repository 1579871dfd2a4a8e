// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What each entry of the file system sends, and what it makes of a good reply. */
#include "fs_fixture.hpp"

namespace
{

using FsCalls = FsFixture;

Message &add_handle(Message &message, u64 inode)
{
	return inode ? message.add(20, 2).append(FsServer::handle_of(inode)) :
		       message.add(0, 2);
}

Message &add_user(Message &message)
{
	return message.add(5).add(6).add(0, 1).add(1, 2).add(7);
}

/* With no @inode, it is about the fid. */
Message about(int type, u32 fid, u64 inode)
{
	Message message = Message(type, 0).add(fid);

	return add_user(add_handle(message, inode));
}

/* The last request, without its tag or Sequence. */
Message last(const FsServer &server)
{
	Message request = server.seen.back();

	request.resize(request.get(0, 4));
	return request.set(5, 2, 0);
}

} // namespace

TEST(FsMounting, agrees_an_msize_attaches_and_looks_up_the_root)
{
	Unmounted it;

	it.mount.options.msize = 65536;
	EXPECT_EQ(it.fs.attach("/srv"), 65536);
	ASSERT_EQ(it.server.seen.size(), 3);
	EXPECT_EQ(it.server.seen[0], version(65536));
	it.server.seen.pop_back();
	EXPECT_EQ(last(it.server), attach(0, 0, "/srv"));
	EXPECT_EQ(it.fs.root.status.mode, S_IFDIR | 0755);
}

TEST(FsMounting, needs_a_server_that_resumes)
{
	Unmounted it;

	it.mount.on_connect = nullptr;
	EXPECT_EQ(it.fs.attach(), -EPROTONOSUPPORT);
	EXPECT_TRUE(it.server.seen.empty());
}

TEST(FsMounting, works_though_it_is_never_to_reconnect)
{
	Unmounted it;

	it.mount.reconnect_timeout_ms = 0;
	ASSERT_GT(it.fs.attach(), 0);
	it.server.cut();
	EXPECT_EQ(it.fs.look_up(it.fs.root, ".", it.fs.root), -EIO);
}

TEST(FsMounting, fails_as_the_server_answers)
{
	const auto refusal = [](int code) {
		return Message(Rlerror, 0).add(code);
	};
	const struct {
		int type;
		Message reply;
		int error;
	} cases[] = {
		{ Tversion, refusal(EINVAL), EINVAL },
		{ Tversion, version(4095, Tversion + 1), EPROTO },
		{ Tversion, version(65537, Tversion + 1), EPROTO },
		{ Tversion, Message(Tversion + 1, 0).add(8192).text("9P2000.u"),
		  EPROTO },
		{ Tversion, Message(Tversion + 1, 0).add(8192).text("unknown"),
		  EPROTO },
		{ Tattach, refusal(EACCES), EACCES },
		{ Tlookup, refusal(EOPNOTSUPP), EPROTONOSUPPORT },
		{ Tlookup, refusal(ESTALE), ESTALE },
	};

	for (const auto &c : cases) {
		Unmounted it;

		it.mount.options.msize = 65536;
		it.server.edit = [&](const Message &request, Message &reply) {
			if (request.type() == c.type)
				reply = Message(c.reply).set(5, 2,
							     request.tag());
		};
		EXPECT_EQ(it.fs.attach(), -c.error) << &c - cases;
	}
}

TEST_F(FsCalls, a_lookup_gives_every_field)
{
	server.file.resize(3);
	ASSERT_EQ(fs.look_up(fs.root, "name", entry), 0);
	EXPECT_EQ(last(server), about(Tlookup, 0, 1).text("name"));

	const p9rdma_status &it = entry.status;
	std::vector<u64> fields = { it.version, it.size,  it.blocks, it.uid,
				    it.gid,	it.links, it.major,  it.minor };

	for (const auto &time : { it.atime, it.mtime, it.ctime, it.btime })
		fields.insert(fields.end(),
			      { u64(time.seconds), time.nanoseconds });
	for (size_t i = 0; i < fields.size(); i++)
		EXPECT_EQ(fields[i], i + 2);
	EXPECT_EQ(it.inode, 77);
	EXPECT_EQ(it.mode, S_IFREG | 0644);
	EXPECT_TRUE(it.has_btime);
	EXPECT_EQ(Data(entry.handle.bytes,
		       entry.handle.bytes + entry.handle.length),
		  FsServer::handle_of(77));
}

TEST_F(FsCalls, a_user_s_groups_go_unless_there_are_too_many)
{
	const std::string longest(P9RDMA_MAX_NAME, 'n');
	const std::string target(P9RDMA_MAX_TARGET, 't');
	const p9rdma_new_file link = { text_of(target), S_IFLNK, 0, 0, 0 };

	for (const u32 count : { 0, 768, 769 }) {
		fs.user.groups.assign(count, 9);
		ASSERT_EQ(fs.ask(p9rdma_fs_make, fs.root, text_of(longest),
				 &link, &entry),
			  0);
		EXPECT_EQ(last(server).at(41), count > 768);
		EXPECT_EQ(last(server).get(42, 2), count > 768 ? 0 : count);
	}
}

TEST_F(FsCalls, names_are_made_linked_moved_and_removed)
{
	const p9rdma_new_file node = { text_of("t"), S_IFCHR | 0666, 022, 3,
				       4 };
	const p9rdma_link from = { &fs.root.handle, text_of("a"),
				   &file.entry.handle };
	const p9rdma_link to = { &entry.handle, text_of("b"), nullptr };

	EXPECT_EQ(fs.ask(p9rdma_fs_make, fs.root, from.name, &node, &entry), 0);
	EXPECT_EQ(last(server), about(Tmknodat, 0, 1)
					.text("a")
					.add(node.mode)
					.add(022)
					.add(3)
					.add(4)
					.text("t"));
	EXPECT_EQ(fs.ask(p9rdma_fs_link, file.entry, &from, &status), 0);
	EXPECT_EQ(last(server), add_handle(about(Tlinkat, 0, 1).text("a"), 77));
	EXPECT_EQ(status.inode, 77);
	EXPECT_EQ(fs.ask(p9rdma_fs_rename, fs.root, &from, &to, 2), 0);
	EXPECT_EQ(last(server),
		  add_handle(about(Trenameat2, 0, 1).text("a"), 78)
			  .text("b")
			  .add(2)
			  .add(77, 8)
			  .add(0, 8));
	for (const bool is_directory : { false, true }) {
		EXPECT_EQ(fs.ask(p9rdma_fs_unlink, entry, &to, is_directory),
			  0);
		EXPECT_EQ(last(server),
			  about(Tunlink, 0, 78)
				  .text("b")
				  .add(is_directory ? AT_REMOVEDIR : 0)
				  .add(0, 8));
	}
}

TEST_F(FsCalls, a_new_file_that_another_has_removed_already_is_not_found)
{
	const p9rdma_new_file directory = { {}, S_IFDIR, 0, 0, 0 };

	change(Tmknodat, [](Message &reply) {
		reply = Message(reply.type(), reply.tag()).append(Data(107));
	});
	EXPECT_EQ(fs.ask(p9rdma_fs_make, fs.root, text_of("d"), &directory,
			 &entry),
		  -ENOENT);
	EXPECT_TRUE(mount.errors.empty());
}

TEST_F(FsCalls, a_link_s_target_is_a_string_of_any_length)
{
	for (const size_t length : { 1, P9RDMA_MAX_TARGET }) {
		const std::string text(length, 't');
		char *target = nullptr;

		change(Treadlinkat, [&](Message &reply) {
			reply = Message(reply.type(), reply.tag()).text(text);
		});
		ASSERT_EQ(fs.ask(p9rdma_fs_readlink, file.entry, &target), 0);
		EXPECT_EQ(last(server), about(Treadlinkat, 0, 77));
		EXPECT_EQ(target, text);
		rdmaxx_free(target);
	}
}

TEST_F(FsCalls, attributes_go_through_the_fid_if_there_is_one)
{
	const p9rdma_changes changes = { 5, { -6, 7 }, { 8, 9 }, 1, 2, 3, 4 };
	Message expected = about(Tsetstat, 1, 0).add(1).add(2).add(3).add(4);

	EXPECT_EQ(fs.ask(p9rdma_fs_getattr, file.entry, &status), 0);
	EXPECT_EQ(last(server), about(Tstatx, 0, 77));
	EXPECT_EQ(fs.ask(p9rdma_fs_getattr, file, &status), 0);
	EXPECT_EQ(last(server), about(Tstatx, 1, 0));
	status = {};
	EXPECT_EQ(fs.ask(p9rdma_fs_setattr, file, &changes, &status), 0);
	for (const s64 field : { 5, -6, 7, 8, 9 })
		expected.add(field, 8);
	EXPECT_EQ(last(server), expected);
	EXPECT_EQ(std::exchange(status, {}).inode, 77);
	EXPECT_EQ(fs.ask(p9rdma_fs_access, fs.root, 5, &status), 0);
	EXPECT_EQ(last(server), about(Taccess, 0, 1).add(5, 1));
	EXPECT_EQ(status.inode, 77);
}

TEST_F(FsCalls, statfs_promises_no_longer_name_than_can_be_sent)
{
	p9rdma_usage it;

	ASSERT_EQ(fs.ask(p9rdma_fs_statfs, fs.root, &it), 0);
	EXPECT_EQ(last(server), about(Tfstatfs, 0, 1));
	EXPECT_EQ((std::vector<u64>{ it.block_size, it.blocks, it.free_blocks,
				     it.available_blocks, it.files,
				     it.free_files, it.id, it.longest_name }),
		  (std::vector<u64>{ 2, 3, 4, 5, 6, 7, 8, 255 }));
}

TEST_F(FsCalls, an_extended_attribute_of_any_size_is_set_and_got)
{
	for (const u32 size : { 0, 10, 4096, 4097, 9000, P9RDMA_MAX_XATTR }) {
		Memory value(pattern(size)), room(P9RDMA_MAX_XATTR);
		const auto get = [&](u32 most) {
			return fs.ask(p9rdma_fs_getxattr, fs.root,
				      text_of("user.x"), &room.cursor, most);
		};

		SCOPED_TRACE(size);
		ASSERT_EQ(fs.ask(p9rdma_fs_setxattr, fs.root, text_of("user.x"),
				 &value.cursor, size, 0),
			  0);
		EXPECT_EQ(server.xattr, pattern(size));
		server.seen.clear();
		EXPECT_EQ(get(P9RDMA_MAX_XATTR), size);
		EXPECT_EQ(server.seen.size(), size > 4096 ? 2 : 1);
		EXPECT_EQ(room.front(size), pattern(size));
		EXPECT_EQ(get(0), size);
		EXPECT_EQ(get(size - 1), size ? -ERANGE : 0);
	}
}

TEST_F(FsCalls, an_extended_attribute_with_no_value_is_removed)
{
	Message expected = transfer(Tsetxattr, 0, 0, 0, 0);

	EXPECT_EQ(fs.ask(p9rdma_fs_setxattr, fs.root, text_of("user.x"),
			 nullptr, 0, 0),
		  0);
	add_user(add_handle(expected, 1)).text("user.x").add(0).add(4);
	EXPECT_EQ(last(server), expected);
}

TEST_F(FsCalls, an_extended_attribute_that_keeps_growing_is_given_up)
{
	Memory room(P9RDMA_MAX_XATTR);

	server.xattr.resize(5000);
	change(Tgetxattr, [&](Message &) { server.xattr.push_back(0); });
	EXPECT_EQ(fs.ask(p9rdma_fs_getxattr, fs.root, text_of("user.x"),
			 &room.cursor, P9RDMA_MAX_XATTR),
		  -ENOMEM);
	EXPECT_EQ(server.seen.size(), 8);
}

TEST_F(FsCalls, each_open_has_a_fid_of_its_own_until_it_is_closed)
{
	p9rdma_opening opening{};
	Message expected = Message(Topenat, 0).add(0).add(2);

	opening.name = text_of("g");
	opening.expected = &file.entry.handle;
	opening.flags = O_CREAT | O_WRONLY;
	opening.mode = 0640;
	opening.umask = 027;
	ASSERT_EQ(fs.ask(p9rdma_fs_open, fs.root, &opening), 0);
	add_handle(add_user(add_handle(expected, 1)).text("g"), 77);
	EXPECT_EQ(last(server), expected.add(opening.flags).add(0640).add(027));
	EXPECT_TRUE(opening.was_created && opening.has_stable_writes);
	EXPECT_FALSE(file.was_created);
	fs.close(opening);
	mount.idle();
	EXPECT_EQ(server.fids, (std::set<u32>{ 0, 1 }));
}

TEST_F(FsCalls, what_is_not_opened_is_not_clunked)
{
	p9rdma_opening opening;

	change(Topenat, [](Message &reply) {
		reply.set(FsServer::mode_at, 4, S_IFIFO)
			.set(FsServer::open_flags_at, 1, 0);
	});
	EXPECT_EQ(fs.open(fs.root, "p", O_RDWR, opening), 0);
	EXPECT_FALSE(opening.file || opening.has_stable_writes);
	fail_with(Topenat, ENOENT);
	EXPECT_EQ(fs.open(fs.root, "q", O_RDWR, opening), -ENOENT);
	mount.idle();
	EXPECT_EQ(server.seen.size(), 2);
}

TEST_F(FsCalls, an_open_file_is_synced_allocated_searched_and_copied)
{
	p9rdma_opening source;
	Message allocation = Message(Tfallocate, 0).add(1);
	Message copying = Message(Tcopy, 0).add(1).add(2);
	u64 offset = 40;

	EXPECT_EQ(fs.ask(p9rdma_fs_fsync, file, true), 0);
	EXPECT_EQ(last(server), Message(Tfsync, 0).add(1).add(1));
	EXPECT_EQ(fs.ask(p9rdma_fs_fallocate, file, 3, 4, 5), 0);
	EXPECT_EQ(last(server),
		  add_user(allocation).add(3).add(4, 8).add(5, 8));
	EXPECT_EQ(fs.ask(p9rdma_fs_seek, file, true, &offset), 0);
	EXPECT_EQ(last(server), Message(Tlseek, 0).add(1).add(40, 8).add(1, 1));
	EXPECT_EQ(offset, 41);
	ASSERT_EQ(fs.open(fs.root, "g", O_RDONLY, source), 0);
	add_user(copying).add(7, 8).add(8, 8).add(9, 8);
	for (const bool clones : { false, true }) {
		p9rdma_copy copy = { source.file, 7, 8, 9, clones };

		EXPECT_EQ(fs.ask(p9rdma_fs_copy, file, &copy), 0);
		EXPECT_EQ(last(server), Message(copying).add(clones, 1));
		EXPECT_EQ(copy.length, clones ? 9 : 1);
	}
	fs.close(source);
}

TEST_F(FsCalls, a_listing_is_taken_apart)
{
	Message entries(0, 0);
	Memory room(P9RDMA_MAX_DATA + 1);

	for (const char *name : { "1", "22" }) {
		entries.add(0, 5).add(name[0], 8).add(name[0] + 1, 8);
		entries.add(8, 1).text(name);
	}
	server.entries = entries.from(7);
	ASSERT_EQ(fs.ask(p9rdma_fs_readdir, file, 5, &room.cursor,
			 P9RDMA_MAX_DATA + 1),
		  server.entries.size());
	EXPECT_EQ(last(server).get(11, 8), 5);
	EXPECT_EQ(last(server).count(), P9RDMA_MAX_DATA);

	const Data bytes = room.front(server.entries.size());
	p9rdma_text rest = { bytes.data(), u32(bytes.size()) };

	for (const std::string name : { "1", "22" }) {
		p9rdma_dirent it;

		ASSERT_EQ(p9rdma_fs_next_dirent(&rest, &it), 0);
		EXPECT_EQ(std::string(it.name.bytes,
				      it.name.bytes + it.name.length),
			  name);
		EXPECT_EQ(std::tuple(it.inode, it.next, it.type),
			  std::tuple(name[0], name[0] + 1, 8));
	}
	EXPECT_EQ(rest.length, 0);
}

TEST_F(FsCalls, syncfs_asks_only_after_a_change_to_an_async_export)
{
	const p9rdma_link link = { &fs.root.handle, text_of("a"), nullptr };
	const auto syncs = [&] {
		EXPECT_EQ(fs.ask(p9rdma_fs_syncfs, fs.root), 0);
		return server.all(Tsyncfs).size();
	};

	EXPECT_EQ(fs.ask(p9rdma_fs_unlink, fs.root, &link, false), 0);
	EXPECT_EQ(syncs(), 0);
	server.is_async = true;
	EXPECT_EQ(fs.look_up(fs.root, "f", entry), 0);
	EXPECT_EQ(syncs(), 1);
	EXPECT_EQ(syncs(), 1);
	EXPECT_EQ(fs.ask(p9rdma_fs_unlink, fs.root, &link, false), 0);
	fail_with(Tsyncfs, ENOSPC);
	EXPECT_EQ(fs.ask(p9rdma_fs_syncfs, fs.root), -ENOSPC);
	fail_with(0, 0);
	EXPECT_EQ(syncs(), 3);
}
