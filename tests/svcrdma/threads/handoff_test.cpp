// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Under ThreadSanitizer, which knows only the orders that the code asks for, and so
 * finds what a weakly ordered CPU could. The poller hands calls to nfsd's threads
 * without a lock, they hand the credits back, and sysfs looks on.
 */
#include <gtest/gtest.h>

#include <atomic>
#include <mutex>
#include <thread>
#include <utility>

#include <svcrdma/engine/connection.hpp>

using namespace svcrdma;

void rdmaxx_rq_attach(rdmaxx_rq *, rdmaxx_qp *, void *)
{
}

/* No call here has a Receive to give back. */
bool rdmaxx_post_recv(rdmaxx_qp *, const rdmaxx_dma *, void *)
{
	std::abort();
}

void SharedReceives::recycle(Call &)
{
	std::abort();
}

u64 rdmaxx_now_us()
{
	return 1;
}

TEST(Handoff, orders_a_call_between_the_poller_and_the_threads)
{
	constexpr u32 rounds = 20000;
	static Credit credits[4];
	/* These are never destroyed, as that would need the rest of an adaptor. */
	static Receiver &receiver = *new Receiver;
	static Call *calls = new Call[rounds];
	const Timing timing;
	std::mutex busy; /* XPT_BUSY */
	std::atomic<u32> served = 0;
	const auto until_done = [&](auto step) {
		return std::jthread([&served, step] {
			for (; served.load(std::memory_order_relaxed) < rounds;
			     std::this_thread::yield())
				step();
		});
	};
	const auto serve = [&] {
		List<Call> ready;

		{
			const std::lock_guard lock(busy);

			receiver.take_arrivals(ready);
		}
		while (Call *call = ready.pop_front()) {
			EXPECT_EQ(call->held, call - calls);
			call->credit->gss_order++;
			call->held = rounds;
			EXPECT_EQ(receiver.release(*call), Error::none);
			served.fetch_add(1, std::memory_order_relaxed);
		}
	};
	const Call *holders[std::size(credits)] = {};
	u64 uses = 0;

	receiver.attach(nullptr, nullptr, { credits, std::size(credits) });
	{
		const std::jthread threads[] = {
			until_done(serve), until_done(serve), until_done([&] {
				rdmaxx_depth depth{};

				timing.find_depth(
					{ credits, std::size(credits) }, depth);
				EXPECT_LE(depth.calls[RDMAXX_QUEUE],
					  std::size(credits));
			})
		};

		for (u32 i = 0; i < rounds; i++) {
			calls[i].held = i;
			while (!receiver.add(calls[i]))
				std::this_thread::yield();

			/* Nothing but the credit orders this after its last call. */
			const Call *last = std::exchange(
				holders[calls[i].credit - credits], &calls[i]);

			EXPECT_TRUE(!last || last->held == rounds);
		}
	}
	for (const Credit &credit : credits)
		uses += credit.gss_order;
	EXPECT_EQ(uses, rounds);
}
