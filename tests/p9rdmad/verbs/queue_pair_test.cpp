// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The server's queue pair on each family's provider. */
#include <gtest/gtest.h>

#include <tests/fakes/provider/provider.hpp>
#include <tools/p9rdmad/rdma/queue_pair.hpp>

using namespace p9rdmad;

namespace
{

struct Family : testing::TestWithParam<Profile> {
	Family()
	{
		rdma_cm_id made{};

		fake.reset(GetParam());
		made.verbs = fake.context();
		id = fake.create(made);
		queues.emplace(id, inline_size, limit, "peer");
	}

	rdma_cm_id *id;
	Limit limit{ 0, 1 << 30 };
	std::optional<QueuePair> queues;
};

INSTANTIATE_TEST_SUITE_P(Each, Family, testing::ValuesIn(profiles::all),
			 testing::PrintToStringParamName());

} // namespace

TEST_P(Family, sends_every_reply_and_invalidates_where_it_can)
{
	const bool refuses = GetParam().refuses_send_with_invalidate;

	for (u16 call = 0; call < 3; call++)
		queues->send(call, queues->buffer(call), 0x1234);
	ASSERT_EQ(fake.sends.size(), 3);
	for (const FakeProvider::Posted &posted : fake.sends)
		EXPECT_EQ(posted.wr.opcode,
			  refuses ? IBV_WR_SEND : IBV_WR_SEND_WITH_INV);
	EXPECT_EQ(fake.refusals, refuses);
}

TEST_P(Family, reports_a_send_that_fails_in_either_form)
{
	fake.fail_named = "ibv_post_send";
	EXPECT_THROW(queues->send(0, queues->buffer(0), 1), std::exception);
}

TEST_P(Family, probes_with_a_key_that_is_not_zero)
{
	queues->probe();
	EXPECT_EQ(fake.sends.at(0).wr.wr.rdma.rkey, 1);
}

TEST_P(Family, lets_an_iwarp_client_probe_whatever_its_request_says)
{
	const bool iwarp = GetParam().read_needs_region;

	EXPECT_EQ(queues->reads_to_answer(0), iwarp);
	EXPECT_EQ(queues->reads_to_answer(16), 1);
}
