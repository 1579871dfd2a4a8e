// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What connections share: the server's limits, and a device. */
#include <gtest/gtest.h>

#include "traffic.hpp"

TEST(Admission, ends_at_max_connections)
{
	const FakeServer server;

	EXPECT_TRUE(svcrdma_admit(100));
	EXPECT_FALSE(svcrdma_admit(101));
}

TEST(Device, is_shared_until_its_last_connection_has_shut_down)
{
	FakeServer server;
	ib_device card, other_card;
	FakeNfsd first({ .server = &server, .ib = &card });
	FakeNfsd second({ .server = &server, .ib = &card });
	FakeNfsd elsewhere({ .server = &server, .ib = &other_card });

	EXPECT_EQ(first.device.pd, second.device.pd);
	EXPECT_NE(first.device.vector, second.device.vector);
	svcrdma_shutdown(first.engine);
	EXPECT_TRUE(write(second, 100000));
	svcrdma_shutdown(second.engine);
	EXPECT_EQ(card.domains, 0);
	EXPECT_EQ(other_card.domains, 1);
}

TEST(Device, on_iwarp_keeps_each_client_from_the_sinks_of_the_others)
{
	FakeServer server;
	ib_device card;
	const Options options = { .limits = profiles::siw,
				  .server = &server,
				  .ib = &card };
	const FakeNfsd first(options), second(options);

	EXPECT_NE(first.device.pd, second.device.pd);
}
