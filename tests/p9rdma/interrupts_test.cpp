// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* How each family of card arms a queue, and interrupts that come late or never. */
#include <gtest/gtest.h>

#include "file_server.hpp"

namespace
{

struct Interrupts : testing::TestWithParam<Profile> {
	Interrupts()
	{
		mount.device.limits = GetParam();
		mount.connect();
	}

	s64 lost() const
	{
		return mount.counters[p9rdma_stat_interrupts_lost];
	}

	/* The fake's clock moves only while nothing else can happen. */
	bool call_needs_a_tick()
	{
		const u64 before_ms = mount.now_ms;

		EXPECT_EQ(mount.call(getattr()).error, 0);
		return mount.now_ms != before_ms;
	}

	FakeMount mount;
	FileServer server{ mount };
	Interrupt &interrupt = mount.device.queue.interrupt;
};

INSTANTIATE_TEST_SUITE_P(Each, Interrupts, testing::ValuesIn(profiles::all),
			 testing::PrintToStringParamName());

} // namespace

TEST_P(Interrupts, come_after_a_completion_that_slipped_in_before_the_arming)
{
	Buffer buffer({ { 0, 30000 } });

	/* The client then posts an invalidation while it polls. */
	server.invalidates = false;
	mount.device.runs_before_arming = true;
	EXPECT_EQ(mount.call(transfer(Twrite, 0, 1, 0, 30000), &buffer).error,
		  0);
	EXPECT_FALSE(call_needs_a_tick());
	mount.idle(5000);
	EXPECT_EQ(lost(), 0);
}

TEST_P(Interrupts, one_that_is_lost_is_made_up_for_and_counted)
{
	interrupt.to_lose = 1;
	EXPECT_TRUE(call_needs_a_tick());
	mount.idle(5000);
	EXPECT_EQ(lost(), 1);
	EXPECT_FALSE(mount.tick_at);
	EXPECT_FALSE(call_needs_a_tick());
	EXPECT_TRUE(mount.errors.empty());
}

TEST_P(Interrupts, one_that_is_late_is_not_counted)
{
	interrupt.to_lose = 1;
	EXPECT_TRUE(call_needs_a_tick());
	rdmaxx_note_interrupt(&interrupt.arming);
	mount.idle(5000);
	EXPECT_EQ(lost(), 0);
}

TEST_P(Interrupts, none_is_counted_for_a_slow_server)
{
	mount.server = [&] {
		server.paused = mount.now_ms < 20000;
		server.answer_all();
	};
	EXPECT_TRUE(call_needs_a_tick());
	mount.idle(5000);
	EXPECT_EQ(lost(), 0);
}

TEST_P(Interrupts, that_have_stopped_only_slow_a_mount_that_cannot_resume)
{
	interrupt.to_lose = ~0U;
	for (int i = 0; i < 20; i++)
		ASSERT_TRUE(call_needs_a_tick());
	EXPECT_GT(lost(), RDMAXX_MOST_LOST_IN_A_ROW);
	EXPECT_TRUE(mount.errors.empty());
}
