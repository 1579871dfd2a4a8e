// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* No RPCSEC_GSS call is overtaken so often that nfsd would drop it. */
#include <gtest/gtest.h>

#include "traffic.hpp"

using namespace client;

namespace
{

constexpr u32 size = 64 << 10;

Data gss_call(u32 xid)
{
	return words({ xid, 0, 2, 100003, 4, 0, 6, 0, 0, 0 });
}

class Gss : public testing::Test {
protected:
	/* nfsd answers all that it is given. The client may answer RDMA Reads. */
	void serve(bool reads)
	{
		for (nfsd_.settle(reads); !nfsd_.requests.empty();
		     nfsd_.settle(reads)) {
			const Request request = nfsd_.requests.front();

			served_.push_back(Reader(request.bytes()).word());
			nfsd_.requests.pop_front();
			nfsd_.reply(request.call, Reply(rpc_reply()));
		}
	}

	/* As many calls without chunks as the client has credits for, up to 200. */
	void overtake(Data (*call)(u32))
	{
		for (u32 xid = 2; xid < 202 && nfsd_.free_credits() > 4;
		     xid++) {
			nfsd_.device.deliver(
				encode({ .xid = xid, .body = call(xid) }));
			serve(false);
		}
	}

	void reach_held_limit()
	{
		server_.max_held_bytes = size;
		staller_.device.deliver(
			encode(write_call(staller_, Data(size))));
		staller_.dispatch();
	}

	void expect_first_served_within_the_window()
	{
		EXPECT_EQ(served_.size(), 31);
		svcrdma_shutdown(staller_.engine);
		serve(true);
		EXPECT_EQ(served_.at(31), 1);
		EXPECT_EQ(served_.size(), 31 + 64);
		EXPECT_TRUE(
			std::is_sorted(served_.begin() + 31, served_.end()));
	}

	FakeServer server_;
	FakeNfsd nfsd_{ { .server = &server_ } },
		staller_{ { .server = &server_ } };
	std::vector<u32> served_;
};

} // namespace

TEST_F(Gss, calls_stay_close_behind_one_that_waits_for_the_held_limit)
{
	reach_held_limit();
	nfsd_.device.deliver(
		encode({ .writes = { nfsd_.device.expose(Data(size)) },
			 .body = gss_call(1) }));
	overtake(gss_call);
	expect_first_served_within_the_window();
}

TEST_F(Gss, calls_stay_close_behind_a_long_call_that_is_being_read)
{
	nfsd_.device.deliver(encode(
		{ .procedure = rdma_nomsg,
		  .reads = { { 0, nfsd_.device.expose(gss_call(1)) } } }));
	overtake(gss_call);
	expect_first_served_within_the_window();
}

TEST_F(Gss, calls_hold_up_no_other_flavor)
{
	reach_held_limit();
	nfsd_.device.deliver(
		encode({ .writes = { nfsd_.device.expose(Data(size)) },
			 .body = gss_call(1) }));
	overtake([](u32 xid) { return rpc_call(xid); });
	EXPECT_EQ(served_.size(), 200);
}
