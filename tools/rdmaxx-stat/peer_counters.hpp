/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * Counters for each host that never fall. The kernel's go with their connections,
 * so each run adds what has changed to what the last run left.
 */
#pragma once

#include "load.hpp"

namespace rdmaxx_stat
{

/* The peer that stands for those beyond the limit. */
constexpr char other_peers[] = "other";

class PeerCounters {
public:
	/* With a text that it did not write it starts afresh, as counters may. */
	explicit PeerCounters(const String &saved);

	/* At most @most_peers and "other", each with all its traffic so far. */
	std::map<Peer, Load> update(const Module &module, u64 time_ms,
				    size_t most_peers);
	String saved() const;

private:
	struct Known {
		Traffic traffic;
		u64 seen_ms = 0;
	};

	struct OfModule {
		u64 inode = 0;
		std::map<u64, Traffic> objects;
		std::map<Peer, Known> peers;
	};

	std::map<String, OfModule> modules_;
};

/* prometheus.cpp */
String as_prometheus(const Sample &sample, PeerCounters &counters,
		     size_t most_peers);

} // namespace rdmaxx_stat
