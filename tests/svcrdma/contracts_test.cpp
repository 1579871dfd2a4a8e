// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Each return value of the two documented functions. */
#include <gtest/gtest.h>

#include <svcrdma/engine/chunk_writer.hpp>
#include <svcrdma/engine/connection.hpp>

#include "fake_nfsd.hpp"

using namespace svcrdma;

namespace
{

/* Accepts a connection, whose Receives are shared or else its own. */
class PostRecvs : public testing::TestWithParam<bool> {
protected:
	/* Why it was closed, if that call fails within the function. */
	static std::string cause_if_it_fails(long n, const char *call)
	{
		kernel.fail_call(n, call);
		return FakeNfsd({ .may_share_receives = GetParam() }).cause;
	}

	const std::string failure_ = "cannot post the first Receives";
};

class XbWrite : public testing::Test {
protected:
	/* Writes the reply into a new chunk of segments with these lengths. */
	int write(const std::vector<u32> &lengths)
	{
		chunk_ = nfsd_.device.expose(Data(20000), lengths);

		const Request request = *nfsd_.send(
			{ .reply = chunk_, .body = client::rpc_call(1) });
		RdmaBuilder builder(nfsd_.engine->queues->pools,
				    nfsd_.engine->params, RdmaBuilder::write,
				    works_, {}, may_sleep);
		ChunkWriter writer(builder, request.call->header.reply);

		return svc_rdma_xb_write(reply_.xdr(), &writer);
	}

	const Data head_ = client::pattern(100, 1);
	const Data paged_ = client::pattern(9000, 2);
	const Data tail_ = client::pattern(20, 3);
	const Reply reply_{ head_, paged_, tail_, 4000 };
	FakeNfsd nfsd_;
	client::Chunk chunk_;
	Works works_;
};

} // namespace

INSTANTIATE_TEST_SUITE_P(Shared, PostRecvs, testing::Bool());

TEST_P(PostRecvs, is_true_with_one_for_each_credit_and_callback)
{
	FakeNfsd nfsd({ .may_share_receives = GetParam() });

	EXPECT_EQ(nfsd.params.shares_receives, GetParam());
	/* A shared queue has one more for each connection. */
	EXPECT_EQ(nfsd.device.receives().size(), 64 + 4 + GetParam());
	EXPECT_FALSE(nfsd.closed);
}

TEST_P(PostRecvs, is_false_without_memory)
{
	EXPECT_EQ(cause_if_it_fails(40, "alloc"), failure_);
}

TEST_P(PostRecvs, is_false_if_a_mapping_fails)
{
	EXPECT_EQ(cause_if_it_fails(68, "map"), failure_);
}

TEST_P(PostRecvs, is_false_if_a_post_fails)
{
	EXPECT_EQ(cause_if_it_fails(2, "post_recv"), failure_);
}

TEST_F(XbWrite, is_zero_having_built_writes_for_head_pages_and_tail)
{
	ASSERT_EQ(write({ 50, 0, 5000, 4060, 10 }), 0);
	EXPECT_TRUE(nfsd_.device.posted.empty());

	ASSERT_EQ(nfsd_.engine->queues->submit(works_), Error::none);
	nfsd_.settle();
	EXPECT_EQ(nfsd_.device.contents(chunk_), head_ + paged_ + tail_);
}

TEST_F(XbWrite, is_e2big_if_the_chunk_is_a_byte_short)
{
	EXPECT_EQ(write({ 5000, 4119 }), -E2BIG);
	EXPECT_TRUE(works_.empty());
}

TEST_F(XbWrite, is_enomem_if_a_resource_runs_out)
{
	kernel.fail_call(3, "alloc");
	EXPECT_EQ(write({ 5000, 5000 }), -ENOMEM);
}

TEST_F(XbWrite, is_eio_if_a_work_request_cannot_be_built)
{
	kernel.fail_call(2, "map");
	EXPECT_EQ(write({ 5000, 5000 }), -EIO);
}
