/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What each client host, or each 9P mount, asks of this machine. */
#pragma once

#include <tuple>

#include "sample.hpp"

namespace rdmaxx_stat
{

/* The counts that mean the same for NFS and 9P, client and server. */
struct Traffic {
	enum Index : size_t {
		calls,
		in_bytes,
		out_bytes,
		errors,
		time_us, /* and the next two: by stage */
		timed = time_us + size_t{ RDMAXX_NR_STAGES }, /* likewise */
		size = timed + size_t{ RDMAXX_NR_STAGES },
	};

	Traffic() = default;
	Traffic(const Module &module, const Counts &counts);
	void operator+=(const Traffic &other);

	double operator[](size_t index) const
	{
		return static_cast<double>(values[index]);
	}

	/* 0 if none was timed. */
	double mean_us(size_t stage) const;

	std::array<u64, size> values{};
};

/* It stays the same through a reconnect. */
struct Peer {
	Peer() = default;
	explicit Peer(const Object &object);

	bool operator<(const Peer &other) const
	{
		return std::tie(host, mount_point) <
		       std::tie(other.host, other.mount_point);
	}

	String host;
	String mount_point; /* of a 9P mount in our namespace */
};

struct Load {
	void operator+=(const Load &other);
	u64 oldest_us() const;

	u64 connections = 0;
	Traffic traffic; /* since the last sample */
	ByStage<Depth> depth;
};

std::map<Peer, Load> load_by_peer(const Module &module);

} // namespace rdmaxx_stat
