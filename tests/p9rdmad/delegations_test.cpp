// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What is delegated, and that no change overtakes a recall. */
#include <gtest/gtest.h>
#include <sys/fanotify.h>
#include <sys/xattr.h>

#include <thread>

#include "fs_client.hpp"

namespace
{

using namespace std::chrono_literals;
using p9::Status;
using p9rdmad::Delegations;
using p9rdmad::Fd;
using Inodes = std::set<u64>;

/* A client that keeps a lease, but only when it is told to. */
struct Holder : FsClient {
	explicit Holder(FsServer &server) : FsClient(server)
	{
		renew();
		renew();
	}

	/* It answers the recalls that it was last given, and returns the next. */
	Inodes renew(u8 flags = p9::Tnotify::wants_lease)
	{
		const auto reply = ask<p9::Rnotify>(p9::Tnotify{
			p9rdma::no_fid, answered,
			static_cast<u8>(flags | p9::Tnotify::at_once) });
		Inodes inodes;

		EXPECT_EQ(reply.error, 0);
		for (p9::Decoder in(reply.recalled.bytes); !in.rest().empty();)
			inodes.insert(in.next<u64>());
		answered = reply.last_recall;
		reply_flags = reply.flags;
		return inodes;
	}

	u8 flags_of(const std::string &name)
	{
		return look_up(name).entry.status.flags &
		       ~(Status::has_btime | Status::is_async);
	}

	bool gets(const std::string &name)
	{
		return flags_of(name) & Status::is_delegated;
	}

	u64 answered = 0;
	u8 reply_flags = 0;
};

struct Server {
	Server()
	{
		server.watch_error = 0;
		all.table.shortest_pause = {};
		server.write("f", "text", 0644);
		server.write("g", "text", 0644);
		EXPECT_EQ(mkdir((server / "d").c_str(), 0755), 0);
	}

	Inodes inodes(std::initializer_list<const char *> names) const
	{
		Inodes found;

		for (const char *name : names)
			found.insert(server.status(name).st_ino);
		return found;
	}

	FsServer server;
	Delegations &all = server.server.delegations;
};

struct Delegating : testing::Test, Server {
	Holder holder{ server };
	FsClient other{ server };
};

struct Change {
	const char *name;
	std::initializer_list<const char *> recalls;
	std::function<int(FsClient &, Client &)> make;
};

Message in_top(int type, const std::string &name)
{
	return Message(type, 1).add(0).text(name);
}

/* Those of the kernel's client are made without resuming, and so wait in a thread. */
void expect_recalls(const Change &change, bool resumes)
{
	Server it;
	Holder holder(it.server);
	FsClient other(it.server);
	Client plain(it.server);
	const Inodes expected = it.inodes(change.recalls);
	const timespec before =
		it.server.status(*change.recalls.begin()).st_ctim;
	std::atomic<int> result = -1;
	std::jthread changer;

	SCOPED_TRACE(change.name);
	for (const char *name : { ".", "f", "g", "d" })
		ASSERT_TRUE(holder.gets(name));
	if (resumes) {
		ASSERT_EQ(change.make(other, plain), FsClient::later);
	} else {
		changer = std::jthread(
			[&] { result = change.make(other, plain); });
		while (!holder.is_woken && result == -1)
			std::this_thread::sleep_for(1ms);
		std::this_thread::sleep_for(10ms);
	}
	EXPECT_EQ(result, -1);
	EXPECT_EQ(it.server.status(*change.recalls.begin()).st_ctim.tv_nsec,
		  before.tv_nsec);
	EXPECT_EQ(holder.renew(), expected);
	EXPECT_EQ(holder.renew(), Inodes());
	if (resumes)
		result = change.make(other, plain);
	else
		changer.join();
	EXPECT_EQ(result, 0);
}

TEST(Recalls, come_before_each_change_by_the_file_system)
{
	const p9::Attributes mode = {
		p9::Attributes::has_mode, 0600, 0, 0, 0, {}, {}
	};
	/* clang-format off */
	const Change changes[] = {
		{ "open", { "f" }, [](auto &it, auto &) { return it.open("f").error; } },
		{ "create", { "." }, [](auto &it, auto &) { return it.open("n", O_CREAT).error; } },
		{ "mkdir", { "." }, [](auto &it, auto &) { return it.make("n", S_IFDIR | 0700).error; } },
		{ "link", { ".", "f" }, [](auto &it, auto &) { return it.link(it.find("f"), "n"); } },
		{ "rename", { ".", "f", "g" }, [](auto &it, auto &) { return it.rename("f", "g"); } },
		{ "rmdir", { ".", "d" }, [](auto &it, auto &) { return it.unlink("d", AT_REMOVEDIR); } },
		{ "chmod", { "f" }, [&](auto &it, auto &) { return it.set(it.find("f"), mode); } },
	};
	/* clang-format on */

	for (const Change &change : changes)
		expect_recalls(change, true);
}

TEST(Recalls, come_before_each_change_by_the_kernels_client)
{
	/* clang-format off */
	const Change changes[] = {
		{ "open", { "f" }, [](auto &, Client &it) { return !it.open({ "f" }); } },
		{ "truncate", { "f" }, [](auto &, Client &it) { return !it.open({ "f" }, O_TRUNC); } },
		{ "create", { "." }, [](auto &, Client &it) { return it.create("n", getegid()); } },
		{ "mkdir", { "." }, [](auto &, Client &it) { return it.fails(in_top(Tmkdir, "n").add(0700).add(0)); } },
		{ "symlink", { "." }, [](auto &, Client &it) { return it.fails(in_top(Tsymlink, "n").text("f").add(0)); } },
		{ "mknod", { "." }, [](auto &, Client &it) { return it.fails(in_top(Tmknod, "n").add(S_IFIFO).add(0, 8).add(0)); } },
		{ "link", { ".", "f" }, [](auto &, Client &it) { return it.fails(Message(Tlink, 1).add(0).add(it.find({ "f" })).text("n")); } },
		{ "renameat", { ".", "f", "g" }, [](auto &, Client &it) { return it.fails(in_top(Trenameat, "f").add(0).text("g")); } },
		{ "unlinkat", { ".", "f" }, [](auto &, Client &it) { return it.fails(in_top(Tunlinkat, "f").add(0)); } },
		{ "remove", { ".", "f" }, [](auto &, Client &it) { return it.fails(Message(Tremove, 1).add(it.find({ "f" }))); } },
		{ "chmod", { "f" }, [](auto &, Client &it) { return it.fails(setattr(it.find({ "f" }), 1, 0600)); } },
	};
	/* clang-format on */

	for (const Change &change : changes)
		expect_recalls(change, false);
}

TEST_F(Delegating, needs_a_lease_a_watch_and_a_record)
{
	EXPECT_FALSE(other.look_up("f").entry.status.flags &
		     Status::is_delegated);
	EXPECT_EQ(holder.reply_flags, p9::Rnotify::has_lease);
	EXPECT_EQ(server.delegation_holders.size(), 1);

	for (int FsServer::*error :
	     { &FsServer::watch_error, &FsServer::storage_error }) {
		Server it;

		it.server.*error = EIO;

		Holder refused(it.server);

		EXPECT_EQ(refused.reply_flags, 0);
		EXPECT_FALSE(refused.gets("f"));
	}
}

TEST_F(Delegating, says_who_has_access)
{
	constexpr u8 usual = Status::is_delegated | Status::has_no_xattrs;

	server.write("own", "", 0700);
	ASSERT_EQ(mkfifo((server / "fifo").c_str(), 0644), 0);
	EXPECT_EQ(holder.flags_of("f"), usual | Status::all_read);
	EXPECT_EQ(holder.flags_of("d"),
		  usual | Status::all_read | Status::all_execute);
	EXPECT_EQ(holder.flags_of("own") & ~Status::user_executes,
		  usual | Status::user_reads);
	EXPECT_EQ(holder.flags_of("fifo"), 0);
	server.set_exports("@/export *(rw,manage_gids)");
	EXPECT_EQ(holder.flags_of("own"), usual) << "its groups may change";
}

TEST_F(Delegating, is_not_for_a_file_that_another_can_write)
{
	const u32 fid = other.open("f").fid;
	Fd local(open((server / "g").c_str(), O_WRONLY));

	EXPECT_FALSE(holder.gets("f"));
	EXPECT_FALSE(holder.gets("g"));
	other.close(fid);
	local = {};
	EXPECT_TRUE(holder.gets("f"));
	EXPECT_TRUE(holder.gets("g"));
}

TEST_F(Delegating, outlasts_the_holders_own_changes)
{
	Holder second(server);

	ASSERT_TRUE(holder.gets(".") && holder.gets("f") && holder.gets("g"));
	EXPECT_EQ(holder.open("f").error, 0);
	EXPECT_TRUE(holder.gets("f"));
	EXPECT_FALSE(second.gets("f"));
	EXPECT_TRUE(holder.open("new", O_RDWR | O_CREAT).status.flags &
		    Status::is_delegated);
	EXPECT_FALSE(second.gets("new"));
	EXPECT_EQ(holder.fails(p9::Tunlink{ holder.about(""), view_of("f"), 0,
					    server.status("f").st_ino }),
		  0);
	EXPECT_EQ(holder.renew(), Inodes());
	EXPECT_EQ(holder.unlink("g"), FsClient::later) << "it names no file";
	EXPECT_EQ(holder.renew(), inodes({ "g" }));
}

TEST_F(Delegating, pauses_after_a_recall_and_longer_if_they_recur)
{
	p9rdmad::DelegationTable table;
	const p9rdmad::FileId id(1, 2);
	auto now = Delegations::Clock::time_point(1h);

	for (const auto length : { 1s, 2s, 4s, 8s, 16s, 32s, 64s, 64s }) {
		table.pause(id, now);
		EXPECT_TRUE(table.is_paused(id, now + length - 1ms));
		EXPECT_FALSE(table.is_paused(id, now += length));
	}
	table.pause(id, now += 256s);
	EXPECT_FALSE(table.is_paused(id, now + 1s));

	all.table.shortest_pause = 1h;
	ASSERT_TRUE(holder.gets("."));
	ASSERT_EQ(other.unlink("f"), FsClient::later);
	holder.renew();
	holder.renew();
	EXPECT_FALSE(holder.gets("."));
}

TEST_F(Delegating, holds_a_change_up_only_while_there_is_a_lease)
{
	ASSERT_TRUE(holder.gets("f") && holder.gets("g") && holder.gets("."));
	holder.renew(0);
	EXPECT_EQ(other.open("f").error, 0);
	EXPECT_EQ(holder.renew(), inodes({ "f" })) << "before its next";

	holder.connect();
	EXPECT_EQ(other.open("g").error, 0);

	all.lease = 300ms;
	holder.renew();

	const auto start = Delegations::Clock::now();

	holder.renew();
	while (other.make("n", S_IFIFO).error == FsClient::later)
		continue;
	EXPECT_GE(Delegations::Clock::now() - start, all.lease);
	all.review(Delegations::Clock::now());
	EXPECT_TRUE(server_logged("did not answer a recall"));
	EXPECT_EQ(all.counts.recalls_expired.get(), 1);
}

TEST_F(Delegating, repeats_a_recall_until_it_is_answered)
{
	const u64 before = holder.answered;

	ASSERT_TRUE(holder.gets("f"));
	ASSERT_EQ(other.open("f").error, FsClient::later);
	EXPECT_EQ(holder.renew(), inodes({ "f" }));
	holder.answered = before;
	EXPECT_EQ(holder.renew(), inodes({ "f" }));
	EXPECT_FALSE(holder.gets("f"));
	holder.answered += 1000;
	holder.renew();
	EXPECT_TRUE(holder.reply_flags & p9::Rnotify::recalls_all);
	EXPECT_EQ(other.open("f").error, FsClient::later);
}

TEST_F(Delegating, parks_a_tnotify_until_a_recall_or_a_renewal)
{
	const auto park = [&] {
		return !holder.send(holder.encode(
			p9::Tnotify{ p9rdma::no_fid, holder.answered,
				     p9::Tnotify::wants_lease },
			""));
	};

	all.renewal = 1h;
	ASSERT_TRUE(holder.gets("f") && park());
	all.renew_leases(Delegations::Clock::now());
	EXPECT_FALSE(holder.is_woken);
	all.renewal = {};
	all.renew_leases(Delegations::Clock::now() + 1h);
	EXPECT_EQ(holder.collect().size(), 1);

	all.renewal = 1h;
	ASSERT_TRUE(park());
	other.open("f");
	EXPECT_EQ(holder.collect().size(), 1);
}

TEST_F(Delegating, recalls_what_other_programs_open_or_change)
{
	ASSERT_TRUE(holder.gets("f") && holder.gets("g") && holder.gets("d"));
	server.notify("f", FAN_MODIFY, getpid());
	server.notify("d", FAN_OPEN | FAN_ONDIR);
	all.take_events();
	EXPECT_EQ(holder.renew(), Inodes());

	server.notify("f", FAN_OPEN);
	server.notify("d", FAN_CREATE | FAN_ONDIR);
	all.take_events();
	EXPECT_EQ(holder.renew(), inodes({ "f", "d" }));

	server.notify("", FAN_Q_OVERFLOW);
	all.take_events();
	EXPECT_EQ(holder.renew(), inodes({ "g" }));
	EXPECT_TRUE(server_logged("fanotify has lost events"));
}

TEST_F(Delegating, tells_of_other_programs_before_it_grants_a_lock)
{
	const u32 fid = holder.open("g").fid;

	all.lease = 200ms;
	holder.renew();
	ASSERT_TRUE(holder.gets("f"));
	server.notify("f", FAN_MODIFY);
	EXPECT_EQ(holder.lock(fid, p9::FileLock::exclusive), 0);
	EXPECT_EQ(holder.renew(), inodes({ "f" }));
}

TEST_F(Delegating, ends_when_the_exports_options_change)
{
	ASSERT_TRUE(holder.gets("f"));
	server.set_exports("@/export *(ro)");
	EXPECT_EQ(holder.renew(), inodes({ "f" }));
}

TEST_F(Delegating, forgets_those_of_a_mount_that_has_long_been_idle)
{
	ASSERT_TRUE(holder.gets("f"));
	all.review(Delegations::Clock::now() + 30min);
	EXPECT_EQ(all.counts.ended.get(), 0);
	all.review(Delegations::Clock::now() + 2h);
	EXPECT_EQ(all.counts.ended.get(), 1);
	holder.renew();
	EXPECT_TRUE(holder.reply_flags & p9::Rnotify::recalls_all);
}

TEST_F(Delegating,
       lists_a_directory_in_parts_with_the_entries_that_it_delegates)
{
	const Fd writer(open((server / "g").c_str(), O_WRONLY));
	std::map<std::string, bool> names;
	u64 offset = 0;

	for (bool at_end = false; !at_end;) {
		const auto reply = holder.ask<p9::Rlistdir>(p9::Tlistdir{
			{ { 0, offset, 300 } }, {}, holder.user, true });

		ASSERT_EQ(reply.error, 0);
		for (p9::Decoder in(p9rdmad::bytes_in(reply.rest));
		     !in.rest().empty();) {
			const auto listed = in.next<p9::Listed>();

			if (listed.has_entry)
				EXPECT_EQ(in.next<p9::Entry>().status.inode,
					  listed.inode);
			names.emplace(p9rdmad::text_in(listed.name),
				      listed.has_entry);
			offset = listed.offset;
		}
		at_end = reply.at_end;
	}
	EXPECT_EQ(names, (decltype(names){ { ".", false },
					   { "..", false },
					   { "d", true },
					   { "f", true },
					   { "g", false } }));
}

TEST_F(Delegating, reads_a_file_with_no_fid)
{
	const auto read = [&](const std::string &name) {
		const std::string handle = holder.find(name);

		return holder.ask<p9::Rreadfile>(
			p9::Treadfile{ { { 0, 1, 99 } },
				       view_of<p9::Opaque>(handle),
				       holder.user });
	};

	EXPECT_EQ(read("f").rest, "ext");
	EXPECT_TRUE(read("f").at_end);
	EXPECT_EQ(read("d").error, EISDIR);
}

/* These drive the table's keeper itself. */
struct Keeping : testing::Test {
	bool grant(Delegations::Mount &mount, u64 inode, u64 since = ~0ULL,
		   u64 handle = 0)
	{
		return mount.grant({ { 1, inode }, inode + handle, inode }, {},
				   std::min(since, all.changes()), false);
	}

	static size_t lease(Delegations::Mount &mount, u64 answered = 0)
	{
		EXPECT_EQ(mount.enrol(1, [](Fd &) { return 0; }), 0);
		return mount
			.notify(answered, Delegations::Mount::renews, true, {})
			.value()
			.last;
	}

	bool may_change(u64 inode)
	{
		Delegations::Change change(all, nullptr, {});

		change.add({ 1, inode }, change.unaware);
		return change.recall({}) == change.may_go_on;
	}

	Scratch scratch;
	Delegations all{ scratch, 400 };
};

TEST_F(Keeping, grants_nothing_that_may_have_changed_since_it_was_read)
{
	std::optional<Delegations::Change> change(
		std::in_place, all, nullptr, std::vector<p9rdmad::FileId>());
	Delegations::Mount mount(all, { 1 }, "client");

	lease(mount);
	EXPECT_FALSE(grant(mount, 1)) << "that change has not named its files";
	change.emplace(all, nullptr, std::vector<p9rdmad::FileId>{ { 1, 2 } });

	const u64 since = all.changes();

	EXPECT_FALSE(grant(mount, 2));
	change.reset();
	EXPECT_FALSE(grant(mount, 2, since));
	EXPECT_TRUE(grant(mount, 3, since));
	for (int others = 2000; others; others--)
		may_change(9);
	EXPECT_FALSE(grant(mount, 4, since)) << "it cannot know";
	EXPECT_TRUE(grant(mount, 2));
	EXPECT_FALSE(grant(mount, 2, ~0ULL, 7))
		<< "another file had its number";
	EXPECT_EQ(all.counts.recalls.get(), 1);
}

TEST_F(Keeping, recalls_a_mounts_oldest_when_it_has_had_its_share)
{
	Delegations::Mount mount(all, { 1 }, "client");
	const u64 answered = lease(mount, lease(mount));
	u64 count = 0;

	while (grant(mount, count))
		count++;
	EXPECT_EQ(count, 256 + 300);

	const auto recalls =
		mount.notify(answered, Delegations::Mount::renews, true, {})
			.value();

	EXPECT_EQ(recalls.inodes.size(), 64);
	EXPECT_EQ(recalls.inodes.at(0), 0);
	lease(mount, recalls.last);
	EXPECT_TRUE(grant(mount, count));
	all.recall_all();
	EXPECT_TRUE(
		mount.notify(recalls.last, Delegations::Mount::renews, true, {})
			.value()
			.is_of_all);
}

TEST_F(Keeping, waits_for_the_last_servers_holders_to_come_back_or_expire)
{
	all.start({ { 1 }, { 2 } });
	EXPECT_FALSE(may_change(1));
	Delegations::Mount(all, { 1 }, "client").end_lease();
	EXPECT_FALSE(may_change(1));
	Delegations::Mount(all, { 2 }, "client").end_lease();
	EXPECT_TRUE(may_change(1));

	all.lease = 50ms;
	scratch.delegation_holders = { { 3 } };
	all.start(scratch.delegation_holders);
	std::this_thread::sleep_for(all.lease);
	all.review(Delegations::Clock::now());
	EXPECT_TRUE(may_change(1));
	EXPECT_TRUE(server_logged("has not come back"));
	EXPECT_TRUE(scratch.delegation_holders.empty());
}

TEST_F(Keeping, honours_the_lease_of_a_mount_that_has_ended_unawares)
{
	{
		Delegations::Mount mount(all, { 1 }, "client");

		lease(mount, lease(mount));
		ASSERT_TRUE(grant(mount, 1));
	}
	all.review(Delegations::Clock::now());
	EXPECT_FALSE(may_change(1));
	EXPECT_TRUE(may_change(2));
	EXPECT_EQ(scratch.delegation_holders.size(), 1);
	Delegations::Mount(all, { 1 }, "client").end_lease();
	EXPECT_TRUE(may_change(1));
	EXPECT_TRUE(scratch.delegation_holders.empty());
}

TEST_F(Keeping, recalls_from_a_thousand_mounts_at_once)
{
	std::list<Delegations::Mount> mounts;
	std::vector<u64> answered;
	int woken = 0;

	for (u16 i = 0; i < 1000; i++) {
		auto &mount = mounts.emplace_back(
			all, p9rdmad::Key{ u8(i), u8(i >> 8) }, "client");

		answered.push_back(lease(mount, lease(mount)));
		mount.set_waker([&] { woken++; });
		ASSERT_TRUE(grant(mount, 1));
	}
	EXPECT_FALSE(may_change(1));
	EXPECT_EQ(woken, 1000);
	for (size_t i = 0; auto &mount : mounts) {
		EXPECT_TRUE(i % 333 || !may_change(1));
		lease(mount, lease(mount, answered[i++]));
	}
	EXPECT_TRUE(may_change(1));
}

} // namespace
