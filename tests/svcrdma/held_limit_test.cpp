// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The limit on held bytes, clients that stall, and devices that have little. */
#include <gtest/gtest.h>

#include <list>

#include "traffic.hpp"

using namespace client;

namespace
{

constexpr u32 size = 64 << 10;
constexpr const char *stalled =
	"the client has stalled an RDMA Read or a reply";

u64 held(const FakeNfsd &nfsd)
{
	return nfsd.counters[svcrdma_stat_held_bytes];
}

/* The server takes up the WRITEs, and the client answers no RDMA Read. */
void start_writes(FakeNfsd &nfsd, int count, u32 length = size)
{
	while (count--)
		nfsd.device.deliver(encode(write_call(nfsd, Data(length))));
	nfsd.dispatch();
}

/* Returns how many calls it answered. */
int serve(FakeNfsd &nfsd)
{
	int count = 0;

	for (nfsd.settle(); !nfsd.requests.empty(); nfsd.settle(), count++) {
		nfsd.reply(nfsd.requests.front().call, Reply(rpc_reply()));
		nfsd.requests.pop_front();
	}
	return count;
}

class HeldLimit : public testing::Test {
protected:
	HeldLimit()
	{
		server_.max_held_bytes = 4ULL * size;
	}

	FakeServer server_;
	FakeNfsd a_{ { .server = &server_ } }, b_{ { .server = &server_ } },
		c_{ { .server = &server_ } };
};

} // namespace

TEST_F(HeldLimit, gives_one_connection_three_eighths_and_stops_no_inline_call)
{
	server_.max_held_bytes = 6ULL * size;
	start_writes(a_, 5);
	EXPECT_EQ(held(a_), 2 * size);
	EXPECT_EQ(a_.counters[svcrdma_stat_cap_waits], 3);
	EXPECT_TRUE(write(b_, size));

	a_.device.deliver(encode({ .body = rpc_call(1) }));
	a_.dispatch();
	EXPECT_EQ(a_.requests.size(), 1);
	EXPECT_EQ(serve(a_), 6);
	EXPECT_EQ(held(a_), 0);
}

TEST_F(HeldLimit, when_full_serves_connections_in_turn)
{
	start_writes(a_, 1, 2 * size);
	start_writes(b_, 1, 2 * size);
	start_writes(c_, 1);
	EXPECT_EQ(held(c_), 0);
	EXPECT_TRUE(server_.ticks_hastened);

	a_.settle();
	a_.reply(a_.requests.at(0).call, Reply(rpc_reply()));
	start_writes(a_, 1, 2 * size);
	EXPECT_EQ(held(a_), 0);
	EXPECT_EQ(serve(c_), 1);
}

TEST_F(HeldLimit, has_room_for_a_healthy_client_beside_many_that_stall)
{
	std::list<FakeNfsd> stalled;

	server_.max_held_bytes = 256ULL * size;
	for (int count = 1; count <= 60; count++) {
		start_writes(
			stalled.emplace_back(Options{ .server = &server_ }),
			64);
		start_writes(a_, 4);
		/* Beside a few, it need not even go one call at a time. */
		EXPECT_TRUE(count > 4 || held(a_) == 4ULL * size) << count;
		ASSERT_EQ(serve(a_), 4) << count;
		for (int ticks = 0; ticks < 2; ticks++)
			a_.tick(0);
	}
}

TEST_F(HeldLimit, comes_to_be_shared_equally_among_busy_connections)
{
	server_.max_held_bytes = 32ULL * size;
	for (FakeNfsd *each : { &a_, &b_, &c_ })
		start_writes(*each, 32);
	EXPECT_EQ(held(a_), 4 * held(c_));
	for (int round = 0; round < 16; round++) {
		for (FakeNfsd *each : { &a_, &b_, &c_ }) {
			each->settle();
			each->reply(each->requests.at(0).call,
				    Reply(rpc_reply()));
			each->requests.pop_front();
			each->settle();
		}
	}
	EXPECT_EQ(held(a_), 6 * size);
	EXPECT_EQ(held(c_), 6 * size);
}

TEST_F(HeldLimit, lets_a_connection_have_more_once_another_has_left)
{
	server_.max_held_bytes = 8ULL * size;
	start_writes(a_, 3);
	start_writes(b_, 3);
	EXPECT_EQ(held(b_), size);
	svcrdma_shutdown(a_.engine);
	b_.tick();
	b_.dispatch();
	EXPECT_EQ(held(b_), 3 * size);
}

TEST_F(HeldLimit, takes_back_what_idle_connections_kept)
{
	ASSERT_TRUE(write(a_, 2 * size) && read(b_, 2 * size));
	start_writes(c_, 1, 4 * size);
	ASSERT_EQ(held(c_), 0);
	a_.tick(0);
	b_.tick(0);
	/* The last reply was not signalled, so its buffer is still out. */
	EXPECT_LT(a_.counters[svcrdma_stat_pooled_bytes], 2 * 4096);
	EXPECT_EQ(serve(c_), 1);
}

TEST_F(HeldLimit, lets_a_larger_call_go_alone)
{
	start_writes(a_, 1, 5 * size);
	start_writes(b_, 1);
	EXPECT_EQ(held(a_), 5 * size);
	EXPECT_EQ(held(b_), 0);
	EXPECT_EQ(serve(a_), 1);
	EXPECT_EQ(serve(b_), 1);
}

TEST_F(HeldLimit, counts_a_page_for_each_tiny_segment)
{
	ASSERT_TRUE(a_.send({ .writes = { a_.device.expose(
				      Data(9), std::vector<u32>(9, 1)) },
			      .body = rpc_call(1) }));
	EXPECT_EQ(held(a_), 9 * 4096);
}

TEST_F(HeldLimit, that_is_raised_frees_a_waiting_call)
{
	start_writes(a_, 1, 4 * size);
	start_writes(b_, 1);
	server_.max_held_bytes *= 2;
	a_.tick();
	EXPECT_EQ(serve(b_), 1);
}

TEST_F(HeldLimit,
       is_uncharged_by_connections_that_close_holding_waiting_or_woken)
{
	FakeNfsd last({ .server = &server_ });

	start_writes(a_, 1, 4 * size);
	start_writes(b_, 1, 4 * size);
	start_writes(c_, 1, 4 * size);
	start_writes(last, 1, 4 * size);
	for (FakeNfsd *each : { &c_, &a_, &b_ })
		svcrdma_shutdown(each->engine);
	EXPECT_EQ(serve(last), 1);
}

TEST_F(HeldLimit, shortens_the_transfer_timeout)
{
	start_writes(a_, 1, 4 * size);
	start_writes(b_, 1);
	a_.tick(0);
	a_.tick(15000);
	a_.dispatch();
	EXPECT_EQ(a_.cause, stalled);
}

TEST(Stall, of_a_read_closes_the_connection_after_the_timeout)
{
	FakeNfsd nfsd;

	start_writes(nfsd, 1);
	nfsd.tick();
	nfsd.tick(59999);
	nfsd.dispatch();
	EXPECT_FALSE(nfsd.closed);
	nfsd.tick(1);
	nfsd.dispatch();
	EXPECT_EQ(nfsd.cause, stalled);
}

TEST(Stall, of_a_reply_does_too)
{
	FakeNfsd nfsd;
	const auto request =
		nfsd.send({ .reply = nfsd.device.expose(Data(9000)),
			    .body = rpc_call(1) });

	nfsd.reply(request->call, Reply(rpc_reply(), Data(8000)));
	nfsd.tick();
	nfsd.tick(60000);
	nfsd.dispatch();
	EXPECT_EQ(nfsd.cause, stalled);
}

TEST(Stall, of_nfsd_is_not_blamed_on_the_client)
{
	FakeNfsd nfsd;

	start_writes(nfsd, 1);
	nfsd.device.run();
	nfsd.tick();
	nfsd.tick(600000);
	EXPECT_EQ(serve(nfsd), 1);
	EXPECT_FALSE(nfsd.closed);
}

TEST(Shrinker, frees_every_spare_without_sleeping)
{
	FakeNfsd nfsd({ .limits = profiles::siw });

	ASSERT_TRUE(write(nfsd, 1 << 20) && read(nfsd, 5000) && getattr(nfsd));

	const u64 before = nfsd.counters[svcrdma_stat_pooled_bytes];

	kernel.atomic = true;

	const u64 freed = svcrdma_shrink(nfsd.engine);

	kernel.atomic = false;
	EXPECT_GT(freed, 1 << 20);
	EXPECT_EQ(nfsd.counters[svcrdma_stat_pooled_bytes], before - freed);
	EXPECT_TRUE(write(nfsd, 1 << 20));
}

TEST(SmallDevice, works_with_one_sge_four_entries_and_one_region)
{
	for (const bool needs_region : { false, true }) {
		FakeNfsd nfsd({ .limits = limits_of(4, 8, 1, 1, 1, 1,
						    needs_region, true),
				.regions = 1 });

		EXPECT_TRUE(write(nfsd, 1 << 20) && read(nfsd, 1 << 20));
		EXPECT_GT(nfsd.counters[svcrdma_stat_stalls], 0);
	}
}

TEST(SmallDevice, shares_its_few_regions_among_many_reads)
{
	FakeNfsd nfsd({ .limits = profiles::siw, .regions = 3 });

	start_writes(nfsd, 8, 1 << 20);
	EXPECT_EQ(nfsd.device.posted.size(), 3);
	EXPECT_EQ(serve(nfsd), 8);
	for (int ticks = 0; ticks < 3; ticks++)
		nfsd.tick();
	EXPECT_EQ(nfsd.device.regions_left, 2);
}

TEST(SmallDevice, with_no_region_at_all_is_refused_at_once)
{
	const FakeNfsd nfsd({ .limits = profiles::siw, .regions = 0 });

	EXPECT_EQ(nfsd.cause, "the device has no memory region left");
}
