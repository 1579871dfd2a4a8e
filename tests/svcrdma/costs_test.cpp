// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The data path's rules, as counts. */
#include <gtest/gtest.h>

#include "traffic.hpp"

namespace
{

void mixed_load(FakeNfsd &nfsd)
{
	for (int round = 0; round < 20; round++)
		ASSERT_TRUE(getattr(nfsd));
	ASSERT_TRUE(write(nfsd, 1 << 20) && read(nfsd, 1 << 20));
}

} // namespace

TEST(Cost, of_inline_calls_is_one_doorbell_and_one_thread_each)
{
	FakeNfsd nfsd;

	for (int round = 0; round < 112; round++)
		ASSERT_TRUE(getattr(nfsd));
	EXPECT_EQ(nfsd.device.doorbells, 112);
	/* Every sixteenth Send is signalled, to get the buffers back. */
	EXPECT_EQ(nfsd.device.completions, 112 + 7);
	EXPECT_EQ(nfsd.dispatches, 112);
}

TEST(Cost, of_a_scattered_mebibyte_is_nine_work_requests)
{
	FakeNfsd nfsd;

	ASSERT_TRUE(read(nfsd, 1 << 20));
	EXPECT_EQ(nfsd.device.work_requests, 9);
	EXPECT_EQ(nfsd.device.doorbells, 1);
	EXPECT_EQ(nfsd.device.completions, 2);
	EXPECT_EQ(nfsd.dispatches, 1);

	kernel.fragmented = true;
	EXPECT_TRUE(write(nfsd, 1 << 20));
	kernel.fragmented = false;
	EXPECT_EQ(nfsd.device.work_requests, 9 + 9);
	EXPECT_EQ(nfsd.device.doorbells, 1 + 2);
	EXPECT_EQ(nfsd.device.completions, 2 + 2);
	EXPECT_EQ(nfsd.dispatches, 1 + 2);
}

TEST(Cost, of_a_mebibyte_written_to_runs_is_one_read_and_the_send)
{
	FakeNfsd nfsd;

	ASSERT_TRUE(write(nfsd, 1 << 20));
	EXPECT_EQ(nfsd.device.work_requests, 2);
}

TEST(Cost, on_iwarp_is_a_region_for_each_32_pages_even_in_runs)
{
	FakeNfsd nfsd({ .limits = profiles::siw });

	ASSERT_TRUE(write(nfsd, 1 << 20));
	EXPECT_EQ(nfsd.device.work_requests, 8 * 2 + 1);
}

TEST(Cost, in_a_steady_state_has_no_allocation)
{
	for (const Profile &limits : { profiles::rxe, profiles::siw }) {
		FakeNfsd nfsd({ .limits = limits });

		for (int round = 0; round < 8; round++)
			mixed_load(nfsd);

		const long before = kernel.allocations;

		mixed_load(nfsd);
		nfsd.tick();
		mixed_load(nfsd);
		EXPECT_EQ(kernel.allocations, before);
	}
}

TEST(Cost, of_an_idle_connection_returns_to_that_of_a_new_one)
{
	FakeNfsd nfsd;
	const long fresh = kernel.held;
	int trims = 0;

	mixed_load(nfsd);
	EXPECT_GT(kernel.held, fresh + 256);
	for (; nfsd.tick_due && trims < 9; trims++)
		nfsd.tick();
	EXPECT_EQ(trims, 2);
	EXPECT_EQ(kernel.held, fresh);
}
