// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The engine on each family of card. */
#include <gtest/gtest.h>

#include <list>

#include "traffic.hpp"

namespace
{

using Family = testing::TestWithParam<Profile>;

INSTANTIATE_TEST_SUITE_P(Each, Family, testing::ValuesIn(profiles::all),
			 testing::PrintToStringParamName());

long work_requests_to_write(const Profile &profile)
{
	FakeNfsd nfsd({ .limits = profile });

	EXPECT_TRUE(write(nfsd, 1 << 20));
	return nfsd.device.work_requests;
}

} // namespace

TEST_P(Family, serves_calls_of_each_size_with_or_without_bounce_buffers)
{
	for (const bool bounces : { false, true }) {
		Profile profile = GetParam();

		profile.mapping_bounces = bounces;

		FakeNfsd nfsd({ .limits = profile });

		EXPECT_TRUE(getattr(nfsd));
		for (const u32 size : { 1, 4096, 5000, 300001, 1 << 20 }) {
			EXPECT_TRUE(write(nfsd, size)) << size;
			EXPECT_TRUE(read(nfsd, size)) << size;
		}
		EXPECT_FALSE(nfsd.closed) << nfsd.cause;
	}
}

TEST_P(Family, reads_segments_that_start_within_a_page_through_bounce_buffers)
{
	const Data data = client::pattern(40000, 1);
	Profile profile = GetParam();

	profile.mapping_bounces = true;

	FakeNfsd nfsd({ .limits = profile });
	const auto request = nfsd.send(
		{ .reads = { { 44, nfsd.device.expose(data, { 100, 20000,
							      19900 }) } },
		  .body = counted(client::rpc_call(1), data) });

	ASSERT_TRUE(request) << nfsd.cause;
	EXPECT_TRUE(request->bytes() ==
		    client::rpc_call(1) + client::opaque(data));
	EXPECT_TRUE(answers(nfsd, *request));
}

TEST_P(Family, has_room_for_four_large_replies_in_scattered_pages)
{
	FakeNfsd nfsd({ .limits = GetParam() });
	const u32 pages = (1 << 20) / RDMAXX_PAGE_SIZE;
	const u32 sges = nfsd.device.size.send_sges;

	EXPECT_GE(nfsd.device.size.send_depth,
		  4 * ((pages + sges - 1) / sges + 1));
}

TEST_P(Family, shares_receives_only_where_its_driver_is_known_to)
{
	const std::set<std::string> known = { "mlx5", "mlx4", "hfi1" };
	const FakeNfsd nfsd({ .limits = GetParam() });
	const bool shares = known.contains(GetParam().name);

	EXPECT_EQ(nfsd.params.shares_receives, shares);
	EXPECT_EQ(nfsd.device.rq->attr.shared, shares);
	EXPECT_EQ(nfsd.device.param.rnr_retry_count != 0, shares);
}

TEST(UnknownDriver, gets_no_shared_receives_whatever_it_claims)
{
	Profile profile = profiles::mlx5;

	profile.driver = RDMAXX_DRIVER_OTHER;

	FakeNfsd nfsd({ .limits = profile });

	EXPECT_FALSE(nfsd.params.shares_receives);
	EXPECT_TRUE(write(nfsd, 300001));
}

TEST(Reads, have_no_more_fragments_than_are_fast_unless_an_iommu_joins_them)
{
	Profile profile = profiles::mlx5;

	/* 16 runs of pages, and the reply. */
	EXPECT_EQ(work_requests_to_write(profile), 6 + 1);
	profile.mapping_merges = true;
	EXPECT_EQ(work_requests_to_write(profile), 1 + 1);
}

TEST(Vectors, are_those_of_the_cards_own_node)
{
	FakeServer server;
	ib_device card;
	Profile profile = profiles::mlx5;
	std::list<FakeNfsd> connections;
	std::set<u32> vectors;

	profile.vectors = 8;
	profile.local_cpus = 3;
	for (int i = 0; i < 8; i++)
		vectors.insert(connections
				       .emplace_back(Options{ .limits = profile,
							      .server = &server,
							      .ib = &card })
				       .device.vector);
	EXPECT_EQ(vectors, (std::set<u32>{ 0, 1, 2 }));
}
