// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Requests that no caller waits for, through an outage. */
#include <tests/p9rdma/submitted.hpp>

#include <list>

#include "fixture.hpp"

using namespace std::chrono_literals;
using rdmaxx::Error;

TEST_F(Resume, sends_submitted_requests_again_and_restores_their_fids)
{
	for (const Fault fault : { Fault::cut, Fault::crash, Fault::reboot }) {
		std::list<Submitted> writes;
		const u8 letter = 'a' + static_cast<u8>(fault);

		plans = { { requests + 3, Step::sent, fault } };
		for (u32 at = 0; at < 100; at++)
			writes.emplace_back(*mount,
					    transfer(Twrite, 1, 1, at, 1)
						    .add(letter, 1))
				.submit();
		mount->idle(2000);
		for (const Submitted &each : writes) {
			ASSERT_TRUE(each.is_done);
			EXPECT_EQ(each.request.error, Error::none);
		}
		EXPECT_EQ(scratch.read("f"), std::string(100, letter));
	}
	EXPECT_EQ(counter(p9rdma_stat_reconnects), 3);
	EXPECT_GE(counter(p9rdma_stat_fids_restored), 2);
}

TEST_F(Resume,
       keeps_a_submitted_lock_until_the_grace_is_over_or_it_is_cancelled)
{
	const Message lock =
		Message(Tlock, 1).add(1).add(0, 1).append(Data(26));
	Submitted kept(*mount, lock), cancelled(*mount, lock);

	scratch.lock_holders.insert({ 9 });
	inflict(Fault::crash);
	kept.submit();
	cancelled.submit();
	mount->idle(1050);
	EXPECT_FALSE(kept.is_done || cancelled.is_done);
	cancelled.cancel();
	mount->idle(200);
	EXPECT_EQ(cancelled.request.error, Error::interrupted);
	review_after(61s);
	mount->idle(200);
	EXPECT_TRUE(kept.is_done);
	EXPECT_TRUE(is_locked("f", 0));
}
