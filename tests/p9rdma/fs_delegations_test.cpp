// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The lease, recalls, and the opens that are deferred. */
#include "fs_fixture.hpp"

namespace
{

enum : u8 { wants_lease = 1, at_once = 2 };
constexpr size_t answered_at = 11, flags_at = 19;

/* The server answers a Tnotify at once if it is asked to, and else holds it. */
struct FsLease : FsFixture {
	void SetUp() override
	{
		FsFixture::SetUp();
		server.gives_lease = true;
		fs.ask(p9rdma_fs_start_leasing, fs.root);
		mount.idle();
	}

	bool has_lease() const
	{
		return mount.now_ms < mount.lease_end_ms;
	}

	Message last_tnotify() const
	{
		return server.all(Tnotify).back();
	}

	p9rdma_opening defer()
	{
		p9rdma_opening it = file;

		it.file =
			fs.ask(p9rdma_fs_defer_open, file.entry, 77, O_RDONLY);
		EXPECT_TRUE(it.file);
		return it;
	}

	size_t opens() const
	{
		return server.all(Topenat).size();
	}

	/* A request, after a task has looked at the lease. */
	void use()
	{
		mount.is_lease_used = true;
		EXPECT_EQ(fs.look_up(fs.root, "f", entry), 0);
		mount.idle();
	}
};

TEST_F(FsLease, runs_from_when_it_was_asked_for)
{
	const u64 start_ms = mount.now_ms;

	EXPECT_EQ(mount.lease_end_ms, start_ms + 10000);
	EXPECT_EQ(last_tnotify().at(flags_at), wants_lease);
	for (int round = 0; round < 3; round++) {
		const u64 asked_ms = mount.now_ms;

		mount.idle(3000);
		mount.is_lease_used = true;
		server.recall({});
		EXPECT_EQ(mount.lease_end_ms, asked_ms + 10000);
	}
}

TEST_F(FsFixture, a_mount_does_not_wait_long_for_its_first_lease)
{
	const u64 start_ms = mount.now_ms;

	change(Tnotify, [](Message &reply) { reply.clear(); });
	fs.ask(p9rdma_fs_start_leasing, fs.root);
	EXPECT_NEAR(mount.now_ms - start_ms, 2500, 500);
	EXPECT_EQ(fs.look_up(fs.root, "f", entry), 0);
}

TEST_F(FsLease, is_given_up_when_it_is_not_used_and_asked_for_when_it_is)
{
	mount.idle(6000);
	server.recall({});
	EXPECT_FALSE(has_lease());
	EXPECT_EQ(last_tnotify().at(flags_at), at_once);
	EXPECT_EQ(mount.counters[p9rdma_stat_requests_in_flight], 0);
	EXPECT_EQ(fs.look_up(fs.root, "f", entry), 0);
	EXPECT_FALSE(has_lease());
	use();
	EXPECT_TRUE(has_lease());
}

TEST_F(FsLease, ends_with_its_connection)
{
	const p9rdma_opening deferred = defer();

	begin_outage();
	EXPECT_FALSE(has_lease());
	end_outage();
	EXPECT_EQ(opens(), 1);
	use();
	EXPECT_TRUE(has_lease());
	fs.close(deferred);
}

TEST_F(FsLease, is_not_asked_for_soon_after_a_refusal_or_a_bad_reply)
{
	server.gives_lease = false;
	server.recall({});
	server.gives_lease = true;
	use();
	EXPECT_FALSE(has_lease());
	mount.idle(60000);
	use();
	EXPECT_TRUE(has_lease());

	change(Tnotify, [](Message &reply) { reply.set(18, 2, 1).add(0, 1); });
	server.release(Tnotify);
	EXPECT_FALSE(has_lease());
	EXPECT_EQ(last_tnotify().at(flags_at), at_once);
	EXPECT_EQ(mount.errors,
		  std::vector<std::string>(2, "impossible_reply"));
}

TEST_F(FsLease, does_not_make_a_forced_unmount_end_an_idle_mount)
{
	mount.forced = true;
	mount.idle(2000);
	mount.forced = false;
	EXPECT_EQ(fs.look_up(fs.root, "f", entry), 0);
}

TEST_F(FsLease, takes_the_place_of_a_tnotify_that_waits_for_a_lock)
{
	const p9rdma_lock lock = { 0, 9, &fs, P9RDMA_EXCLUSIVE, false };
	FakeWaiter waiter;

	server.blocks = true;
	mount.idle(6000);
	server.recall({});
	ASSERT_EQ(fs.lock(file, lock, &waiter), -EAGAIN);
	use();
	EXPECT_TRUE(has_lease());
	EXPECT_EQ(waiter.wakes, 1) << "it may have missed an event";
	ASSERT_EQ(fs.lock(file, lock, &waiter), -EAGAIN);
	fs.ask(p9rdma_fs_stop_waiting, file, &waiter);
	mount.idle();
	EXPECT_TRUE(has_lease());
	EXPECT_EQ(server.held.size(), 1);
}

TEST_F(FsLease, a_recall_is_answered_once_its_files_are_open_on_the_server)
{
	const p9rdma_opening deferred = defer();

	server.recall({ 5, 6 });
	EXPECT_EQ(mount.recalled, (std::vector<u64>{ 5, 6 }));
	EXPECT_EQ(last_tnotify().get(answered_at, 8), server.last_recall);
	EXPECT_EQ(opens(), 0);

	server.holds.insert(Topenat);
	server.recall({ 77 });
	EXPECT_EQ(mount.recalled.back(), 77);
	EXPECT_LT(last_tnotify().get(answered_at, 8), server.last_recall);
	server.release(Topenat);
	EXPECT_EQ(last_tnotify().get(answered_at, 8), server.last_recall);
	fs.close(deferred);
	mount.idle();
	EXPECT_EQ(server.all(Tclunk).size(), 1);
}

TEST_F(FsLease, a_recall_of_all_opens_each_file)
{
	const p9rdma_opening first = defer(), second = defer();

	server.recall({}, true);
	EXPECT_EQ(mount.recalls_of_all, 1);
	EXPECT_EQ(opens(), 2);
	fs.close(first);
	fs.close(second);
}

TEST_F(FsLease, a_deferred_open_takes_no_request_unless_it_lasts)
{
	const size_t before = server.seen.size();

	fs.close(defer(), true);

	const p9rdma_opening lasting = defer();

	mount.idle(900);
	EXPECT_EQ(server.seen.size(), before);
	mount.idle(1200);
	EXPECT_EQ(opens(), 1);
	fs.close(lasting);
}

TEST_F(FsLease, a_deferred_open_goes_ahead_of_what_needs_it)
{
	const p9rdma_link link = { &fs.root.handle, text_of("f"),
				   &file.entry.handle };
	const std::function<int(const p9rdma_opening &)> needs[] = {
		[&](auto &it) { return fs.ask(p9rdma_fs_fsync, it, false); },
		[&](auto &) {
			return fs.ask(p9rdma_fs_unlink, fs.root, &link, false);
		},
		[&](auto &it) {
			p9rdma_copy copy = { it.file, 0, 0, 1, false };

			return fs.ask(p9rdma_fs_copy, file, &copy);
		},
	};

	for (const auto &need : needs) {
		const p9rdma_opening deferred = defer();

		mount.idle();
		server.seen.clear();
		EXPECT_EQ(fs.ask(p9rdma_fs_getattr, deferred, &status), 0);
		EXPECT_EQ(need(deferred), 0);
		ASSERT_EQ(server.seen.size(), 3);
		EXPECT_EQ(server.seen[1].type(), Topenat);
		fs.close(deferred);
	}
}

TEST_F(FsLease, a_deferred_open_may_fail_be_killed_or_be_closed_meanwhile)
{
	const p9rdma_opening failing = defer(), slow = defer();

	fail_with(Topenat, ESTALE);
	EXPECT_EQ(fs.ask(p9rdma_fs_finish_open, failing), -ESTALE);
	EXPECT_EQ(fs.ask(p9rdma_fs_fsync, failing, false), -ESTALE);
	change(0, {});
	once_held(Topenat, [&] { kill(); });
	EXPECT_LT(fs.ask(p9rdma_fs_finish_open, slow), 0);
	fs.close(slow);
	mount.idle();
	EXPECT_TRUE(server.all(Tclunk).empty());
	server.release();
	EXPECT_EQ(server.all(Tclunk).size(), 1);
	fs.close(failing);
}

TEST_F(FsLease, only_so_many_opens_are_deferred)
{
	std::vector<p9rdma_opening> all(1024);

	for (p9rdma_opening &it : all)
		it = defer();
	EXPECT_FALSE(fs.ask(p9rdma_fs_defer_open, file.entry, 77, O_RDONLY));
	for (const p9rdma_opening &it : all)
		fs.close(it);
}

} // namespace
