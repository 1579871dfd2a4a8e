/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What the fake device says of itself. */
#pragma once

#include <rdmaxx/verbs.h>

constexpr rdmaxx_device_limits
limits_of(u32 queue_depth, u32 completions, u32 send_sges, u32 read_sges,
	  u32 reads_in_flight, u32 region_pages, bool iwarp,
	  bool can_invalidate, rdmaxx_driver driver = RDMAXX_DRIVER_OTHER)
{
	return {
		.queue_depth = queue_depth,
		.completions = completions,
		.send_sges = send_sges,
		.read_sges = read_sges,
		.reads_in_flight = reads_in_flight,
		.peer_reads = reads_in_flight,
		.region_pages = region_pages,
		.vectors = 4,
		.driver = driver,
		.read_needs_region = iwarp,
		.can_invalidate = can_invalidate,
	};
}

/* As rxe and siw have them. */
constexpr auto roce = limits_of(16384, 65536, 32, 32, 128, 512, false, true,
				RDMAXX_DRIVER_RXE);
constexpr auto iwarp = limits_of(16384, 65536, 6, 1, 128, 256, true, true);
