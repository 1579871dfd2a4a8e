// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Reads, writes and closes: in parts, killed, and across an outage or an unmount. */
#include <list>
#include <span>

#include "fs_fixture.hpp"

namespace
{

struct FsTransfers : FsFixture {
	void submit(FakeIo &io)
	{
		fs.ask(p9rdma_fs_submit_io, file, &io);
	}

	/* As FakeFs::run(), either way. */
	int move(FakeIo &io, bool submits)
	{
		if (!submits)
			return fs.run(file, io);
		submit(io);
		fs.ask(p9rdma_fs_await_io, file, &io);
		EXPECT_EQ(io.completions, 1);
		return io.error ? io.error : static_cast<int>(io.moved);
	}

	/* From then on the server answers all. */
	void release_at(u64 ms)
	{
		mount.server = [this, ms] {
			server.answer_all();
			if (mount.now_ms < ms)
				return;
			server.holds.clear();
			for (const Message &it : std::exchange(server.held, {}))
				server.answer(it);
		};
	}
};

using FsClosing = FsTransfers;

} // namespace

TEST_F(FsTransfers, go_on_where_the_server_stopped_short)
{
	const Data data = pattern(30000);

	server.most_data = 7001;
	for (const bool submits : { false, true }) {
		FakeIo write(P9RDMA_WRITE, 5, data), read(5, 40000);

		server.file.clear();
		server.seen.clear();
		EXPECT_EQ(move(write, submits), 30000);
		EXPECT_EQ(Message(server.file).from(5), data);
		EXPECT_EQ(move(read, submits), 30000);
		EXPECT_EQ(read.memory.front(30000), data);
		EXPECT_EQ(server.seen.size(), 10);
	}
}

TEST(FsTransfer, keeps_within_the_msize_and_the_device_s_regions)
{
	for (const bool has_small_regions : { false, true }) {
		Unmounted it;
		p9rdma_opening file;
		FakeIo write(P9RDMA_WRITE, 0, pattern(50000));

		if (has_small_regions)
			it.mount.device.limits.region_pages = 4;
		else
			it.mount.options.msize = 16384 + 24;
		ASSERT_GT(it.fs.attach(), 0);
		ASSERT_EQ(it.fs.open(it.fs.root, "f", O_RDWR, file), 0);
		EXPECT_EQ(it.fs.run(file, write), 50000);
		EXPECT_EQ(it.server.file, pattern(50000));
		EXPECT_EQ(it.server.all(Twrite).size(), 4);
		EXPECT_EQ(it.server.all(Twrite)[0].count(), 16384);
		it.fs.close(file);
	}
}

TEST_F(FsTransfers, tell_the_server_how_far_an_append_has_got)
{
	FakeIo append(P9RDMA_APPEND, 100, pattern(25));

	append.total = 500;
	server.file.resize(1000);
	server.most_data = 10;
	EXPECT_EQ(fs.run(file, append), 25);
	EXPECT_EQ(append.end, 1025);
	EXPECT_EQ(Message(server.file).from(1000), pattern(25));
	ASSERT_EQ(server.seen.size(), 3);
	EXPECT_EQ(server.seen[2].get(11, 8), 120);
	EXPECT_EQ(server.seen[2].get(23, 8), 500);
}

/* The adaptor takes what has moved from the end, to find where it began. */
TEST_F(FsTransfers, end_an_append_no_sooner_than_it_is_long)
{
	FakeIo append(P9RDMA_APPEND, 0, pattern(25));

	server.most_data = 10;
	change(Tappend, [&](Message &) { server.file.clear(); });
	EXPECT_EQ(fs.run(file, append), 25);
	EXPECT_EQ(append.end, 25);
}

TEST_F(FsTransfers, ask_again_while_another_s_append_has_the_turn)
{
	FakeIo append(P9RDMA_APPEND, 0, pattern(25));

	change(Tappend, [&](Message &reply) {
		if (server.seen.size() < 3)
			reply = Message(Rlater, reply.tag());
	});
	EXPECT_EQ(fs.run(file, append), 25);
	EXPECT_EQ(mount.now_ms, 200);
}

TEST_F(FsTransfers, count_what_moved_before_an_error)
{
	server.most_data = 10;
	change(Twrite, [&](Message &reply) {
		if (server.seen.size() % 3 == 0)
			reply = FsServer::error(reply, ENOSPC);
	});
	for (const bool submits : { false, true }) {
		FakeIo write(P9RDMA_WRITE, 0, pattern(100));

		EXPECT_EQ(move(write, submits), -ENOSPC);
		EXPECT_EQ(write.moved, 20);
	}
}

TEST_F(FsTransfers, are_in_flight_together_and_need_no_caller)
{
	std::list<FakeIo> reads;

	server.file = pattern(160000);
	server.holds.insert(Tpread);
	for (u64 i = 0; i < 16; i++)
		submit(reads.emplace_back(i * 10000, 10000));
	mount.idle();
	EXPECT_EQ(server.held.size(), 16);
	server.release();
	for (const FakeIo &read : reads) {
		EXPECT_EQ(read.completions, 1);
		EXPECT_TRUE(std::ranges::equal(
			read.memory.front(10000),
			std::span(server.file).subspan(read.offset, 10000)));
	}
}

TEST_F(FsTransfers, that_are_submitted_need_no_memory)
{
	FakeIo write(P9RDMA_WRITE, 0, pattern(30000));

	server.edit = [](const Message &, Message &) {
		kernel.fail_call(1, "alloc");
	};
	kernel.fail_call(1, "alloc");
	EXPECT_EQ(move(write, true), 30000);
	EXPECT_EQ(server.file, pattern(30000));
	EXPECT_EQ(server.seen.size(), 4) << "each is inline";
	kernel.fail_call(0);
}

TEST_F(FsTransfers, of_a_killed_reader_end_once_they_are_flushed)
{
	FakeIo read(0, 30000);

	mount.private_pages = false;
	server.holds.insert(Tpread);
	kill();
	EXPECT_EQ(move(read, true), -EINTR);
	EXPECT_EQ(server.all(Tflush).size(), 1);
	EXPECT_EQ(mount.now_ms, 1000);
}

TEST_F(FsTransfers, of_a_killed_reader_go_no_further_than_the_part_in_flight)
{
	FakeIo read(0, 30000);

	mount.private_pages = false;
	server.file = pattern(30000);
	server.most_data = 10000;
	server.holds = { Tpread, Tflush };
	release_at(5000);
	kill();
	EXPECT_EQ(move(read, true), -EINTR);
	EXPECT_GE(mount.now_ms, 5000) << "others can see its pages";
	EXPECT_EQ(read.moved, 10000);
	EXPECT_EQ(server.all(Tpread).size(), 1);
}

TEST_F(FsTransfers, of_a_killed_reader_leave_its_own_pages_to_a_stuck_server)
{
	server.file = pattern(30000);
	server.holds = { Tpread, Tflush };
	release_at(60000);
	kill();
	for (const bool submits : { false, true, true }) {
		FakeIo read(0, 30000);

		EXPECT_EQ(move(read, submits), -EINTR);
		mount.task += !submits;
	}
	EXPECT_LE(mount.now_ms, 2000) << "a task has its grace only once";
	mount.idle(60000);
	EXPECT_TRUE(mount.log.empty());
	EXPECT_EQ(mount.counters[p9rdma_stat_requests_in_flight], 0);
}

TEST_F(FsTransfers, of_a_killed_writer_are_finished)
{
	for (const bool submits : { false, true }) {
		FakeIo write(P9RDMA_WRITE, 0, pattern(30000));

		server.holds.insert(Twrite);
		release_at(mount.now_ms + 20000);
		kill();
		EXPECT_EQ(move(write, submits), 30000);
	}
	EXPECT_TRUE(server.all(Tflush).empty());
}

TEST_F(FsTransfers, of_a_killed_writer_end_in_an_outage_and_are_never_sent)
{
	begin_outage();
	kill();
	for (const p9rdma_io_kind kind : { P9RDMA_WRITE, P9RDMA_APPEND }) {
		for (const bool submits : { false, true }) {
			FakeIo write(kind, 0, pattern(30000));

			EXPECT_EQ(move(write, submits), -EINTR);
		}
	}
	end_outage();
	EXPECT_TRUE(server.seen.empty());
}

TEST_F(FsTransfers, of_a_killed_writer_end_if_an_outage_begins)
{
	FakeIo write(P9RDMA_WRITE, 0, pattern(30000));

	once_held(Twrite, [&] { begin_outage(); });
	kill();
	EXPECT_EQ(move(write, true), -EINTR);
	EXPECT_LE(mount.now_ms, 2000);
}

TEST_F(FsTransfers, of_cached_pages_outlast_an_outage_whoever_is_killed)
{
	FakeIo write(P9RDMA_WRITE, 0, pattern(30000));

	mount.data_is_callers = false;
	mount.on_connect = [&, accept = mount.on_connect] {
		server.is_reachable = mount.now_ms > 30000;
		accept();
	};
	server.cut();
	kill();
	EXPECT_EQ(move(write, true), 30000);
	EXPECT_GT(mount.now_ms, 30000);
}

TEST_F(FsClosing, does_not_wait_unless_it_is_told_to)
{
	server.holds.insert(Tclunk);
	close_file();
	mount.idle();
	EXPECT_EQ(server.held.size(), 1);
	EXPECT_EQ(mount.now_ms, 0);
}

TEST_F(FsClosing, waits_for_the_server_if_it_is)
{
	server.holds.insert(Tclunk);
	release_at(20000);
	close_file(true);
	EXPECT_EQ(server.fids, std::set<u32>{ 0 });
	EXPECT_EQ(mount.now_ms, 20000);
}

TEST_F(FsClosing, is_finished_for_a_closer_that_is_killed_as_it_waits)
{
	once_held(Tclunk, [&] { kill(); });
	close_file(true);
	EXPECT_EQ(mount.now_ms, 0);
	server.release();
	EXPECT_EQ(server.fids, std::set<u32>{ 0 });
}

TEST_F(FsClosing, gives_a_task_that_exits_its_grace_only_once)
{
	p9rdma_opening other;

	ASSERT_EQ(fs.open(fs.root, "g", O_RDWR, other), 0);
	server.holds.insert(Tclunk);
	mount.task_state = P9RDMA_TASK_UNKILLABLE;
	fs.close(other, true);
	close_file(true);
	EXPECT_EQ(mount.now_ms, 1000);
}

TEST_F(FsClosing, follows_an_abandoned_open_only_once_that_has_ended)
{
	p9rdma_opening opening;

	server.holds = { Topenat, Tflush };
	kill();
	EXPECT_EQ(fs.open(fs.root, "g", O_RDWR, opening), -EINTR);
	mount.idle(3000);
	server.release(Topenat);
	EXPECT_EQ(server.fids, (std::set<u32>{ 0, 1, 2 }));
	EXPECT_TRUE(server.all(Tclunk).empty());
	server.release(Tflush);
	EXPECT_EQ(server.fids, (std::set<u32>{ 0, 1 }));
}

TEST_F(FsClosing, follows_an_abandoned_open_on_the_next_connection)
{
	p9rdma_opening opening;

	server.holds = { Topenat, Tflush };
	kill();
	EXPECT_EQ(fs.open(fs.root, "g", O_RDWR, opening), -EINTR);
	server.release(Topenat);
	begin_outage();
	end_outage();
	EXPECT_EQ(server.fids, (std::set<u32>{ 0, 1 }));
}

TEST_F(FsClosing, is_not_needed_for_an_open_that_was_never_sent)
{
	p9rdma_opening opening;

	begin_outage();
	kill();
	EXPECT_EQ(fs.open(fs.root, "g", O_RDWR, opening), -EINTR);
	end_outage();
	EXPECT_TRUE(server.seen.empty());
}

TEST_F(FsClosing, follows_an_abandoned_request_through_that_fid)
{
	server.holds = { Tstatx, Tflush };
	kill();
	EXPECT_EQ(fs.ask(p9rdma_fs_getattr, file, &status), -EINTR);
	close_file();
	mount.idle();
	EXPECT_TRUE(server.all(Tclunk).empty());
	server.release();
	EXPECT_EQ(server.fids, std::set<u32>{ 0 });
}

/* Or the read's Trestore would make the fid again, for nobody to clunk. */
TEST_F(FsClosing, follows_a_readahead)
{
	FakeIo read(0, 100);

	server.file = pattern(100);
	server.crash();
	server.holds.insert(Trestore);
	submit(read);
	mount.idle(100);
	close_file();
	mount.idle();
	server.release();
	EXPECT_EQ(read.moved, 100);
	EXPECT_TRUE(server.fids.empty());
}

/* The harness finds any leak. */
TEST_F(FsClosing, at_any_stage_ends_with_the_mount)
{
	p9rdma_opening sent, abandoned;
	FakeIo read(0, 30000);

	ASSERT_EQ(fs.open(fs.root, "g", O_RDWR, sent), 0);
	server.holds = { Tclunk, Topenat, Tflush, Tpread };
	fs.close(sent);
	submit(read);
	close_file();
	kill();
	EXPECT_EQ(fs.open(fs.root, "h", O_RDWR, abandoned), -EINTR);
	mount.idle();
	EXPECT_EQ(server.held.size(), 4);
	p9rdma_unmount(mount.trans);
	p9rdma_tear_down(mount.trans);
	EXPECT_EQ(read.error, -EIO);
}

TEST_F(FsClosing, in_an_outage_ends_with_the_mount)
{
	begin_outage();
	mount.reconnect_timeout_ms = 5000;
	close_file(true);
	EXPECT_EQ(mount.now_ms, 5000);
}
