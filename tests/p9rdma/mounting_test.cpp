// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Connecting, and the ways that a connection ends. */
#include <gtest/gtest.h>

#include "file_server.hpp"

TEST(Mounting, names_each_failure_once)
{
	const struct {
		size_t step;
		rdmaxx_cm_kind kind;
		int status, refusal, error;
		const char *text;
	} cases[] = {
		{ 0, RDMAXX_CM_ERROR, -ENETUNREACH, 0, ENETUNREACH,
		  "no route" },
		{ 0, RDMAXX_CM_ERROR, -ENODEV, 0, ENODEV, "no RDMA device" },
		{ 0, RDMAXX_CM_ERROR, -ETIMEDOUT, 0, ETIMEDOUT, "no host" },
		{ 1, RDMAXX_CM_ERROR, 0, 0, EHOSTUNREACH, "cannot be reached" },
		{ 1, RDMAXX_CM_DEVICE_REMOVED, 0, 0, ENODEV, "removed" },
		{ 2, RDMAXX_CM_ERROR, -ETIMEDOUT, 0, ETIMEDOUT,
		  "did not answer" },
		{ 2, RDMAXX_CM_ERROR, -ECONNREFUSED, 0, ECONNREFUSED,
		  "refused" },
		{ 2, RDMAXX_CM_ERROR, -EIO, 0, EHOSTUNREACH,
		  "cannot be reached" },
		{ 2, RDMAXX_CM_REJECTED, 8, 0, ECONNREFUSED, "refused" },
		{ 2, RDMAXX_CM_REJECTED, 28, 1, EACCES, "does not allow" },
		{ 2, RDMAXX_CM_REJECTED, 28, 2, EACCES, "privileged port" },
		{ 2, RDMAXX_CM_REJECTED, 28, 3, EUSERS, "all the mounts" },
		{ 2, RDMAXX_CM_REJECTED, 28, 99, ECONNRESET, "its log" },
		{ 2, RDMAXX_CM_ESTABLISHED, 0, 0, EPROTO, "impossible terms" },
	};

	for (const auto &c : cases) {
		FakeMount mount;

		mount.steps[c.step] = { c.kind, c.status };
		mount.private_data = greeting('!', 0, c.refusal);
		EXPECT_EQ(mount.connect(), -c.error) << c.text;
		EXPECT_EQ(mount.log.size(), 1) << c.text;
		EXPECT_TRUE(mount.logged(c.text)) << c.text;
		EXPECT_EQ(mount.errors.size(), 1) << c.text;
	}
}

TEST(Mounting, takes_a_privileged_port_and_needs_one_only_if_told_to)
{
	for (const bool privport : { false, true }) {
		FakeMount mount;

		mount.options.privport = privport;
		for (u16 port = 665; port < 1024; port++)
			mount.rdma_ports.insert(port);
		EXPECT_EQ(mount.connect() == -EADDRINUSE, privport);
		EXPECT_EQ(mount.local_port, 0);
		EXPECT_EQ(mount.errors.size(), privport);
	}
}

TEST(Mounting, prefers_a_port_that_tcp_does_not_have_either)
{
	for (const u16 spare : { 665, 1023, 0 }) {
		FakeMount mount;

		for (u16 port = 665; port < 1024; port++) {
			if (port != spare)
				mount.tcp_ports.insert(port);
			if (port != spare && port != 700)
				mount.rdma_ports.insert(port);
		}
		mount.connect();
		EXPECT_EQ(mount.local_port, spare ? spare : 700);
	}
}

TEST(Mounting, asks_for_retries_that_end_and_for_endless_ones_for_a_receive)
{
	FakeMount mount;

	mount.connect();
	EXPECT_EQ(mount.device.param.retry_count, 6);
	EXPECT_EQ(mount.device.param.rnr_retry_count, 7);
}

TEST(Mounting, refuses_what_cannot_work_and_says_which)
{
	const struct {
		void (*spoil)(FakeMount &);
		const char *cause;
	} cases[] = {
		{ [](FakeMount &m) { m.options.port = 0; }, "bad_port" },
		{ [](FakeMount &m) { m.options.sq_depth = 0; }, "bad_depth" },
		{ [](FakeMount &m) { m.options.rq_depth = 65536; },
		  "bad_depth" },
		{ [](FakeMount &m) { m.options.timeout_ms = 0; },
		  "bad_timeout" },
		{ [](FakeMount &m) { m.device.limits.queue_depth = 3; },
		  "device_too_small" },
		{ [](FakeMount &m) {
			 m.private_data = greeting('!', 34, 0, 2);
		 },
		  "bad_terms" },
		{ [](FakeMount &m) {
			 m.steps[0] = { RDMAXX_CM_ERROR, -EACCES };
		 },
		  "privport_denied" },
	};

	for (const auto &c : cases) {
		FakeMount mount;

		c.spoil(mount);
		EXPECT_LT(mount.connect(), 0) << c.cause;
		EXPECT_EQ(mount.errors, std::vector<std::string>{ c.cause });
		EXPECT_EQ(mount.log.size(), 1) << c.cause;
	}
}

TEST(Mounting, asks_again_for_an_address_that_did_not_resolve)
{
	FakeMount mount;

	mount.steps.insert(mount.steps.begin(), 3,
			   { RDMAXX_CM_ERROR, -ETIMEDOUT });
	EXPECT_EQ(mount.connect(), P9RDMA_MAX_MSIZE);
	EXPECT_TRUE(mount.log.empty());
}

TEST(Mounting, ignores_an_answer_that_comes_too_late)
{
	FakeMount mount;

	mount.steps.pop_back();
	EXPECT_EQ(mount.connect(), -ETIMEDOUT);
	EXPECT_EQ(mount.now_ms, 30000);
	mount.raise(RDMAXX_CM_ESTABLISHED);
	EXPECT_EQ(mount.counters[p9rdma_stat_mounts], 0);
}

TEST(Mounting, shows_the_least_of_the_queues_and_the_credits_as_its_window)
{
	const struct {
		u32 sq, rq, credits, window;
	} cases[] = { { 3, 9, 34, 3 }, { 9, 1, 34, 1 }, { 32, 32, 10, 8 } };

	for (const auto &c : cases) {
		FakeMount mount;

		mount.options.sq_depth = c.sq;
		mount.options.rq_depth = c.rq;
		mount.private_data = greeting('!', int(c.credits));
		mount.connect();
		EXPECT_EQ(mount.info.window, c.window);
		EXPECT_EQ(mount.info.credits, c.credits);
		EXPECT_EQ(mount.info.inline_size, 8192);
		EXPECT_EQ(mount.counters[p9rdma_stat_connected], 1);
	}
}

TEST(Mounting, keeps_to_64_kib_unless_both_ends_have_the_extension)
{
	for (const Data &answer :
	     { Data(), Data(196), greeting('?'), greeting('!', 34) }) {
		FakeMount mount;

		mount.private_data = answer;
		mount.device.limits.can_invalidate = answer !=
						     greeting('!', 34);
		EXPECT_EQ(mount.connect(), 65536);
		EXPECT_TRUE(mount.info.msize_lowered);
	}
}

TEST(Ending,
     fails_a_caller_whose_pages_are_open_and_one_that_waits_for_a_credit)
{
	const std::pair<std::function<void(FakeMount &)>, const char *>
		endings[] = {
			{ [](FakeMount &m) { m.raise(RDMAXX_CM_DISCONNECTED); },
			  "closed" },
			{ [](FakeMount &m) {
				 m.raise(RDMAXX_CM_DEVICE_REMOVED);
			 },
			  "removed" },
			{ [](FakeMount &m) { m.forced = true; }, "umount -f" },
			{ [](FakeMount &m) {
				 p9rdma_on_device_event(m.trans,
							qp_fatal_error);
			 },
			  "the link failed" },
		};

	for (const auto &[end, text] : endings) {
		FakeMount mount;
		Buffer buffer({ { 0, 100000 } });
		int step = 0;

		mount.options.sq_depth = 1;
		mount.connect();
		mount.server = [&, &end = end] {
			if (++step == 1) {
				EXPECT_EQ(mount.call(getattr()).error, -EIO);
			} else if (step == 2) {
				end(mount);
			}
		};
		EXPECT_EQ(mount.call(transfer(Tread, 0, 1, 0, 100000), &buffer)
				  .error,
			  -EIO);
		mount.idle();
		EXPECT_LE(mount.now_ms, 1000);
		EXPECT_FALSE(mount.has_id) << "before the unmount";
		EXPECT_TRUE(mount.logged(text)) << text;
		EXPECT_EQ(mount.status == qp_fatal_error,
			  mount.errors.at(0) == "link_failed");
		EXPECT_EQ(mount.call(getattr()).error, -EIO);
		EXPECT_EQ(mount.errors.size(), 1)
			<< "one cause, however many calls";
		EXPECT_EQ(mount.counters[p9rdma_stat_connected], 0);
		EXPECT_EQ(mount.counters[p9rdma_stat_requests_in_flight], 0);
	}
}

TEST(Ending, delivers_a_reply_that_came_just_before_the_close)
{
	FakeMount mount;
	FileServer server(mount);

	mount.connect();
	mount.server = [&] {
		server.answer_all();
		mount.raise(RDMAXX_CM_DISCONNECTED);
	};
	EXPECT_EQ(mount.call(getattr()).error, 0);
}

TEST(Watchdog, waits_for_a_slow_server)
{
	/* The second has no Receive, and so holds up the probe too. */
	for (const bool plain : { false, true }) {
		FakeMount mount;
		FileServer server(mount);

		if (plain)
			mount.private_data.clear();
		mount.connect();
		mount.server = [&] {
			server.paused = mount.now_ms < 600000;
			mount.device.silent = plain && server.paused;
			server.answer_all();
		};
		EXPECT_EQ(mount.call(getattr()).error, 0);
		EXPECT_GE(mount.device.probes, plain ? 1 : 100);
		mount.idle(5000);
		EXPECT_FALSE(mount.tick_at) << "an idle mount has no timer";
	}
}

TEST(Failures, of_each_call_in_turn_leak_nothing_and_give_no_wrong_bytes)
{
	const Data data = pattern(20000);
	long n = 1;

	for (;; n++) {
		FakeMount mount;
		FileServer server(mount);
		Buffer whole({ { 5, 20000 } }),
			gaps({ { 1, 9000 }, { 2, 11000 } });

		mount.options.privport = true;
		mount.options.rq_depth = 2;
		gaps.fill(data);
		kernel.fail_call(n);
		if (mount.connect() < 0)
			continue;

		const Answer wrote =
			mount.call(transfer(Twrite, 0, 1, 0, 20000), &gaps);
		const Answer read =
			mount.call(transfer(Tread, 0, 1, 0, 20000), &whole);

		if (!wrote.error && !read.error) {
			ASSERT_GT(read.data_length, 0);
			EXPECT_TRUE(std::equal(data.begin(),
					       data.begin() + read.data_length,
					       whole.contents().begin()))
				<< n;
		}
		server.paused = true;
		mount.task_state = P9RDMA_TASK_KILLED;
		EXPECT_NE(mount.call(transfer(Tread, 0, 1, 0, 20000), &whole)
				  .error,
			  0);
		EXPECT_NE(mount.call(clunk(1)).error, 0);
		server.paused = false;
		mount.idle(2000);
		if (!kernel.failed)
			break;
	}
	EXPECT_GT(n, 60);
}

TEST(Watchdog, on_iwarp_probes_a_server_that_has_yet_to_answer_after_a_second)
{
	FakeMount mount;
	FileServer server(mount);

	mount.device.limits = profiles::siw;
	mount.connect();
	mount.server = [&] {
		server.paused = !mount.device.probes;
		server.answer_all();
	};
	mount.call(version(65536));
	EXPECT_EQ(mount.now_ms, 1000);
}
