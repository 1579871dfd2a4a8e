// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Which stage a call's time is put down to, and what is seen of it meanwhile. */
#include <gtest/gtest.h>

#include "traffic.hpp"

namespace
{

using Times = std::vector<u64>;

struct Timing : testing::Test {
	/* The calls and the oldest's age, for each stage in turn. */
	Times depth() const
	{
		rdmaxx_depth found{};
		Times all;

		svcrdma_depth(nfsd.engine, &found);
		for (int stage = 0; stage < RDMAXX_NR_STAGES; stage++)
			all.insert(all.end(), { found.calls[stage],
						found.oldest_us[stage] });
		return all;
	}

	void arrive(const client::Message &message)
	{
		nfsd.device.deliver(encode(message));
		nfsd.interrupt();
	}

	void complete_after(u64 us)
	{
		kernel.now_us += us;
		nfsd.device.run(true);
		svcrdma_signalled(nfsd.engine);
	}

	void dispatch_after(u64 us)
	{
		kernel.now_us += us;
		nfsd.dispatch();
	}

	void tick()
	{
		kernel.now_us += 2000000;
		nfsd.tick();
	}

	FakeNfsd nfsd;
};

} // namespace

TEST(Bucket, ends_at_each_power_of_four)
{
	EXPECT_EQ(rdmaxx_bucket_of(0), 0);
	for (u32 bucket = 0; bucket + 1 < RDMAXX_NR_BUCKETS; bucket++) {
		EXPECT_EQ(rdmaxx_bucket_of(4ULL << 2 * bucket), bucket);
		EXPECT_EQ(rdmaxx_bucket_of((4ULL << 2 * bucket) + 1),
			  bucket + 1);
	}
	EXPECT_EQ(rdmaxx_bucket_of(~0ULL), RDMAXX_NR_BUCKETS - 1);
}

TEST_F(Timing, tells_the_wait_for_a_thread_from_the_file_system)
{
	arrive({ .body = client::rpc_call(1) });
	kernel.now_us += 20;
	arrive({ .body = client::rpc_call(1) });
	kernel.now_us += 10;
	EXPECT_EQ(depth(), Times({ 2, 30, 0, 0, 0, 0 }));
	nfsd.dispatch(1);
	kernel.now_us += 500;
	EXPECT_EQ(depth(), Times({ 1, 510, 1, 500, 0, 0 }));
	nfsd.dispatch();
	for (const Request &request : std::exchange(nfsd.requests, {}))
		EXPECT_TRUE(answers(nfsd, request));
	EXPECT_EQ(depth(), Times(6));
	EXPECT_EQ(nfsd.times_us[RDMAXX_QUEUE], Times({ 30, 510 }));
	EXPECT_EQ(nfsd.times_us[RDMAXX_SERVICE], Times({ 500, 0 }));
}

TEST_F(Timing, ends_a_read_at_its_interrupt_however_late_the_thread_is)
{
	arrive(write_call(nfsd, Data(8192)));
	dispatch_after(0);
	kernel.now_us += 5;
	EXPECT_EQ(depth(), Times({ 0, 0, 0, 0, 1, 5 }));
	complete_after(35);
	tick();
	tick();
	EXPECT_EQ(depth(), Times({ 1, 4000000, 0, 0, 0, 0 }));
	dispatch_after(0);
	EXPECT_EQ(nfsd.times_us[RDMAXX_WIRE], Times({ 40 }));
	EXPECT_EQ(nfsd.times_us[RDMAXX_QUEUE], Times({ 4000000 }));
	EXPECT_TRUE(answers(nfsd, nfsd.requests.at(0)));
	EXPECT_EQ(depth(), Times(6)) << "the client was not what stalled";
}

TEST_F(Timing, samples_the_replies)
{
	for (int round = 0; round < 2 * RDMAXX_SENDS_PER_SAMPLE - 1; round++)
		ASSERT_TRUE(getattr(nfsd));
	nfsd.reply(nfsd.send({ .body = client::rpc_call(1) })->call,
		   Reply(rpc_reply()));
	complete_after(7);
	dispatch_after(900);
	EXPECT_EQ(nfsd.times_us[RDMAXX_WIRE], Times({ 0, 7 }));
}

TEST_F(Timing, shows_a_reply_that_the_client_does_not_take)
{
	const Data data(8192);
	const auto request = nfsd.send({ .writes = { nfsd.device.expose(data) },
					 .body = client::rpc_call(1) });

	nfsd.mark(request->call, 28, data.size());
	nfsd.reply(request->call, Reply(counted(rpc_reply(), data), data));
	tick();
	EXPECT_EQ(depth(), Times(6)) << "it may only be unpolled";
	tick();
	EXPECT_EQ(depth(), Times({ 0, 0, 0, 0, 1, 2000000 }));
	nfsd.settle();
	tick();
	EXPECT_EQ(depth(), Times(6));
}

TEST_F(Timing, traces_a_call_to_the_completion_of_its_send)
{
	std::vector<svcrdma_step> steps;

	ASSERT_TRUE(write(nfsd, 8192));
	EXPECT_TRUE(nfsd.trace.empty());
	nfsd.server.is_tracing = true;
	ASSERT_TRUE(write(nfsd, 8192) && read(nfsd, 4096));
	steps.reserve(nfsd.trace.size());
	for (const auto &[step, value] : nfsd.trace)
		steps.push_back(step);
	EXPECT_EQ(steps,
		  std::vector(
			  { SVCRDMA_RECEIVE, SVCRDMA_READ, SVCRDMA_READ_DONE,
			    SVCRDMA_SEND, SVCRDMA_SEND_DONE, SVCRDMA_RECEIVE,
			    SVCRDMA_WRITE, SVCRDMA_SEND, SVCRDMA_SEND_DONE }));
	EXPECT_EQ(nfsd.trace.at(1).second, 8192);
	EXPECT_EQ(nfsd.trace.at(6).second, 4096);
}
