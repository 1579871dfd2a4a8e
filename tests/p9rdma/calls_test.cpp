// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Requests, their data, and replies that are wrong. */
#include <gtest/gtest.h>

#include <random>

#include "file_server.hpp"

namespace
{

struct Calls : testing::Test {
	FakeMount mount;
	FileServer server{ mount };
};

} // namespace

TEST_F(Calls, move_any_buffer_both_ways)
{
	std::mt19937 random(9);

	mount.connect();
	for (int round = 0; round < 200; round++) {
		std::vector<Buffer::Piece> pieces(1 + random() % 4);

		for (Buffer::Piece &piece : pieces) {
			const u32 grain = random() % 2 ? 4096 : 1;

			piece = { static_cast<u32>(random() % 4096 / grain *
						   grain),
				  static_cast<u32>(
					  (random() % 20000 / grain + 1) *
					  grain) };
		}

		Buffer from(pieces), to(pieces);
		const Data data = pattern(from.contents().size(), round);
		const u32 size = data.size();

		server.invalidates = round % 2;
		from.fill(data);
		ASSERT_EQ(mount.call(transfer(Twrite, 0, 1, 0, size), &from)
				  .data_length,
			  size);

		const Answer answer =
			mount.call(transfer(Tread, 3, 1, 0, size), &to);

		ASSERT_EQ(to.contents(), data) << round;
		ASSERT_EQ(answer.reply,
			  Message(Tread + 1, 3).add(size).set(0, 4, 11 + size));
	}
	EXPECT_GT(mount.counters[p9rdma_stat_zero_copy_bytes], 1 << 20);
}

TEST_F(Calls, carry_a_mebibyte_in_one_message_if_the_device_can)
{
	Buffer buffer({ { 100, 1 << 20 } });
	const Message write = transfer(Twrite, 0, 1, 0, 1 << 20);

	mount.connect();
	EXPECT_EQ(mount.call(write, &buffer).data_length, 1 << 20);
	EXPECT_EQ(mount.counters[p9rdma_stat_zero_copy_bytes], 1 << 20);
	EXPECT_EQ(mount.counters[p9rdma_stat_rdma_read_bytes], 1 << 20);
	EXPECT_EQ(mount.counters[p9rdma_stat_rdma_write_bytes], 0);
	EXPECT_EQ(mount.counters[p9rdma_stat_memory_bytes], 2 * 8192);
	EXPECT_EQ(mount.device.doorbells, 1);
	EXPECT_EQ(mount.device.local_invalidations, 0);
}

TEST(Registrations, are_fenced_on_rxe_alone)
{
	for (const Profile &limits : { profiles::rxe, profiles::siw }) {
		FakeMount mount;
		FileServer server(mount);
		Buffer buffer({ { 0, 30000 } });

		mount.device.limits = limits;
		mount.connect();
		mount.call(transfer(Twrite, 0, 1, 0, 30000), &buffer);
		EXPECT_EQ(mount.device.fences,
			  limits.driver == RDMAXX_DRIVER_RXE);
	}
}

TEST_F(Calls, are_short_where_a_region_is_a_page_too_small)
{
	Buffer buffer({ { 100, 1 << 20 } });

	mount.device.limits = profiles::siw;
	mount.connect();
	EXPECT_EQ(mount.call(transfer(Twrite, 0, 1, 0, 1 << 20), &buffer)
			  .data_length,
		  (1 << 20) - 100);
}

TEST_F(Calls, carry_a_short_write_on_to_its_end_or_its_error)
{
	Data file;
	size_t room = 0;

	mount.whole_writes = true;
	mount.connect();
	mount.server = [&] {
		if (mount.device.inbox.empty())
			return;

		const Message request = mount.take();
		Data data = request.from(23);

		data.resize(std::min<size_t>((request.count() + 1) / 2,
					     room - file.size()));
		if (request.type() & Placed)
			REQUIRE(mount.device.move(request, data, true));
		EXPECT_EQ(request.get(11, 8), 7 + file.size());
		file.insert(file.end(), data.begin(), data.end());
		mount.device.deliver(
			data.empty() ?
				Message(Rlerror, request.tag()).add(ENOSPC) :
				Message(Twrite + 1, request.tag())
					.add(data.size()));
	};
	for (const u32 size : { 1000, 50000 }) {
		const Data data = pattern(size);
		Message request = transfer(Twrite, 3, 1, 7, size);
		Buffer buffer({ { 3, size / 4 }, { 0, size - size / 4 } });
		Buffer *apart = size > 1024 ? &buffer : nullptr;

		buffer.fill(data);
		request.append(apart ? Data() : data);
		file.clear();
		room = size;
		EXPECT_EQ(mount.call(request, apart).reply,
			  Message(Twrite + 1, 3).add(size));
		EXPECT_EQ(file, data);
		file.clear();
		room = size - 1;
		EXPECT_EQ(mount.call(request, apart).reply,
			  Message(Rlerror, 3).add(ENOSPC));
	}
}

TEST_F(Calls, reach_a_server_without_the_extension_as_plain_9p)
{
	Buffer buffer({ { 7, 65512 } });
	const Data data = pattern(65512);

	mount.private_data.clear();
	mount.connect();
	buffer.fill(data);
	mount.call(version(65536));
	mount.call(transfer(Twrite, 5, 1, 99, 65512), &buffer);
	EXPECT_EQ(server.seen.at(0), version(65536));
	EXPECT_EQ(server.seen.at(1),
		  transfer(Twrite, 0, 1, 99, 65512).append(data));
}

TEST_F(Calls, take_one_doorbell_one_wake_up_and_no_allocation)
{
	mount.connect();

	const long allocations = kernel.allocations;

	for (int i = 0; i < 100; i++)
		mount.call(getattr());
	EXPECT_EQ(kernel.allocations, allocations);
	EXPECT_EQ(mount.device.doorbells, 100);
	EXPECT_EQ(mount.wake_ups, 100);
}

TEST_F(Calls, work_on_the_smallest_queues)
{
	Buffer buffer({ { 0, 30000 } });

	mount.device.limits.queue_depth = 4;
	server.invalidates = false;
	mount.connect();
	for (int i = 0; i < 20; i++) {
		EXPECT_EQ(mount.call(getattr()).error, 0);
		EXPECT_EQ(mount.call(transfer(Twrite, 0, 1, 0, 30000), &buffer)
				  .error,
			  0);
	}
}

TEST_F(Calls, that_are_too_long_fail_alone)
{
	mount.connect();
	EXPECT_EQ(mount.call(attach(0, 0, std::string(9000, 'x'))).error,
		  -EMSGSIZE);
	EXPECT_EQ(mount.call(getattr()).error, 0);
}

TEST_F(Calls, never_get_an_earlier_reply_sent_again)
{
	mount.connect();
	mount.call(getattr());
	mount.server = [&] {
		mount.take();
		mount.device.deliver(
			Message(Tgetattr + 1, server.seen[0].tag()));
		mount.server = [] {};
	};
	EXPECT_EQ(mount.call(getattr()).error, -EIO);
	EXPECT_TRUE(mount.logged("repeated tag"));
}

/* The fake device aborts if the region is unmapped while it can still open. */
TEST_F(Calls, distrust_an_invalidation_that_overtakes_its_registration)
{
	Buffer buffer({ { 0, 30000 } });

	mount.connect();
	mount.device.silent = true;
	mount.server = [&] {
		if (mount.now_ms) {
			mount.device.silent = false;
		} else if (!mount.device.receives().empty()) {
			const Message request =
				mount.device.posted.back().sent.data;

			mount.device.deliver(
				Message(Twrite + 1, request.tag()).add(1),
				request.key());
		}
	};
	EXPECT_EQ(mount.call(transfer(Twrite, 0, 1, 0, 30000), &buffer).error,
		  0);
	EXPECT_EQ(mount.device.local_invalidations, 1);
}

TEST(BadReplies, end_the_mount_and_reach_no_caller)
{
	const struct {
		Message (*reply)(int tag);
		const char *cause;
	} cases[] = {
		{ [](int tag) { return Message(Tclunk + 1, tag); },
		  "reply_type" },
		{ [](int tag) {
			 return Message(Tgetattr + 1, tag).set(0, 4, 8);
		 },
		  "reply_size" },
		{ [](int tag) {
			 return Message(Tgetattr + 1, tag).append(Data(9000));
		 },
		  "link_failed" },
	};

	for (const auto &c : cases) {
		FakeMount mount;

		mount.connect();
		mount.server = [&] {
			if (!mount.device.inbox.empty())
				mount.device.deliver(
					c.reply(mount.take().tag()));
		};
		EXPECT_EQ(mount.call(getattr()).error, -EIO) << c.cause;
		EXPECT_EQ(mount.errors, std::vector<std::string>{ c.cause });
	}
}

TEST_F(Calls, are_timed_and_seen_while_the_server_has_them)
{
	using Times = std::vector<u64>;

	rdmaxx_depth depth{};

	mount.connect();
	mount.server = [&] {
		if (mount.device.inbox.empty())
			return;
		kernel.now_us += 40;
		depth = {};
		p9rdma_depth(mount.trans, &depth);
		server.answer_all();
	};
	for (int round = 0; round < RDMAXX_SENDS_PER_SAMPLE; round++)
		ASSERT_EQ(mount.call(getattr()).error, 0);
	EXPECT_EQ(depth.calls[RDMAXX_SERVICE], 1);
	EXPECT_EQ(depth.oldest_us[RDMAXX_SERVICE], 40);
	EXPECT_EQ(mount.times_us[RDMAXX_QUEUE], Times(RDMAXX_SENDS_PER_SAMPLE));
	EXPECT_EQ(mount.times_us[RDMAXX_SERVICE],
		  Times(RDMAXX_SENDS_PER_SAMPLE, 40));
	EXPECT_EQ(mount.times_us[RDMAXX_WIRE].size(), 1);
}
