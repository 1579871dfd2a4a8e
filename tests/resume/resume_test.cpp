// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What a mount loses, what it waits for, and whom a server believes. */
#include <filesystem>

#include <p9rdma/session/session_state.hpp>

#include "fixture.hpp"

using namespace std::chrono_literals;

TEST_F(Resume, a_file_is_found_by_identity_and_never_by_name)
{
	std::filesystem::rename(scratch / "f", scratch / "moved");
	std::filesystem::remove(scratch / "g");
	scratch.write("f", "other");
	scratch.write("g", "other");
	inflict(Fault::crash);
	EXPECT_EQ(write(1), 0);
	EXPECT_EQ(write(2), ESTALE);
	EXPECT_EQ(scratch.read("moved") + scratch.read("f") + scratch.read("g"),
		  "newotherother");
	EXPECT_EQ(fails(clunk(2)), 0);
}

TEST_F(Resume, only_the_fids_that_are_used_are_restored)
{
	for (u32 fid = 3; fid < 300; fid++)
		ASSERT_EQ(fails(walk(1, 0, fid, { "f" })), 0);
	inflict(Fault::crash);
	requests = 0;
	EXPECT_EQ(fails(getattr(200)), 0);
	EXPECT_EQ(requests, 4);
	inflict(Fault::cut);
	EXPECT_EQ(fails(getattr(200)), 0);
	EXPECT_EQ(counter(p9rdma_stat_fids_restored), 1);
}

TEST_F(Resume, a_new_user_does_not_bind_the_mount_to_what_a_late_disk_hides)
{
	const std::string path = scratch.top + "/export", disk = path + ".disk";
	const auto attach_as = [](u32 fid) {
		return attach(1, 0, "").set(7, 4, fid);
	};

	inflict(Fault::power_loss);
	std::filesystem::rename(path, disk);
	std::filesystem::create_directory(path);
	scratch.handle_error = ESTALE;
	EXPECT_EQ(fails(attach_as(5)), ESTALE);
	std::filesystem::rename(disk, path);
	scratch.handle_error = 0;
	EXPECT_EQ(fails(attach_as(5)) + fails(walk(1, 5, 6, { "f" })), 0);
	requests = 0;
	EXPECT_EQ(fails(attach_as(7)), 0);
	EXPECT_EQ(requests, 1);
}

TEST_F(Resume, a_request_stays_uncertain_if_its_first_cache_comes_back)
{
	p9rdma::SessionState session;
	p9rdma::SequenceSlot slot = session.take_slot();
	std::string uncertain;

	for (const u64 cache : { 1, 1, 2, 1 }) {
		session.note_server({ cache, 1, 1, 0 });
		uncertain += session.sequence_for(slot).is_uncertain ? 'y' :
								       'n';
	}
	EXPECT_EQ(uncertain, "nnyy");
}

TEST_F(Resume, a_cut_during_a_reclaim_loses_no_progress)
{
	for (u64 byte = 0; byte < 20; byte += 2)
		ASSERT_EQ(fails(lock(1, 7, 1, byte, 1)), 0);
	plans = { { requests + 8, Step::recorded, Fault::cut } };
	inflict(Fault::crash);
	mount->idle(3000);
	EXPECT_EQ(counter(p9rdma_stat_locks_reclaimed), 10);
	EXPECT_TRUE(is_locked("f", 18) && !is_locked("f", 17));
}

TEST_F(Resume, locks_follow_a_model_through_crashes)
{
	unsigned seed = 1;
	bool held[32] = {};

	for (int round = 0; round < 300; round++) {
		const u64 first = rand_r(&seed) % 32,
			  length = 1 + rand_r(&seed) % (32 - first);
		const int type = rand_r(&seed) % 3;

		ASSERT_EQ(fails(lock(1, 7, type, first, length)), 0);
		std::fill_n(held + first, length, type != 2);
		if (round % 5)
			continue;
		inflict(Fault::crash);
		ASSERT_EQ(fails(getattr(0)), 0);
		for (off_t byte = 0; byte < 32; byte++)
			ASSERT_EQ(is_locked("f", byte), held[byte]) << round;
	}
}

TEST_F(Resume, nobody_else_gets_a_lock_in_the_grace_period)
{
	constexpr int rlater = 97;

	ASSERT_EQ(fails(lock(1, 7, 1)), 0);
	cut_off(Fault::crash);

	const auto other = other_mount(1);

	ask(*other, attach(1, 0, ""));
	ask(*other, walk(1, 0, 1, { "f" }));
	ask(*other, Message(Tlopen, 1).add(1).add(O_RDWR));
	EXPECT_EQ(ask(*other, lock(1, 9, 1)).type(), rlater);
	is_reachable = true;
	mount->idle(2000);
	EXPECT_EQ(ask(*other, lock(1, 9, 1)), Message(Tlock + 1, 1).add(1, 1));
}

TEST_F(Resume, a_new_lock_waits_for_the_grace_period_to_end)
{
	scratch.lock_holders.insert({ 9 });
	inflict(Fault::crash);
	mount->server = [this, serve = mount->server] {
		if (mount->now_ms > 20000)
			review_after(61s);
		serve();
	};
	EXPECT_EQ(mount->call(lock(1, 7, 1)).reply,
		  Message(Tlock + 1, 1).add(0, 1));
	EXPECT_GT(mount->now_ms, 20000);
	EXPECT_FALSE(scratch.lock_holders.contains({ 9 }));
}

TEST_F(Resume, a_lock_that_is_reclaimed_too_late_fails_its_file_alone)
{
	ASSERT_EQ(fails(lock(1, 7, 1)), 0);
	cut_off(Fault::crash);
	review_after(61s);
	inflict(Fault::crash); /* which gives it no second chance */
	is_reachable = true;
	EXPECT_EQ(write(1), EIO);
	EXPECT_TRUE(mount->logged("lost a lock"));
	EXPECT_EQ(scratch.read("f"), "old");
	EXPECT_EQ(write(2), 0);
	EXPECT_EQ(fails(clunk(1)), 0);
	open_as(1, "f");
	EXPECT_EQ(write(1), 0);
}

TEST_F(Resume, a_lock_that_the_server_gave_away_fails_its_file)
{
	struct flock record = { F_WRLCK, SEEK_SET, 0, 1, 0 };

	ASSERT_EQ(fails(lock(1, 7, 1, 0, 10)), 0);
	inflict(Fault::crash);

	const p9rdmad::Fd file(open((scratch / "f").c_str(), O_RDWR));

	ASSERT_EQ(fcntl(file.get(), F_OFD_SETLK, &record), 0);
	EXPECT_EQ(write(1), EIO);
}

TEST_F(Resume, a_lease_ends_and_frees_the_locks)
{
	ASSERT_EQ(fails(lock(1, 7, 1)), 0);
	cut_off(Fault::cut);
	review_after(590s);
	EXPECT_TRUE(is_locked("f", 0));
	review_after(601s);
	EXPECT_FALSE(is_locked("f", 0));
	EXPECT_TRUE(scratch.lock_holders.empty());
	is_reachable = true;
	EXPECT_EQ(write(1), EIO);
	EXPECT_EQ(write(2), 0);
}

TEST_F(Resume, an_unmount_frees_the_locks_at_once)
{
	ASSERT_EQ(fails(lock(1, 7, 1)), 0);
	p9rdma_unmount(mount->trans);
	mount->idle();
	EXPECT_FALSE(is_locked("f", 0));
}

TEST_F(Resume, the_mount_ends_after_reconnect_timeout_s)
{
	cut_off(Fault::cut);
	EXPECT_EQ(counter(p9rdma_stat_reconnecting), 1);
	EXPECT_EQ(write(1), EIO);
	EXPECT_NEAR(mount->now_ms, 600000, 1500);
	EXPECT_TRUE(mount->logged("did not come back"));
	EXPECT_EQ(mount->outage_lines, 19);
	EXPECT_NEAR(mount->attempts, 600 * 4 / 3.0, 20);
}

TEST_F(Resume, a_forced_unmount_ends_the_wait)
{
	cut_off(Fault::cut);
	mount->forced = true;
	EXPECT_EQ(write(1), EIO);
	EXPECT_LT(mount->now_ms, 2000);
}

TEST_F(Resume, a_kill_ends_the_wait_but_for_the_page_caches_data)
{
	Buffer data({ { 0, 20000 } });

	ASSERT_EQ(fails(lock(1, 7, 1)), 0);
	cut_off(Fault::cut);
	mount->task_state = P9RDMA_TASK_KILLED;
	EXPECT_EQ(fails(Message(Tunlinkat, 1).add(0).text("g").add(0)), EINTR);
	EXPECT_EQ(fails(transfer(Twrite, 1, 2, 0, 20000), &data), EINTR);
	EXPECT_EQ(fails(lock(1, 7, 2)), EINTR);
	EXPECT_EQ(fails(clunk(2)), EINTR);
	EXPECT_LT(mount->now_ms, 3000);

	mount->data_is_callers = false;
	mount->on_connect = [this, accept = mount->on_connect] {
		is_reachable = mount->now_ms > 60000;
		accept();
	};
	EXPECT_EQ(fails(transfer(Twrite, 1, 1, 0, 20000), &data), 0);
	mount->idle();
	EXPECT_EQ(scratch.read("f").size() + scratch.read("g").size(), 20003);
	EXPECT_FALSE(is_locked("f", 0));
	EXPECT_TRUE(mount->held_fids.empty());
	mount->task_state = P9RDMA_TASK_LIVE;
	open_as(2, "g");
}

TEST_F(Resume, a_request_that_always_kills_the_server_fails_alone)
{
	for (long i = 0; i < 64; i++)
		plans.push_back({ requests + i, Step::sent, Fault::cut });
	EXPECT_EQ(fails(getattr(1)), EIO);
	EXPECT_EQ(fails(getattr(1)), 0);
}

TEST_F(Resume, another_host_cannot_use_the_mounts_secret_or_its_handles)
{
	ASSERT_EQ(fails(lock(1, 7, 1)), 0);
	inflict(Fault::cut);
	client_address = "192.0.2.9";
	EXPECT_EQ(write(2), ESTALE);
	EXPECT_TRUE(is_locked("f", 0));
}

TEST_F(Resume, a_handle_is_good_only_unchanged_and_for_its_mount_and_export)
{
	const auto owner = other_mount(1, 8192),
		   stranger = other_mount(2, 8192);

	ask(*owner, attach(1, 0, ""));

	const Message walked = ask(*owner, walk(1, 0, 1, { "f" }));
	const Data handle(walked.end() - 1 - walked.back(), walked.end() - 1);
	const auto restore = [](const Data &bytes, bool open = false) {
		return Message(90, 1)
			.add(5)
			.add(open, 1)
			.add(bytes.size(), 2)
			.append(bytes);
	};

	for (size_t at = 0; at < handle.size(); at++) {
		Data forged = handle;

		forged[at] ^= 1;
		ASSERT_EQ(ask(*owner, restore(forged)), error(1, ESTALE)) << at;
	}
	EXPECT_EQ(ask(*stranger, restore(handle)), error(1, ESTALE));
	EXPECT_EQ(ask(*owner, restore(handle, true)), error(1, EBADF));
	EXPECT_EQ(ask(*owner, restore(handle)), Message(91, 1));
	ask(*owner, clunk(5));
	scratch.set_exports("@ *(rw)");
	EXPECT_EQ(ask(*owner, restore(handle)), error(1, ESTALE));
}

TEST_F(Resume, a_mount_has_one_connection_and_the_server_a_limit)
{
	const auto offer = p9rdmad::peek<p9rdma::ResumeOffer>(
		{ last_offer.data(), last_offer.size() });

	EXPECT_EQ(sessions->grant(*p9rdmad::Address::parse(client_address, 701),
				  offer, 5)
			  .old_connection,
		  0);
	EXPECT_TRUE(
		sessions->grant(*p9rdmad::Address::parse(client_address, 5000),
				offer, 5)
			.session);
	EXPECT_TRUE(other_mount(1) && other_mount(2));
	EXPECT_FALSE(other_mount(3));
}

TEST_F(Resume, each_allocation_in_a_recovery_may_fail)
{
	ASSERT_EQ(fails(lock(1, 7, 1)), 0);
	for (long n = 1; n == 1 || kernel.failed; n++) {
		inflict(Fault::crash);
		kernel.fail_call(n);
		ASSERT_EQ(fails(getattr(1)), 0) << n;
		ASSERT_TRUE(is_locked("f", 0)) << n;
	}
	kernel.fail_call(0);
}

/* It is refused, or remembered, or the mount ends: a lock is never lost unseen. */
TEST(ResumeWithoutMemory, each_allocation_for_a_record_may_fail)
{
	for (long n = 1; n == 1 || kernel.failed; n++) {
		Simulation simulation;
		const auto works = [&](const Message &request) {
			const Answer answer = simulation.mount->call(request);

			return !answer.error && answer.reply.type() != Rlerror;
		};

		simulation.scratch.set_exports("@/export *(rw,async)");
		simulation.scratch.write("f", "");
		kernel.fail_call(n);
		if (!works(attach(1, 0, "")) ||
		    !works(walk(1, 0, 1, { "f" })) ||
		    !works(Message(Tlopen, 1).add(1).add(O_RDWR)) ||
		    !works(lock(1, 7, 1, 0, 9)) ||
		    !works(lock(1, 7, 2, 3, 3)) ||
		    !works(transfer(Twrite, 1, 1, 0, 1).append({ 'x' }))) {
			EXPECT_TRUE(kernel.failed) << n;
			continue;
		}

		const char *failed = kernel.failed;

		kernel.fail_call(0);
		simulation.inflict(Fault::power_loss);
		if (works(getattr(1))) {
			EXPECT_TRUE(simulation.is_locked("f", 8)) << n;
			EXPECT_FALSE(works(Message(Tfsync, 1).add(1).add(0)))
				<< n;
		} else {
			EXPECT_TRUE(failed) << n;
		}
		kernel.failed = failed;
	}
}

TEST(ResumeBadReplies, a_server_that_breaks_the_protocol_is_not_tried_again)
{
	const Data overlong(200, 200);
	const std::pair<Message, const char *> cases[] = {
		{ Message(Tclunk + 1, 0), "type does not match" },
		{ error(0, 0), "no valid error" },
		{ Message(Rlerror, 0).add(5).add(5), "size is not" },
		{ Message(95, 0), "ends too soon" },
		{ Message(95, 0).add(77), "type does not match" },
		{ Message(Tattach + 1, 0), "size is not" },
		{ Message(Tattach + 1, 0).append(overlong), "size is not" },
		{ Message(Tattach + 1, 9), "unknown or repeated tag" },
	};

	for (const auto &each : cases) {
		Simulation simulation;
		FakeMount &mount = *simulation.mount;
		const long attempts = mount.attempts;

		mount.server = [&] {
			Message reply = each.first;

			if (mount.device.inbox.empty() ||
			    mount.device.inbox.front().empty())
				return;
			reply.set(5, 2, reply.tag() + mount.take().tag());
			mount.device.deliver(reply);
		};
		EXPECT_EQ(mount.call(attach(1, 0, "")).error, -EIO);
		mount.idle(2000);
		EXPECT_TRUE(mount.logged(each.second))
			<< each.second << ": "
			<< testing::PrintToString(mount.log);
		EXPECT_EQ(mount.attempts, attempts);
	}
}

TEST_F(Resume, a_server_that_has_lost_the_extension_ends_the_mount)
{
	mount->on_connect = [this] {
		mount->private_data = greeting('!', 34);
		mount->raise(RDMAXX_CM_ESTABLISHED);
	};
	inflict(Fault::crash);
	EXPECT_EQ(write(1), EIO);
	EXPECT_TRUE(mount->logged("impossible terms"));
}

TEST_F(Resume, a_timeout_of_0_ends_the_mount_with_its_connection)
{
	mount->reconnect_timeout_ms = 0;
	inflict(Fault::cut);
	EXPECT_EQ(write(1), EIO);
	EXPECT_EQ(counter(p9rdma_stat_reconnects), 0);
}

TEST_F(Resume, what_the_server_refused_is_not_restored)
{
	std::filesystem::create_directory(scratch / "d");
	ASSERT_EQ(fails(walk(1, 0, 3, { "d", "none" })), 0);
	ASSERT_EQ(fails(lock(1, 7, 1, 0, 5)), 0);
	ASSERT_EQ(mount->call(lock(1, 8, 1, 0, 9)).reply,
		  Message(Tlock + 1, 1).add(1, 1));
	ASSERT_NE(fails(lock(0, 7, 1)), 0);
	inflict(Fault::crash);
	EXPECT_EQ(fails(getattr(3)), ESTALE);
	EXPECT_TRUE(is_locked("f", 4) && !is_locked("f", 5));
}

TEST_F(Resume, a_close_forgets_only_its_own_locks)
{
	open_as(3, "f");
	ASSERT_EQ(fails(lock(1, 7, 1, 0, 5)) + fails(lock(3, 8, 1, 5, 5)) +
			  fails(lock(3, 8, 1, 20, 5)) + fails(lock(2, 7, 1)) +
			  fails(clunk(1)),
		  0);
	inflict(Fault::crash);
	EXPECT_EQ(fails(getattr(0)), 0);
	EXPECT_TRUE(!is_locked("f", 4) && is_locked("f", 5) &&
		    is_locked("f", 24) && is_locked("g", 0));
}
