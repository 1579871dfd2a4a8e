// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What a loss of power takes, on a sync export and an async one, and who is told. */
#include <filesystem>
#include <thread>

#include "fixture.hpp"

using namespace std::chrono_literals;

namespace
{

class Sync : public Resume {
protected:
	explicit Sync(const char *options = "rw") : Resume(options)
	{
		disk.emplace(scratch / "");
	}

	/* For the next request alone. */
	void plan(Step step, Fault fault)
	{
		plans = { { requests, step, fault } };
	}

	int link_f()
	{
		return fails(Message(Tlink, 1).add(0).add(1).text("link"));
	}

	Disk &the_disk()
	{
		return *disk; // NOLINT(*-optional-access): the constructor's
	}
};

class Async : public Sync {
protected:
	Async() : Sync("rw,async")
	{
	}
};

} // namespace

TEST_F(Sync, a_write_is_kept_and_fails_nothing_later)
{
	ASSERT_EQ(write(1), 0);
	inflict(Fault::power_loss);
	EXPECT_EQ(scratch.read("f"), "new");
	EXPECT_EQ(sync(1) + write(1), 0);
	EXPECT_FALSE(mount->logged("may have lost data"));
}

TEST_F(Sync, a_file_that_was_opened_as_sync_stays_so)
{
	scratch.set_exports("@/export *(rw,async)");
	for (const Fault fault : { Fault::restart, Fault::crash }) {
		inflict(fault);
		scratch.write("f", "old");
		the_disk().store_all();
		ASSERT_EQ(write(1), 0);
		the_disk().forget();
		EXPECT_EQ(scratch.read("f"), "new");
	}
}

TEST_F(Sync, what_changes_nothing_waits_for_no_disk)
{
	open_as(3, "f");
	ASSERT_EQ(fails(getattr(3)) + fails(transfer(Tread, 1, 3, 0, 3)) +
			  fails(clunk(3)),
		  0);
	ASSERT_EQ(fails(Message(Tunlinkat, 1).add(0).text("none").add(0)),
		  ENOENT);
	EXPECT_EQ(the_disk().syncs, 0);
}

TEST_F(Sync, a_commit_that_fails_fails_its_change)
{
	the_disk().on_sync = [] { return EIO; };
	EXPECT_EQ(write(1), EIO);
	plan(Step::recorded, Fault::cut);
	EXPECT_EQ(link_f(), EIO) << "also when its reply is repeated";
	EXPECT_TRUE(server_logged("cannot commit"));
}

TEST_F(Sync, a_change_that_a_crash_left_uncommitted_counts_only_once_synced)
{
	plan(Step::committing, Fault::crash);
	EXPECT_EQ(link_f(), 0);
	std::filesystem::remove(scratch / "link");
	the_disk().store_all();
	ASSERT_EQ(fails(getattr(0)) + fails(getattr(1)), 0);
	plan(Step::committing, Fault::shutdown);
	EXPECT_EQ(link_f(), EIO);
}

TEST_F(Sync, a_name_that_was_moved_away_is_not_made_again)
{
	const Message requests[] = {
		Message(Tlink, 1).add(0).add(1).text("new"),
		Message(Tmkdir, 1).add(0).text("new").add(0755).add(0),
		Message(Tsymlink, 1).add(0).text("new").text("f").add(0),
		Message(Tmknod, 1).add(0).text("new").add(S_IFIFO).add(0, 8).add(
			0),
		Message(Tlcreate, 1).add(3).text("new").add(0).add(0644).add(0),
	};

	mount->on_connect = [this, accept = mount->on_connect] {
		std::filesystem::remove(scratch / "new");
		accept();
	};
	ASSERT_EQ(fails(walk(1, 0, 3)), 0);
	for (const Message &request : requests) {
		ASSERT_EQ(fails(getattr(0)) + fails(getattr(1)) +
				  fails(getattr(3)),
			  0);
		plan(Step::recorded, Fault::power_loss);
		EXPECT_EQ(fails(request), EIO) << request.type();
		EXPECT_EQ(scratch.status("new").st_mode, 0) << request.type();
	}
}

TEST_F(Async, only_a_sync_waits_for_the_disk)
{
	ASSERT_EQ(write(1) + write(2) + link_f(), 0);
	EXPECT_EQ(the_disk().syncs, 0);
	ASSERT_EQ(sync(2), 0);
	inflict(Fault::power_loss);
	EXPECT_EQ(scratch.read("f") + scratch.read("g") + scratch.read("link"),
		  "oldnew");
}

TEST_F(Async, lost_data_fails_the_next_write_and_the_next_sync)
{
	scratch.write("h", "");
	the_disk().store_all();
	open_as(3, "h", O_WRONLY | O_SYNC);
	ASSERT_EQ(write(1) + write(2) + sync(2) + write(3) + fails(clunk(1)),
		  0);
	inflict(Fault::power_loss);
	open_as(1, "f");
	EXPECT_TRUE(mount->logged("may have lost data"));
	EXPECT_EQ(write(2) + sync(2) + sync(3), 0);
	EXPECT_EQ(write(1), EIO);
	EXPECT_EQ(write(1), 0);
	EXPECT_EQ(sync(1), EIO);
	EXPECT_EQ(sync(1), 0);
}

TEST_F(Async, each_process_that_has_the_file_open_is_told)
{
	open_as(3, "f");
	open_as(4, "f", O_WRONLY | O_SYNC);
	ASSERT_EQ(write(1) + write(3), 0);
	inflict(Fault::power_loss);
	EXPECT_EQ(sync(1), EIO);
	EXPECT_EQ(write(4), EIO);
	EXPECT_EQ(write(3), EIO);
	EXPECT_EQ(sync(3), EIO);
	open_as(5, "f");
	EXPECT_EQ(sync(1) + sync(3) + write(5) + sync(5), 0);
}

TEST_F(Async, a_file_system_that_was_mounted_again_has_lost_its_data)
{
	ASSERT_EQ(write(1), 0);
	inflict(Fault::shutdown);
	EXPECT_EQ(sync(1), EIO);
}

TEST_F(Async, so_may_one_that_no_lease_kept_mounted)
{
	ASSERT_EQ(write(1), 0);
	cut_off(Fault::cut);
	review_after(601s);
	the_disk().forget();
	is_reachable = true;
	EXPECT_EQ(sync(1), EIO);
}

TEST_F(Async, a_reply_that_is_repeated_after_a_loss_is_for_lost_data)
{
	plan(Step::recorded, Fault::shutdown);
	EXPECT_EQ(write(1), EIO);
	EXPECT_EQ(scratch.read("f"), "old");
	EXPECT_EQ(sync(1), EIO);
	EXPECT_EQ(sync(1), 0);
}

TEST_F(Async, a_write_that_is_done_again_after_a_loss_is_not_lost)
{
	plan(Step::recorded, Fault::power_loss);
	EXPECT_EQ(write(1) + sync(1), 0);
	EXPECT_EQ(scratch.read("f"), "new");
}

/* tmpfs never uses a number again, so the handle is made to look as if it had. */
TEST_F(Async, a_new_file_with_a_lost_ones_number_is_not_blamed)
{
	constexpr size_t qid_path_at = 12;
	const u64 lost = scratch.status("f").st_ino;

	ASSERT_EQ(write(1) + fails(clunk(1)), 0);
	inflict(Fault::power_loss);
	/* Its generation comes from its time of birth, which is coarse. */
	std::this_thread::sleep_for(20ms);
	scratch.write("new", "");
	on_reply = [&](Message &reply) {
		if (reply.type() == Tlopen + 1)
			reply.set(qid_path_at, 8, lost);
	};
	open_as(1, "new");
	EXPECT_EQ(sync(1) + write(1) + sync(1), 0);
}

TEST_F(Async, data_is_forgotten_when_the_server_says_that_it_has_it)
{
	ASSERT_EQ(write(1), 0);
	mount->idle(310000);
	ASSERT_EQ(write(2), 0);
	inflict(Fault::power_loss);
	EXPECT_EQ(scratch.read("f") + scratch.read("g"), "newold");
	EXPECT_EQ(sync(1), 0);
	EXPECT_EQ(sync(2), EIO);
	mount->idle(40000);
	EXPECT_FALSE(mount->tick_at);
}

TEST_F(Async, a_mount_that_has_synced_its_files_asks_for_no_more)
{
	ASSERT_EQ(write(1) + sync(1), 0);
	mount->idle(400000);
	EXPECT_EQ(the_disk().syncs, 1);
}

TEST_F(Async, data_is_never_forgotten_because_it_is_old)
{
	the_disk().on_sync = [] { return EIO; };
	ASSERT_EQ(write(1), 0);
	mount->idle(1000000);
	EXPECT_EQ(the_disk().syncs, 3);
	the_disk().on_sync = [] { return 0; };
	inflict(Fault::power_loss);
	EXPECT_EQ(sync(1), EIO);
}

/* As ext4 does in older kernels, once it has shut down. */
TEST_F(Async, nor_when_only_an_fsync_tells_that_the_export_was_not_synced)
{
	the_disk().on_sync = [this] { return the_disk().syncs == 2 ? EIO : 0; };
	ASSERT_EQ(write(1), 0);
	mount->idle(310000);
	the_disk().on_sync = [] { return 0; };
	inflict(Fault::power_loss);
	EXPECT_EQ(sync(1), EIO);
}

TEST_F(Async, a_loss_is_reported_however_late)
{
	ASSERT_EQ(write(1) + fails(clunk(1)), 0);
	inflict(Fault::power_loss);
	ASSERT_EQ(write(2), 0);
	mount->idle(400000);
	open_as(1, "f");
	EXPECT_EQ(sync(1), EIO);
}
