/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The time from the loss of a connection until callers go on. */
#pragma once

#include <rdmaxx/arithmetic.hpp>

namespace rdmaxx::client
{

struct Outage {
	static constexpr u32 first_delay_ms = 50, longest_delay_ms = 1000;

	/* The first attempt is at once, unless the last connection was brief. */
	void begin(u64 now_ms)
	{
		since_ms = now_ms;
		logged_ms = 0;
		if (now_ms - ended_ms > longest_delay_ms)
			delay_ms = 0;
	}

	/* At random, so that a server's clients do not all come back together. */
	u32 next_delay_ms()
	{
		const u32 most = delay_ms;

		delay_ms = min(max(2 * most, first_delay_ms), longest_delay_ms);
		return most - rdmaxx_random_below(most / 2 + 1);
	}

	u64 since_ms = 0;
	u64 logged_ms = 0; /* from since_ms */
	u64 ended_ms = 0;
	u32 delay_ms = 0;
};

} // namespace rdmaxx::client
