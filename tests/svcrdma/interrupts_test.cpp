// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* How each family of card arms a queue, and interrupts that come late or never. */
#include <gtest/gtest.h>

#include "traffic.hpp"

namespace
{

struct Interrupts : testing::TestWithParam<Profile> {
	u64 lost() const
	{
		return nfsd.counters[svcrdma_stat_interrupts_lost] +
		       nfsd.server.counters[svcrdma_stat_interrupts_lost];
	}

	void tick(int times = 1)
	{
		while (times--) {
			nfsd.tick();
			nfsd.settle();
		}
	}

	/* The call, which has been stuck, needs one tick and no more. */
	void expect_healed()
	{
		ASSERT_TRUE(nfsd.requests.empty());
		tick();
		ASSERT_EQ(nfsd.requests.size(), 1);
		EXPECT_TRUE(answers(nfsd, std::exchange(nfsd.requests, {})[0]));
	}

	void send_write()
	{
		EXPECT_FALSE(nfsd.send(write_call(nfsd, Data(5000, 1))));
	}

	FakeNfsd nfsd{ { .limits = GetParam() } };
	Interrupt &sends = nfsd.device.queue.interrupt;
};

INSTANTIATE_TEST_SUITE_P(Each, Interrupts, testing::ValuesIn(profiles::all),
			 testing::PrintToStringParamName());

} // namespace

/* A small READ leaves a completion behind, which the WRITE's arming then finds. */
TEST_P(Interrupts, come_for_a_queue_that_was_not_empty_when_it_was_armed)
{
	for (int i = 0; i < 20; i++) {
		ASSERT_TRUE(read(nfsd, 4096)) << i;
		ASSERT_TRUE(nfsd.device.queue.entries.size());
		ASSERT_FALSE(nfsd.device.event);

		/* The thread polls before the Read is done. */
		nfsd.device.deliver(encode(write_call(nfsd, Data(16384, 1))));
		nfsd.dispatch();
		nfsd.settle();
		ASSERT_EQ(nfsd.requests.size(), 1) << i;
		ASSERT_TRUE(answers(nfsd, std::exchange(nfsd.requests, {})[0]));
	}
	tick(3);
	EXPECT_EQ(lost(), 0);
}

TEST_P(Interrupts, one_that_is_lost_for_a_read_is_made_up_for_and_counted)
{
	sends.to_lose = 1;
	send_write();
	expect_healed();
	tick(2);
	EXPECT_EQ(nfsd.counters[svcrdma_stat_interrupts_lost], 1);
	EXPECT_TRUE(write(nfsd, 5000));
	tick(5);
	EXPECT_EQ(lost(), 1);
	EXPECT_FALSE(nfsd.closed);
}

TEST_P(Interrupts, one_that_is_lost_on_an_idle_connection_is_too)
{
	ASSERT_TRUE(getattr(nfsd));
	tick(5);
	ASSERT_FALSE(nfsd.tick_due);
	nfsd.device.rq->interrupt.to_lose = 1;
	EXPECT_FALSE(nfsd.send({ .body = client::rpc_call(1) }));
	expect_healed();
	tick();
	EXPECT_EQ(lost(), 1);
	EXPECT_EQ(nfsd.counters[svcrdma_stat_interrupts_lost],
		  !nfsd.params.shares_receives);
	EXPECT_TRUE(getattr(nfsd));
}

TEST_P(Interrupts, one_that_is_late_is_not_counted)
{
	sends.to_lose = 1;
	send_write();
	expect_healed();
	tick();
	rdmaxx_note_interrupt(&sends.arming);
	tick(5);
	EXPECT_EQ(lost(), 0);
}

TEST_P(Interrupts, none_is_counted_for_a_slow_client_or_a_stuck_nfsd)
{
	nfsd.device.silent = true;
	send_write();
	tick(5);
	nfsd.device.silent = false;
	nfsd.device.run();
	for (int i = 0; i < 5; i++)
		nfsd.tick();
	nfsd.settle();
	EXPECT_EQ(nfsd.requests.size(), 1);
	tick(5);
	EXPECT_EQ(lost(), 0);
}

TEST_P(Interrupts, that_have_stopped_close_the_connection)
{
	sends.to_lose = ~0U;
	for (int i = 0; i < RDMAXX_MOST_LOST_IN_A_ROW; i++) {
		ASSERT_FALSE(nfsd.closed);
		send_write();
		expect_healed();
		tick(2);
	}
	EXPECT_EQ(lost(), RDMAXX_MOST_LOST_IN_A_ROW);
	EXPECT_EQ(nfsd.status, RDMAXX_STATUS_NO_INTERRUPTS);
}
