/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The stat files of a server with many clients. */
#pragma once

#include "machine.hpp"

namespace rdmaxx_stat
{

/* One connection's, or the total. Each call is timed in every stage. */
struct Stat {
	String text() const
	{
		String text =
			fmt::format("value calls {}\nvalue sent_bytes {}\n",
				    calls, 100 * calls);

		if (!peer.empty())
			text += "fact peer " + peer + '\n';
		for (size_t stage = 0; stage < RDMAXX_NR_STAGES; stage++) {
			text += String("time ") + stage_names[stage];
			for (u32 i = 0; i < RDMAXX_NR_BUCKETS; i++)
				text += fmt::format(
					" {}",
					i == rdmaxx_bucket_of(each_us[stage]) ?
						calls :
						0);
			text += fmt::format(" {}\ndepth {} {} {}\n",
					    calls * each_us[stage],
					    stage_names[stage],
					    depth[stage].calls,
					    depth[stage].oldest_us);
		}
		return text;
	}

	String peer;
	u64 calls = 0;
	ByStage<u64> each_us = { 10, 100, 5 };
	ByStage<Depth> depth = {};
};

/* By ID. The total has their calls, and the first one's times. */
inline void show(const Machine &machine, const std::map<u64, Stat> &connections)
{
	Stat total;

	machine.change({ "-sys/module/svcrdma/connections",
			 "sys/module/svcrdma/counters/",
			 "proc/net/rpc/nfsd=th 8" });
	for (const auto &[id, stat] : connections) {
		machine.change({ fmt::format(
			"sys/module/svcrdma/connections/{}/stat={}", id,
			stat.text()) });
		total.calls += stat.calls;
	}
	if (!connections.empty())
		total.each_us = connections.begin()->second.each_us;
	machine.change({ "sys/module/svcrdma/total/stat=error stalled 0\n" +
			 total.text() });
}

/* One second of such traffic, in which the port lost that many packets. */
inline Sample one_second_of(const std::map<u64, Stat> &connections,
			    int lost = 0)
{
	const String counter =
		"sys/class/infiniband/a/ports/1/hw_counters/packet_seq_err=";
	const Machine machine;

	show(machine, {});
	machine.change({ counter + "5" });

	const Sample first = machine.sample();

	show(machine, connections);
	machine.change({ counter + std::to_string(5 + lost) });

	Sample second = machine.sample();

	compare(second, first, 1000);
	return second;
}

} // namespace rdmaxx_stat
