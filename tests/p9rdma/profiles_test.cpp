// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The engine on each family of card. */
#include <gtest/gtest.h>

#include <cerrno>

#include <p9rdma/link/conn_params.hpp>

#include "file_server.hpp"

namespace
{

struct Family : testing::TestWithParam<Profile> {
	Family()
	{
		mount.device.limits = GetParam();
		mount.whole_writes = true;
	}

	/* Returns how many requests a write and a read of that buffer took. */
	size_t round_trip(Buffer::Piece piece)
	{
		const Data data = pattern(piece.length);
		const size_t before = server.seen.size();
		Buffer from({ piece }), to({ piece });

		from.fill(data);
		EXPECT_EQ(mount.call(transfer(Twrite, 0, 1, 0, piece.length),
				     &from)
				  .data_length,
			  piece.length);
		EXPECT_TRUE(server.file == data);
		EXPECT_EQ(mount.call(transfer(Tread, 0, 1, 0, piece.length),
				     &to)
				  .data_length,
			  piece.length);
		EXPECT_TRUE(to.contents() == data);
		return server.seen.size() - before;
	}

	void call_slow_server(uint64_t ms)
	{
		const uint64_t until_ms = mount.now_ms + ms;

		mount.server = [this, until_ms] {
			server.paused = mount.now_ms < until_ms;
			server.answer_all();
		};
		EXPECT_EQ(mount.call(getattr()).error, 0);
	}

	FakeMount mount;
	FileServer server{ mount };
};

INSTANTIATE_TEST_SUITE_P(Each, Family, testing::ValuesIn(profiles::all),
			 testing::PrintToStringParamName());

} // namespace

TEST_P(Family, moves_data_whether_or_not_the_server_invalidates)
{
	mount.connect();
	for (const bool invalidates : { false, true, false }) {
		server.invalidates = invalidates;
		EXPECT_EQ(round_trip({ 100, 300000 }), 2);
	}
	EXPECT_EQ(mount.device.refusals, 0);
	EXPECT_TRUE(mount.errors.empty());
}

TEST_P(Family, moves_a_ragged_buffer_in_one_request_through_bounce_buffers)
{
	mount.device.limits.mapping_bounces = true;
	mount.connect();
	EXPECT_EQ(round_trip({ 100, 300000 }), 2);
	EXPECT_EQ(round_trip({ 0, 300000 }), 2);
	EXPECT_EQ(mount.counters[p9rdma_stat_zero_copy_bytes], 0);
	EXPECT_EQ(round_trip({ 0, 1 << 18 }), 2);
	EXPECT_EQ(mount.counters[p9rdma_stat_zero_copy_bytes], 2 << 18);
	EXPECT_TRUE(mount.errors.empty());
}

TEST_P(Family, shows_a_server_nothing_but_zeroes_beyond_a_bounced_write)
{
	Buffer buffer({ { 1, 9000 }, { 2, 1000 } });
	Data all(size_t{ 3 } * RDMAXX_PAGE_SIZE);

	mount.connect();
	mount.server = [&] {
		for (const Message &request : mount.device.inbox)
			EXPECT_TRUE(mount.device.move(request, all, true));
		server.answer_all();
	};
	buffer.fill(Data(10000, 1));
	mount.call(transfer(Twrite, 0, 1, 0, 10000), &buffer);
	EXPECT_EQ(std::ranges::count(all, 1), 10000);
	EXPECT_EQ(std::ranges::count(all, 0), all.size() - 10000);
}

TEST_P(Family, outlives_an_abandoned_read)
{
	Buffer buffer({ { 0, 30000 } });
	Data late(10);

	server.invalidates = false;
	mount.connect();
	mount.server = [&] { mount.task_state = P9RDMA_TASK_KILLED; };
	EXPECT_EQ(mount.call(transfer(Tread, 0, 1, 0, 30000), &buffer).error,
		  -EINTR);
	mount.task_state = P9RDMA_TASK_LIVE;
	mount.server = [&] { server.answer_all(); };
	mount.idle();
	EXPECT_FALSE(mount.device.move(server.seen.at(0), late, false));
	EXPECT_EQ(round_trip({ 0, 30000 }), 2);
}

TEST_P(Family, gives_up_on_a_silent_link_within_a_minute)
{
	mount.connect();
	mount.server = [&] { mount.device.silent = true; };
	EXPECT_FALSE(mount.info.reads_denied);
	EXPECT_EQ(mount.call(getattr()).error, -EIO);
	EXPECT_LT(mount.now_ms * 9 / 8, 60000);
	EXPECT_TRUE(mount.logged("silent"));
	EXPECT_EQ(mount.errors.at(0), "link_silent");
}

TEST_P(Family, probes_with_a_read_on_iwarp_alone_and_only_each_30_s)
{
	mount.connect();
	call_slow_server(29000);
	EXPECT_GE(mount.device.probes, 5);
	EXPECT_EQ(mount.device.read_probes, 0);
	call_slow_server(100000);
	EXPECT_EQ(mount.device.read_probes, 3 * GetParam().read_needs_region);
}

TEST_P(Family, issues_no_read_that_the_server_does_not_grant)
{
	/* Where the driver cannot say, we take the server for one that does. */
	mount.device.may_read = GetParam().read_depth_in == Profile::neither;
	mount.connect();
	call_slow_server(100000);
	EXPECT_EQ(mount.info.reads_denied,
		  GetParam().read_needs_region && !mount.device.may_read);
}

TEST(Ocrdma, is_not_offered_the_extension)
{
	const FakeMount mount;
	const auto region_pages_on = [&](const Profile &profile) {
		return p9rdma::propose_params(mount.options, profile)
			.value()
			.regions.max_pages;
	};

	EXPECT_EQ(region_pages_on(profiles::ocrdma), 0);
	EXPECT_GT(region_pages_on(profiles::mlx5), 0);
}

TEST(AnyDevice, that_refuses_a_local_invalidate_is_asked_once)
{
	FakeMount mount;
	FileServer server(mount);
	Buffer buffer({ { 0, 30000 } });

	mount.device.limits = profiles::mlx5;
	mount.device.limits.refuses_local_invalidate = true;
	server.invalidates = false;
	mount.connect();
	for (int i = 0; i < 3; i++)
		EXPECT_EQ(mount.call(transfer(Twrite, 0, 1, 0, 30000), &buffer)
				  .data_length,
			  30000);
	EXPECT_EQ(mount.device.refusals, 1);
}
