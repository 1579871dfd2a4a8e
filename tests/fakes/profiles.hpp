/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * What a fake device says of itself, and what it then does. The families' figures
 * are read from their drivers in Linux 6.12 and 7.3 and rdma-core 44, not from
 * cards. Those that only the firmware knows are guesses.
 */
#pragma once

#include <ostream>

#include <rdmaxx/verbs.h>

struct Profile : rdmaxx_device_limits {
	/* Which field of the ESTABLISHED event has the Reads that we may issue. */
	enum Depth { responder_resources, initiator_depth, neither };

	const char *name = "";
	Depth read_depth_in = responder_resources;
	bool refuses_local_invalidate = false;
	bool close_waits_for_peer = false;
	bool breaks_on_shared_receives = false;
	/* What it does when asked to arm a queue that has completions. */
	enum Missed { reports_and_arms, reports_only, interrupts };

	Missed on_missed = reports_and_arms;

	/* In its user-space provider. */
	bool refuses_send_with_invalidate = false;
	u32 most_inline = 256;
	bool grants_less_inline =
		false; /* where others refuse the queue pair */
};

inline std::ostream &operator<<(std::ostream &out, const Profile &profile)
{
	return out << profile.name;
}

constexpr Profile limits_of(u32 queue_depth, u32 completions, u32 send_sges,
			    u32 read_sges, u32 reads_in_flight,
			    u32 region_pages, bool iwarp, bool can_invalidate)
{
	Profile profile{};

	profile.queue_depth = queue_depth;
	profile.completions = completions;
	profile.send_sges = send_sges;
	profile.read_sges = read_sges;
	profile.reads_in_flight = profile.peer_reads = reads_in_flight;
	profile.region_pages = region_pages;
	profile.vectors = 4;
	profile.node = RDMAXX_ANY_NODE;
	profile.read_needs_region = iwarp;
	profile.can_invalidate = can_invalidate;
	return profile;
}

namespace profiles
{

enum Fabric { infiniband_or_roce, iwarp };

struct Limits {
	u32 send_sges, read_sges, reads_in_flight, region_pages;
};

constexpr Profile family(const char *name, Fabric fabric, Limits limits,
			 void (*amend)(Profile &))
{
	Profile profile = limits_of(16384, 65536, limits.send_sges,
				    limits.read_sges, limits.reads_in_flight,
				    limits.region_pages, fabric == iwarp, true);

	profile.name = name;
	profile.srq_depth = 16383;
	amend(profile);
	return profile;
}

constexpr Profile rxe =
	family("rxe", infiniband_or_roce, { 32, 32, 128, 512 },
	       [](Profile &it) { it.driver = RDMAXX_DRIVER_RXE; });

constexpr Profile siw =
	family("siw", iwarp, { 6, 1, 128, 256 }, [](Profile &) {});

constexpr Profile mlx5 = family("mlx5", infiniband_or_roce,
				{ 30, 30, 16, 65536 }, [](Profile &it) {
					it.driver = RDMAXX_DRIVER_MLX5;
					it.fast_read_sges = 3;
					it.on_missed = Profile::interrupts;
				});

constexpr Profile mlx4 = family("mlx4", infiniband_or_roce,
				{ 32, 30, 128, 511 }, [](Profile &it) {
					it.driver = RDMAXX_DRIVER_MLX4;
					it.on_missed = Profile::interrupts;
				});

constexpr Profile bnxt_re = family(
	"bnxt_re", infiniband_or_roce, { 6, 6, 126, 512 }, [](Profile &it) {
		it.on_missed = Profile::reports_only;
		it.refuses_send_with_invalidate = true;
		it.most_inline = 96;
	});

/* The X722, which has the least of the family. */
constexpr Profile irdma =
	family("irdma", iwarp, { 3, 1, 63, 262144 }, [](Profile &it) {
		it.most_inline = 48;
		it.srq_depth = 0;
	});

constexpr Profile irdma_gen3 = family("irdma_gen3", infiniband_or_roce,
				      { 14, 14, 64, 262144 }, [](Profile &it) {
					      it.breaks_on_shared_receives =
						      true;
					      it.most_inline = 216;
				      });

constexpr Profile cxgb4 =
	family("cxgb4", iwarp, { 17, 1, 32, 128 }, [](Profile &it) {
		it.driver = RDMAXX_DRIVER_CXGB4;
		it.read_depth_in = Profile::initiator_depth;
		it.close_waits_for_peer = true;
	});

constexpr Profile qedr =
	family("qedr", iwarp, { 4, 4, 32, 512 },
	       [](Profile &it) { it.close_waits_for_peer = true; });

constexpr Profile qedr_roce = family(
	"qedr_roce", infiniband_or_roce, { 4, 4, 32, 512 }, [](Profile &it) {
		it.breaks_on_shared_receives = true;
		it.on_missed = Profile::interrupts;
	});

constexpr Profile hns = family("hns", infiniband_or_roce, { 64, 64, 128, 512 },
			       [](Profile &it) {
				       it.driver = RDMAXX_DRIVER_HNS;
				       it.refuses_local_invalidate = true;
				       it.most_inline = 32;
				       it.grants_less_inline = true;
			       });

constexpr Profile erdma =
	family("erdma", iwarp, { 6, 1, 128, 512 }, [](Profile &it) {
		it.driver = RDMAXX_DRIVER_ERDMA;
		it.read_depth_in = Profile::neither;
		it.srq_depth = 0;
		it.refuses_send_with_invalidate = true;
		it.most_inline = 96;
	});

constexpr Profile hfi1 = family("hfi1", infiniband_or_roce,
				{ 96, 96, 255, 65536 }, [](Profile &it) {
					it.driver = RDMAXX_DRIVER_HFI1;
					it.queue_depth = 16383;
					it.most_inline = 0;
					it.grants_less_inline = true;
				});

constexpr Profile ionic = family("ionic", infiniband_or_roce, { 8, 8, 16, 512 },
				 [](Profile &it) { it.srq_depth = 0; });

constexpr Profile all[] = { rxe,   siw,	       mlx5,  mlx4, bnxt_re,
			    irdma, irdma_gen3, cxgb4, qedr, qedr_roce,
			    hns,   erdma,      hfi1,  ionic };

/* Apart, as 9P gets no regions on it. */
constexpr Profile ocrdma =
	family("ocrdma", infiniband_or_roce, { 4, 4, 16, 256 },
	       [](Profile &it) { it.driver = RDMAXX_DRIVER_OCRDMA; });

} // namespace profiles
