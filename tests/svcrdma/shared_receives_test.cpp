// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Connections that share Receives, and what one of them can do to the others. */
#include <gtest/gtest.h>

#include <list>

#include "traffic.hpp"

using namespace client;

namespace
{

constexpr u32 burst = 64 + 4;

/* A card with one vector, so that all of its connections share. */
class Shared : public testing::Test {
protected:
	Shared()
	{
		options_.limits.vectors = 1;
		server_.max_connections = ~0U;
	}

	FakeNfsd &connect()
	{
		return all_.emplace_back(options_);
	}

	/* Calls that nfsd then keeps. */
	static void send(FakeNfsd &nfsd, u32 calls)
	{
		while (calls--) {
			nfsd.device.deliver(encode({ .body = rpc_call(1) }));
			nfsd.settle();
		}
	}

	static void answer_all(FakeNfsd &nfsd)
	{
		for (const Request &request : std::exchange(nfsd.requests, {}))
			ASSERT_TRUE(answers(nfsd, request));
	}

	u64 receives() const
	{
		return server_.counters[svcrdma_stat_shared_receives];
	}

	FakeServer server_;
	ib_device card_;
	Options options_ = { .limits = profiles::mlx5,
			     .server = &server_,
			     .ib = &card_ };
	std::list<FakeNfsd> all_;
};

} // namespace

TEST_F(Shared, each_further_connection_adds_one_receive)
{
	for (int i = 0; i < 100; i++)
		ASSERT_TRUE(getattr(connect()));
	EXPECT_EQ(receives(), 100 + burst);
	EXPECT_EQ(all_.back().device.param.rnr_retry_count, 7);
	all_.clear();
	EXPECT_EQ(receives(), 0);
}

TEST_F(Shared, only_within_a_vector_and_a_size)
{
	options_.limits.vectors = 2;

	const rdmaxx_rq *first = connect().device.rq;

	EXPECT_NE(connect().device.rq, first);
	EXPECT_EQ(connect().device.rq, first);
	connect();
	options_.inline_size = 8192;
	EXPECT_NE(connect().device.rq, first);
	for (const FakeNfsd &nfsd : all_)
		EXPECT_EQ(nfsd.device.rq->attr.vector, nfsd.device.vector);
}

TEST_F(Shared, not_in_a_queue_that_is_half_taken_or_has_failed)
{
	options_.limits.srq_depth = 64;

	const rdmaxx_rq *first = connect().device.rq;

	while (all_.size() < 32)
		ASSERT_EQ(connect().device.rq, first);

	rdmaxx_rq *second = connect().device.rq;

	EXPECT_NE(second, first);
	second->failed = true;
	EXPECT_NE(connect().device.rq, second);
}

TEST_F(Shared, not_on_iwarp_nor_without_an_srq)
{
	Profile plain = profiles::mlx5;

	plain.srq_depth = 0;
	for (const Profile &limits : { profiles::cxgb4, plain }) {
		FakeNfsd nfsd({ .limits = limits });

		EXPECT_FALSE(nfsd.params.shares_receives);
		EXPECT_EQ(nfsd.device.param.rnr_retry_count, 0);
	}
}

TEST_F(Shared, receives_are_posted_in_batches_and_not_allocated)
{
	FakeNfsd &nfsd = connect();

	for (int i = 0; i < 64; i++)
		ASSERT_TRUE(getattr(nfsd));

	const long posts = nfsd.device.rq->posts, before = kernel.allocations;

	for (int i = 0; i < 150; i++)
		ASSERT_TRUE(getattr(nfsd));
	EXPECT_LE(nfsd.device.rq->posts - posts, 10);
	EXPECT_EQ(kernel.allocations, before);
}

TEST_F(Shared, what_clients_keep_is_replaced_and_later_freed)
{
	FakeNfsd &polite = connect();

	for (int i = 0; i < 20; i++)
		send(connect(), burst);
	EXPECT_GT(polite.device.receives().size(), 64);
	EXPECT_TRUE(write(polite, 5000));
	for (FakeNfsd &nfsd : all_)
		answer_all(nfsd);
	for (int i = 0; i < 8 && polite.device.rq->work_due_ms; i++)
		polite.tick();
	EXPECT_FALSE(polite.device.rq->work_due_ms);
	EXPECT_EQ(receives(), 21 + burst);
}

TEST_F(Shared, half_sent_messages_leave_the_others_their_receives)
{
	FakeNfsd &polite = connect();

	for (int i = 0; i < 200; i++)
		connect().device.begin_message(Data(1024, 7));
	for (int i = 0; i < 300; i++)
		ASSERT_TRUE(getattr(polite));
}

TEST_F(Shared, a_client_that_passes_its_credits_is_closed_alone)
{
	FakeNfsd &polite = connect(), &flood = connect();

	send(flood, burst);
	EXPECT_FALSE(flood.closed);
	send(flood, 500);
	EXPECT_EQ(flood.cause,
		  "the client sent more calls than it has credits");
	EXPECT_EQ(flood.requests.size(), burst);
	EXPECT_LT(receives(), 2 * burst + 20);
	EXPECT_TRUE(getattr(polite));
}

TEST_F(Shared, the_pool_follows_bursts_up_and_down)
{
	FakeNfsd &first = connect(), &second = connect();

	for (u32 i = 0; i < burst; i++)
		(i % 2 ? first : second)
			.device.deliver(encode({ .body = rpc_call(1) }));
	first.settle();
	second.settle();
	EXPECT_EQ(server_.counters[svcrdma_stat_receive_shortages], 0);
	EXPECT_GE(first.device.receives().size(), 2 * burst);
	answer_all(first);
	answer_all(second);
	for (int i = 0; i < 400; i++) {
		ASSERT_TRUE(getattr(first));
		if (i % 20 == 0)
			first.tick();
	}
	EXPECT_LE(receives(), burst + 2 + 2 * RDMAXX_POLL_BATCH);
}

TEST_F(Shared, a_single_receive_serves_every_credit)
{
	server_.max_shared_receives = 1;

	FakeNfsd &first = connect(), &second = connect();

	EXPECT_EQ(first.device.receives().size(), 1);
	send(first, burst);
	EXPECT_TRUE(write(second, 100000) && read(second, 100000));
	answer_all(first);
	EXPECT_EQ(server_.counters[svcrdma_stat_receive_shortages], burst + 2);
}

TEST_F(Shared, without_memory_a_reply_refills_the_empty_pool)
{
	FakeNfsd &first = connect(), &second = connect();

	ASSERT_TRUE(getattr(first));
	for (u32 i = 0; !first.device.receives().empty(); i++) {
		kernel.fail_call(1, "alloc");
		send(i % 2 ? first : second, 1);
	}
	kernel.fail_call(0);
	first.reply(first.requests.front().call, Reply(rpc_reply()));
	first.device.rq->poll();
	EXPECT_EQ(second.device.receives().size(), 1);
	first.tick(SVCRDMA_MEMORY_WAIT_MS);
	EXPECT_GE(second.device.receives().size(), burst);
	EXPECT_FALSE(first.closed || second.closed);
}

/* The fake sees to it that each is wiped before it is posted again. */
TEST_F(Shared, a_closing_connection_gives_back_all_but_what_nfsd_has)
{
	FakeNfsd &polite = connect(), &gone = connect();
	const auto kept = gone.send({ .body = rpc_call(1) });

	gone.device.deliver(encode(write_call(gone, Data(9000))));
	gone.settle(false);
	gone.device.deliver(encode({ .body = rpc_call(1) }));
	gone.device.begin_message(Data(1024, 7));
	svcrdma_shutdown(gone.engine);
	EXPECT_EQ(gone.device.waited_ms, 0);

	/* The next connection has all of them posted, and needs none made. */
	const u64 before = receives();

	EXPECT_EQ(connect().device.receives().size(), burst + 2);
	EXPECT_EQ(receives(), std::max<u64>(before, burst + 2));
	all_.pop_back();
	EXPECT_TRUE(getattr(polite));
	svcrdma_shutdown(polite.engine);
	EXPECT_EQ(card_.domains, 0);
	EXPECT_EQ(kept->bytes(), rpc_call(1));
}

TEST_F(Shared, receives_that_a_device_loses_are_made_up_for)
{
	server_.max_shared_receives = 4;

	FakeNfsd &polite = connect();
	long waited_ms = 0;

	for (int i = 0; i < 20; i++) {
		FakeNfsd gone(options_);

		gone.device.reports_last_wqe = false;
		gone.device.begin_message(Data(1024, 7));
		svcrdma_shutdown(gone.engine);
		waited_ms += gone.device.waited_ms;
		ASSERT_TRUE(getattr(polite));
	}
	EXPECT_EQ(waited_ms, 2000);
}

TEST_F(Shared, a_write_wakes_one_thread_once_it_has_spares)
{
	options_.limits.node = 3;

	FakeNfsd &nfsd = connect();

	for (const long dispatches : { 2, 3, 4 }) {
		ASSERT_TRUE(write(nfsd, 4096));
		EXPECT_EQ(nfsd.dispatches, dispatches);
	}
	svcrdma_shrink(nfsd.engine);
	nfsd.device.deliver(encode(write_call(nfsd, Data(4096))));
	nfsd.settle();
	EXPECT_EQ(kernel.last_node, 3);
}

TEST_F(Shared, an_idle_connection_keeps_only_small_send_buffers)
{
	FakeNfsd &nfsd = connect();

	for (int i = 0; i < 15; i++) {
		ASSERT_TRUE(nfsd.answer(*nfsd.send({ .body = rpc_call(1) }),
					Reply(Data(i < 5 ? 3000 : 100))));
	}
	for (int i = 0; i < 4; i++)
		nfsd.tick();
	EXPECT_LT(nfsd.counters[svcrdma_stat_memory_bytes], 8192);
}
