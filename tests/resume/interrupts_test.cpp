// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* A mount that can resume leaves a queue whose interrupts have stopped. */
#include <gtest/gtest.h>

#include "simulation.hpp"

namespace
{

class Interrupts : public testing::Test, protected Simulation {};

} // namespace

TEST_F(Interrupts, that_have_stopped_make_a_mount_reconnect)
{
	ASSERT_EQ(mount->call(attach(1, 0, "")).error, 0);
	mount->device.queue.interrupt.to_lose = ~0U;
	for (int left = 19; left; left--)
		ASSERT_EQ(mount->call(getattr(0)).reply.type(), Tgetattr + 1);
	EXPECT_EQ(mount->counters[p9rdma_stat_interrupts_lost],
		  RDMAXX_MOST_LOST_IN_A_ROW);
	EXPECT_EQ(mount->counters[p9rdma_stat_reconnects], 1);
}
