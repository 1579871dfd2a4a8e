// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * A shortage only delays a connection. Whatever else fails, it closes with a
 * cause, and nothing is left.
 */
#include <gtest/gtest.h>

#include <svcrdma/engine/connection.hpp>

#include "traffic.hpp"

using namespace client;

namespace
{

bool refused(FakeNfsd &nfsd)
{
	return !nfsd.send({ .version = 2, .body = rpc_call(1) }) &&
	       nfsd.take_sent();
}

bool long_call(FakeNfsd &nfsd)
{
	const Data call = rpc_call(1) + pattern(9000, 1);
	const auto request =
		nfsd.send({ .procedure = rdma_nomsg,
			    .reads = { { 0, nfsd.device.expose(call) } } });

	return request && request->bytes() == call && answers(nfsd, *request);
}

void sweep(const Profile &limits, std::set<std::string> &failed)
{
	for (long n = 1; n == 1 || kernel.failed; n++) {
		SCOPED_TRACE(n);
		ASSERT_EQ(kernel.held, 0);
		kernel.fail_call(n);

		FakeNfsd nfsd(
			{ .limits = limits, .needs_aligned_writes = true });
		const bool accepted = !nfsd.closed;
		const bool worked = accepted && refused(nfsd) &&
				    getattr(nfsd) && write(nfsd, 140000) &&
				    read(nfsd, 140000) && long_call(nfsd);

		ASSERT_NE(worked, nfsd.closed);
		ASSERT_TRUE(worked || !accepted || !is_shortage(kernel.failed));
		ASSERT_TRUE(worked || !nfsd.engine || !nfsd.cause.empty());
		if (kernel.failed)
			failed.insert(kernel.failed);
		else
			ASSERT_TRUE(worked);
	}
}

} // namespace

TEST(Failure, of_each_call_in_turn)
{
	std::set<std::string> failed;

	sweep(profiles::rxe, failed);
	sweep(profiles::siw, failed);
	sweep(limits_of(128, 256, 30, 30, 16, 512, false, true), failed);
	kernel.fragmented = true;
	sweep(profiles::rxe, failed);
	kernel.fragmented = false;
	EXPECT_EQ(failed, (std::set<std::string>{
				  "accept", "alloc", "create_pd", "create_qp",
				  "create_rq", "map", "pages", "post_recv",
				  "post_send", "region", "register", "run" }));
}

TEST(Shortage, of_memory_is_waited_out_for_as_long_as_the_connection_lasts)
{
	FakeNfsd nfsd;
	long waits = 0;

	nfsd.meanwhile = [&] {
		kernel.fail_call(1, "alloc");
		nfsd.closed = ++waits == 100000;
	};
	kernel.fail_call(1, "alloc");
	EXPECT_FALSE(write(nfsd, 5000));
	kernel.fail_call(0);
	EXPECT_EQ(waits, 100000);
	EXPECT_EQ(nfsd.counters[svcrdma_stat_memory_waits], 1);
	EXPECT_EQ(nfsd.cause, "");
}

TEST(Shortage, of_mappings_is_waited_out_for_the_stall_timeout)
{
	FakeNfsd nfsd;
	long waits = 0;

	nfsd.meanwhile = [&] {
		kernel.fail_call(1, "map");
		waits++;
	};
	kernel.fail_call(1, "map");
	EXPECT_FALSE(write(nfsd, 5000));
	EXPECT_EQ(waits * SVCRDMA_MEMORY_WAIT_MS, 60000);
	EXPECT_EQ(nfsd.cause, "DMA mapping failed");
}

TEST(Failure, of_a_post_lets_no_later_reply_out)
{
	FakeNfsd nfsd;
	const auto other = nfsd.send({ .body = rpc_call(1) });

	kernel.fail_call(2, "post_send");
	EXPECT_FALSE(read(nfsd, 1 << 20));
	EXPECT_FALSE(answers(nfsd, *other));
	EXPECT_EQ(nfsd.cause, "the device refused a work request");
}

TEST(Failure, of_a_read_gives_nfsd_nothing)
{
	FakeNfsd nfsd;
	Message call = write_call(nfsd, Data(300000));

	call.reads[0].segments[0].offset++;
	EXPECT_FALSE(nfsd.send(call));
	EXPECT_EQ(nfsd.cause, "the link failed");
	EXPECT_EQ(nfsd.status, remote_access_error);
}

TEST(Failure, by_a_flush_is_not_logged)
{
	FakeNfsd nfsd;

	nfsd.device.flush();
	nfsd.settle();
	EXPECT_TRUE(nfsd.closed);
	EXPECT_EQ(nfsd.cause, "");
}

/* The thread that polled the flush has yet to close the connection. */
TEST(Failure, by_a_flush_is_not_logged_by_a_thread_that_replies_meanwhile)
{
	FakeNfsd nfsd;
	const auto request = nfsd.send({ .body = rpc_call(1) });

	nfsd.engine->queues->sender.diagnose();
	EXPECT_EQ(nfsd.reply(request->call, Reply(rpc_reply())), -ENOTCONN);
	EXPECT_EQ(nfsd.cause, "");
}

TEST(Failure, to_get_the_promised_sges_settles_for_fewer)
{
	FakeNfsd nfsd({ .real_sges = 5 });

	EXPECT_EQ(nfsd.device.size.send_sges, 4);
	EXPECT_TRUE(read(nfsd, 100000));
}

TEST(Shutdown, frees_the_device_and_leaves_nfsd_its_call)
{
	FakeNfsd nfsd({ .limits = profiles::siw });
	const Data data = pattern(100000, 1);
	const auto request = nfsd.send(write_call(nfsd, data));
	bool more = true;

	nfsd.device.deliver(encode(write_call(nfsd, data)));
	nfsd.settle(false);
	ASSERT_FALSE(nfsd.device.posted.empty());
	svcrdma_shutdown(nfsd.engine);
	EXPECT_EQ(nfsd.device.resources, 0);

	EXPECT_TRUE(request->bytes() == rpc_call(1) + opaque(data));
	EXPECT_FALSE(nfsd.answer(*request, Reply(rpc_reply())));
	EXPECT_EQ(nfsd.reply_status, -ENOTCONN);
	EXPECT_EQ(svcrdma_callback(nfsd.engine, 9, Reply(Data(40)).xdr()),
		  -ENOTCONN);
	EXPECT_FALSE(svcrdma_next(nfsd.engine, &more));
	EXPECT_FALSE(more);
	svcrdma_tick(nfsd.engine, 0);
	EXPECT_EQ(svcrdma_shrink(nfsd.engine), 0);
}

TEST(Failure, to_make_the_server_leaves_nothing)
{
	for (const long n : { 1, 2, 3 }) {
		kernel.fail_call(n);
		EXPECT_FALSE(svcrdma_server_create());
		EXPECT_EQ(kernel.held, 0);
	}
}
