// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Credits, errors, invalidation and callbacks, as the client sees them. */
#include <gtest/gtest.h>

#include "traffic.hpp"

using namespace client;

namespace
{

constexpr u32 callback_credits = 4;
constexpr size_t all_receives = 64 + callback_credits;

/* The refusal is answered and logged, and costs the client nothing more. */
void expect_refusal(FakeNfsd &nfsd, const std::optional<Message> &reply,
		    const std::string &cause)
{
	ASSERT_TRUE(reply);
	EXPECT_EQ(reply->procedure, rdma_error);
	EXPECT_EQ(reply->body, words({ 2 }));
	EXPECT_EQ(nfsd.refusal, cause);
	EXPECT_EQ(nfsd.counters[svcrdma_stat_calls_refused], 1);
	EXPECT_EQ(nfsd.free_credits(), all_receives);
	EXPECT_FALSE(nfsd.closed);
	EXPECT_TRUE(write(nfsd, 5000));
}

std::optional<u32> invalidated_by_reply(FakeNfsd &nfsd, const Chunk &chunk)
{
	const auto request = nfsd.send({ .reply = chunk, .body = rpc_call(1) });

	nfsd.reply(request->call, Reply(rpc_reply()));
	nfsd.settle();
	return nfsd.device.sent.back().invalidated;
}

} // namespace

TEST(Credits, every_one_granted_has_its_receive_before_the_reply_goes)
{
	FakeNfsd nfsd({ .may_share_receives = false });
	const Reply reply(rpc_reply());

	for (u32 xid = 0; xid < 64; xid++)
		nfsd.device.deliver(
			encode({ .xid = xid, .body = rpc_call(xid) }));
	nfsd.settle();
	ASSERT_EQ(nfsd.requests.size(), 64);
	for (u32 xid = 0; xid < 64; xid++) {
		EXPECT_EQ(nfsd.requests[xid].bytes(), rpc_call(xid));
		nfsd.reply(nfsd.requests[xid].call, reply);
		nfsd.settle();
		EXPECT_EQ(nfsd.device.sent[0].receives_posted,
			  callback_credits + xid + 1);
		EXPECT_EQ(nfsd.take_sent()->credits, 64);
	}
}

TEST(Credits, a_client_that_takes_no_replies_runs_out_of_credits)
{
	FakeNfsd nfsd;
	const Reply reply(rpc_reply());
	size_t calls = 0;

	for (; nfsd.free_credits() && calls < 1000; calls++) {
		svcrdma_message message;
		bool more;

		nfsd.device.deliver(encode({ .body = rpc_call(1) }));
		nfsd.interrupt();

		svcrdma_call *call = svcrdma_next(nfsd.engine, &more);

		ASSERT_TRUE(svcrdma_process(nfsd.engine, call, &nfsd.thread,
					    &message));
		ASSERT_EQ(nfsd.reply(call, reply), 0);
	}
	EXPECT_EQ(calls, nfsd.device.size.send_depth + all_receives);
	nfsd.settle();
	EXPECT_EQ(nfsd.device.sent.size(), calls);
}

TEST(Credits, a_dropped_call_closes_the_connection)
{
	FakeNfsd nfsd;

	nfsd.tick(20000);
	svcrdma_drop(nfsd.engine, nfsd.send({ .body = rpc_call(1) })->call);
	nfsd.settle();
	nfsd.tick(0);
	EXPECT_EQ(nfsd.cause, "the server dropped a call without replying");
}

TEST(Credits, a_new_connection_outlasts_a_dropped_call_and_lets_go_of_it)
{
	FakeNfsd nfsd;
	const auto request = nfsd.send(write_call(nfsd, Data(100000)));

	svcrdma_drop(nfsd.engine, request->call);
	nfsd.settle();
	EXPECT_EQ(nfsd.counters[svcrdma_stat_calls_dropped], 1);
	EXPECT_EQ(nfsd.counters[svcrdma_stat_held_bytes], 0);
	EXPECT_EQ(nfsd.free_credits(), all_receives);
	EXPECT_TRUE(write(nfsd, 100000));
	for (int second = 1; second < 20; second++)
		nfsd.tick(1000);
	EXPECT_FALSE(nfsd.closed);
	nfsd.tick(1000);
	EXPECT_TRUE(nfsd.closed);
}

TEST(Ordering, a_stalled_read_holds_up_no_other_call)
{
	FakeNfsd nfsd({ .limits = profiles::siw });
	const Data data = pattern(300000, 1);

	nfsd.device.deliver(encode(write_call(nfsd, data)));
	for (int round = 0; round < 40; round++) {
		nfsd.device.deliver(encode({ .body = rpc_call(1) }));
		nfsd.settle(false);
		ASSERT_EQ(nfsd.requests.size(), 1);
		nfsd.reply(nfsd.requests[0].call, Reply(rpc_reply()));
		nfsd.requests.clear();
	}
	nfsd.settle();
	EXPECT_TRUE(nfsd.requests.at(0).bytes() == rpc_call(1) + opaque(data));
}

TEST(Refusal, of_a_malformed_header)
{
	FakeNfsd nfsd;

	EXPECT_FALSE(nfsd.send({ .procedure = 2, .body = rpc_call(1) }));
	expect_refusal(nfsd, nfsd.take_sent(), "unknown or retired procedure");
}

TEST(Refusal, of_a_long_call_with_another_xid)
{
	FakeNfsd nfsd;

	EXPECT_FALSE(nfsd.send(
		{ .procedure = rdma_nomsg,
		  .reads = { { 0, nfsd.device.expose(rpc_call(2)) } } }));
	expect_refusal(nfsd, nfsd.take_sent(),
		       "the header's XID is not the message's");
}

TEST(Refusal, of_a_call_too_large_comes_before_any_read)
{
	FakeNfsd nfsd({ .max_message = 8192 });

	EXPECT_FALSE(nfsd.send(write_call(nfsd, Data(8149))));
	EXPECT_EQ(nfsd.counters[svcrdma_stat_rdma_read_bytes], 0);
	expect_refusal(nfsd, nfsd.take_sent(),
		       "the call exceeds the largest message");
}

TEST(Refusal, of_lists_too_long_to_repeat_comes_before_nfsd_acts)
{
	FakeNfsd nfsd({ .private_data = {} });

	EXPECT_FALSE(nfsd.send({ .reply = Chunk(63), .body = rpc_call(1) }));
	expect_refusal(nfsd, nfsd.take_sent(),
		       "the chunk lists would not fit in a reply");
}

TEST(Refusal, of_a_reply_beyond_the_clients_inline_size)
{
	FakeNfsd nfsd({ .private_data = private_data(true, 2) });
	const auto request = nfsd.send({ .body = rpc_call(1) });

	expect_refusal(nfsd, nfsd.answer(*request, Reply(Data(2024))),
		       "a long reply, but no Reply chunk");
}

TEST(Refusal, of_a_reply_beyond_its_chunk)
{
	FakeNfsd nfsd;
	const auto request =
		nfsd.send({ .reply = nfsd.device.expose(Data(8191)),
			    .body = rpc_call(1) });
	const auto reply = nfsd.answer(*request, Reply({}, Data(8192)));

	EXPECT_EQ(nfsd.reply_status, -E2BIG);
	expect_refusal(nfsd, reply, "a chunk is too small for the reply");
}

TEST(Noise, is_discarded_and_keeps_no_receive)
{
	FakeNfsd nfsd;

	for (const Data &noise :
	     { Data(), Data(27), words({ 1, 1, 1, 4, 2, 0, 0 }),
	       encode({ .body = rpc_reply() }) })
		nfsd.device.deliver(noise);
	nfsd.settle();
	EXPECT_TRUE(nfsd.requests.empty() && nfsd.device.sent.empty());
	EXPECT_EQ(nfsd.counters[svcrdma_stat_messages_discarded], 4);
	EXPECT_EQ(nfsd.free_credits(), all_receives);
}

TEST(Invalidation, is_of_a_sole_handle_when_both_sides_offer_it)
{
	FakeNfsd nfsd;

	EXPECT_EQ(nfsd.device.private_data, private_data(true));
	EXPECT_EQ(invalidated_by_reply(nfsd, { { 7, 8, 0 }, { 7, 8, 8 } }), 7);
	EXPECT_FALSE(invalidated_by_reply(nfsd, { { 7, 8, 0 }, { 8, 8, 0 } }));
}

TEST(Invalidation, is_not_forced_on_a_client)
{
	FakeNfsd nfsd({ .private_data = private_data(false) });

	EXPECT_FALSE(invalidated_by_reply(nfsd, { { 7, 8, 0 } }));
}

TEST(Callback, goes_out_inline_and_its_reply_comes_back)
{
	FakeNfsd nfsd;
	const std::pair<u32, u32> grants[] = { { 0, 1 }, { 2, 2 }, { 999, 4 } };

	for (const auto &[granted, used] : grants) {
		nfsd.callbacks.insert(9);
		ASSERT_EQ(
			svcrdma_callback(nfsd.engine, 9,
					 Reply(rpc_call(9), Data(8, 7)).xdr()),
			0);
		nfsd.settle();
		EXPECT_EQ(nfsd.device.sent.back().data,
			  encode({ .xid = 9,
				   .credits = callback_credits,
				   .body = rpc_call(9) + Data(8, 7) }));

		EXPECT_FALSE(nfsd.send({ .xid = 9,
					 .credits = granted,
					 .body = rpc_reply(9) }));
		EXPECT_EQ(nfsd.callback_reply, rpc_reply(9));
		EXPECT_EQ(nfsd.callback_credits, used);
		EXPECT_EQ(nfsd.free_at_callback_completion, all_receives);
	}
}

TEST(Callback, that_cannot_be_sent_fails_alone)
{
	FakeNfsd nfsd({ .private_data = {} });

	EXPECT_EQ(svcrdma_callback(nfsd.engine, 9, Reply(Data(1000)).xdr()),
		  -EMSGSIZE);
	kernel.fail_call(1);
	EXPECT_EQ(svcrdma_callback(nfsd.engine, 9, Reply(Data(40)).xdr()),
		  -ENOMEM);
	EXPECT_FALSE(nfsd.closed);
	EXPECT_TRUE(getattr(nfsd));
}
