// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Errors, replies that cannot be so, and shortages, for each of the entries. */
#include "fs_entries.hpp"
#include "fs_fixture.hpp"

namespace
{

struct Lie {
	int type;
	size_t at, width;
	u64 value;
};

struct FsReplies : FsFixture {
	/* Each entry that sends that request must fail, and the mount go on. */
	void expect_impossible(int type,
			       const std::function<void(Message &)> &how)
	{
		long tried = 0;

		change(type, how);
		for (const FsEntry &it : fs_entries) {
			if (it.type != type)
				continue;
			mount.errors.clear();
			EXPECT_EQ(it.call(fs, file), -EIO) << "type " << type;
			EXPECT_EQ(mount.errors, std::vector<std::string>{
							"impossible_reply" });
			tried++;
		}
		mount.idle();
		EXPECT_GT(tried, 0);
		EXPECT_TRUE(mount.log.empty());
		EXPECT_EQ(server.fids, (std::set<u32>{ 0, 1 }));
	}

	void expect_impossible(const Lie &lie)
	{
		SCOPED_TRACE(testing::Message()
			     << lie.value << " at " << lie.at);
		expect_impossible(lie.type, [&](Message &reply) {
			reply.set(lie.at, lie.width, lie.value);
		});
	}
};

} // namespace

TEST_F(FsReplies, that_are_good_succeed)
{
	for (const FsEntry &it : fs_entries) {
		server.seen.clear();
		EXPECT_EQ(it.call(fs, file), 0) << it.type;
		EXPECT_FALSE(server.all(it.type).empty()) << it.type;
	}
	EXPECT_TRUE(mount.errors.empty());
}

TEST_F(FsReplies, pass_on_an_errno_unless_the_kernel_would_act_on_it)
{
	for (const FsEntry &it : fs_entries) {
		for (const int code : { EPERM, 511, ECHILD, 512, 518, 4095 }) {
			fail_with(it.type, code);
			EXPECT_EQ(it.call(fs, file),
				  code == ECHILD || code > 511 ? -EIO : -code)
				<< it.type;
		}
	}
}

TEST_F(FsReplies, have_a_possible_status)
{
	for (const int type : { Tlookup, Topenat, Tmknodat, Tlinkat, Tstatx,
				Tsetstat, Taccess }) {
		for (const u32 mode : { 0644, 0030644, 0170644,
					0200000 | S_IFREG, 0200000 | S_IFLNK })
			expect_impossible({ type, FsServer::mode_at, 4, mode });
		expect_impossible({ type, FsServer::size_at, 8, 1ULL << 63 });
		for (size_t time = 0; time < 4; time++)
			expect_impossible({ type,
					    FsServer::atime_at + 12 * time + 8,
					    4, 1000000000 });
	}
}

TEST_F(FsReplies, have_a_handle_of_a_possible_length)
{
	for (const int type : { Tlookup, Topenat, Tmknodat }) {
		for (const size_t length : { 0, 19, P9RDMA_MAX_HANDLE + 1 })
			expect_impossible(type, [&](Message &reply) {
				const Data rest =
					reply.from(FsServer::open_flags_at);

				reply.resize(FsServer::handle_at);
				reply.text(std::string(length, 'h'))
					.append(rest);
			});
	}
}

TEST_F(FsReplies, have_all_their_fields)
{
	for (const int type :
	     { Tlookup, Tmknodat, Tlinkat, Treadlinkat, Tstatx, Tsetstat,
	       Taccess, Tfstatfs, Tlseek, Tcopy, Tgetlock })
		expect_impossible(type, [](Message &reply) {
			reply.pop_back();
			reply.append({});
		});
}

TEST_F(FsReplies, say_nothing_else_that_cannot_be)
{
	const Lie lies[] = {
		{ Tmknodat, FsServer::mode_at, 4, S_IFDIR },
		{ Topenat, FsServer::mode_at, 4, S_IFCHR },
		{ Treadlinkat, 7, 2, 0 },
		{ Treadlinkat, 10, 1, 0 },
		{ Tgetxattr, 11, 4, P9RDMA_MAX_XATTR + 1 },
		{ Tsetxattr, 7, 4, 9 },
		{ Twrite, 7, 4, 0 },
		{ Tappend, 7, 4, 0 },
		{ Tappend, 11, 8, 1ULL << 63 },
		{ Tappend, 11, 8, 99 },
		{ Tlseek, 7, 8, 9 },
		{ Tlseek, 7, 8, 1ULL << 63 },
		{ Tcopy, 7, 8, 11 },
		{ Tlock, 7, 1, 2 },
		{ Tgetlock, 7, 1, 3 },
		{ Tgetlock, 8, 8, INT64_MAX - 3 },
		{ Tgetlock, 16, 8, ~0ULL },
	};

	for (const Lie &lie : lies)
		expect_impossible(lie);
	expect_impossible(Tgetlock, [](Message &reply) {
		reply.set(8, 8, 1ULL << 63).set(16, 8, 0);
	});
	expect_impossible(Treadlinkat, [](Message &reply) {
		reply = Message(reply.type(), reply.tag())
				.text(std::string(P9RDMA_MAX_TARGET + 1, 't'));
	});
	/* Its caller would take that for a lock in the way, and wait. */
	expect_impossible(Tlock, [](Message &reply) {
		reply = FsServer::error(reply, EAGAIN);
	});
	server.file.clear();
	expect_impossible({ Tpread, 11, 1, 0 });
}

TEST_F(FsReplies, give_only_a_directory_for_a_parent)
{
	p9rdma_entry entry;

	EXPECT_EQ(fs.ask(p9rdma_fs_lookup, fs.root, p9rdma_text{}, &entry),
		  -EIO);
	change(Tlookup, [](Message &reply) {
		reply.set(FsServer::mode_at, 4, S_IFDIR);
	});
	EXPECT_EQ(fs.ask(p9rdma_fs_lookup, fs.root, p9rdma_text{}, &entry), 0);
}

TEST_F(FsReplies, are_not_asked_for_about_a_handle_that_is_too_short)
{
	p9rdma_entry named = fs.root;

	EXPECT_EQ(fs.ask(p9rdma_fs_find, named, &named.status), 0);
	named.handle.length = 0;
	EXPECT_EQ(fs.ask(p9rdma_fs_find, named, &named.status), -ESTALE);
}

TEST_F(FsReplies, give_all_of_an_extended_attribute_or_none)
{
	Memory room(100);

	server.xattr.resize(10);
	change(Tgetxattr, [](Message &reply) { reply.set(11, 4, 11); });
	EXPECT_EQ(fs.ask(p9rdma_fs_getxattr, fs.root, text_of("user.x"),
			 &room.cursor, 100),
		  -EIO);
}

TEST_F(FsReplies, call_a_file_new_only_if_it_could_be)
{
	constexpr u8 both = FsServer::opened | FsServer::created;
	const struct {
		u32 asked, mode;
		u8 flags;
	} cases[] = {
		{ O_RDWR, S_IFREG | S_ISUID, both },
		{ O_CREAT, S_IFDIR, both },
		{ O_CREAT, S_IFREG, FsServer::created },
		{ P9RDMA_OPEN_TEMPORARY, S_IFREG, FsServer::opened },
	};

	for (const auto &c : cases) {
		p9rdma_opening opening;

		change(Topenat, [&](Message &reply) {
			reply.set(FsServer::mode_at, 4, c.mode)
				.set(FsServer::open_flags_at, 1, c.flags);
		});
		EXPECT_EQ(fs.open(fs.root, "f", c.asked, opening), -EIO)
			<< &c - cases;
		EXPECT_FALSE(opening.file);
	}
}

TEST(FsDirectoryEntries, are_whole_and_possible)
{
	const auto entry = [](u64 next, u8 type, const std::string &name) {
		return Message(0, 0)
			.append(Data(13))
			.add(next, 8)
			.add(type, 1)
			.text(name)
			.from(7);
	};
	const Data good = entry(INT64_MAX, 15, "name");
	const Data cases[] = {
		entry(1ULL << 63, 8, "name"),
		entry(1, 16, "name"),
		entry(1, 8, ""),
		entry(1, 8, "a/b"),
		entry(1, 8, { "a\0b", 3 }),
		entry(1, 8, std::string(4096, 'n')),
		{ good.begin(), good.end() - 1 },
		{ 0 },
	};
	const auto next = [](const Data &bytes) {
		p9rdma_text rest = { bytes.data(), u32(bytes.size()) };
		p9rdma_dirent dirent;

		return p9rdma_fs_next_dirent(&rest, &dirent);
	};

	EXPECT_EQ(next(good), 0);
	for (const Data &bytes : cases)
		EXPECT_EQ(next(bytes), -EIO) << &bytes - cases;
}

/* Each is a fault of the framing, after which no reply can be trusted. */
TEST(FsFraming, ends_the_mount_if_a_reply_would_overrun_its_room)
{
	for (const FsEntry &entry : fs_entries) {
		const bool counts = std::set<int>{ Tpread,    Twrite,
						   Tappend,   Treaddir,
						   Tgetxattr, Tsetxattr,
						   Treadfile, Tlistdir }
					    .contains(entry.type);
		Unmounted it;
		p9rdma_opening file;

		ASSERT_GT(it.fs.attach(), 0);
		ASSERT_EQ(it.fs.open(it.fs.root, "f", O_RDWR, file), 0);
		it.server.edit = [&](const Message &request, Message &reply) {
			if (counts)
				reply.set(7, 4, request.count() + 1);
			else
				reply.append(Data(5000));
		};
		EXPECT_EQ(entry.call(it.fs, file), -EIO) << entry.type;
		EXPECT_EQ(it.mount.errors,
			  std::vector<std::string>{ "reply_too_large" });
		it.fs.close(file);
	}
}

/* The harness finds any leak. */
TEST(FsShortage, fails_at_most_the_call_that_meets_it)
{
	long n = 0;

	do {
		Unmounted it;
		p9rdma_opening file{};
		std::vector<int> errors;

		kernel.fail_call(++n, "alloc");
		errors.push_back(std::min(it.fs.attach(), 0));
		if (!errors[0])
			errors.push_back(
				it.fs.open(it.fs.root, "f", O_RDWR, file));
		for (size_t i = 0; file.file && i <= fs_entries.size(); i++) {
			it.server.blocks = i == fs_entries.size();
			errors.push_back(
				(it.server.blocks ?
					 *std::ranges::find(fs_entries, Tlock,
							    &FsEntry::type) :
					 fs_entries[i])
					.call(it.fs, file));
		}
		std::erase(errors, 0);
		EXPECT_TRUE(errors.empty() ||
			    (kernel.failed && errors == std::vector{ -ENOMEM }))
			<< n << ": " << testing::PrintToString(errors);
		if (!file.file)
			continue;
		it.fs.close(file, true);
		EXPECT_EQ(it.server.fids, std::set<u32>{ 0 }) << n;
	} while (kernel.failed);
	EXPECT_GT(n, 20);
}

/* Without a record of its root, it could not outlast a crash. */
TEST(FsShortage, leaves_no_mount_that_cannot_resume)
{
	long n = 0;

	do {
		Unmounted it;

		kernel.fail_call(++n, "alloc");
		if (it.fs.attach() < 0)
			continue;
		kernel.countdown = 0;
		it.server.crash();
		EXPECT_EQ(it.fs.look_up(it.fs.root, ".", it.fs.root), 0) << n;
	} while (kernel.failed);
}
