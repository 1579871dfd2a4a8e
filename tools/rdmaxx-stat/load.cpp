// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "load.hpp"

#include <algorithm>

namespace rdmaxx_stat
{
namespace
{

/* From 192.0.2.1:700, [2001:db8::1]:700, or p9rdmad's "2001:db8::1 port 700". */
String host_in(const String &peer)
{
	if (const size_t end = peer.find(" port "); end != peer.npos)
		return peer.substr(0, end);
	if (peer.starts_with('['))
		return peer.substr(1, peer.find(']') - 1);
	return peer.substr(0, peer.rfind(':'));
}

} // namespace

Traffic::Traffic(const Module &module, const Counts &counts)
{
	const auto count = [&](const char *name) {
		return value_in(counts.counters, name);
	};
	const u64 read = count("rdma_read_bytes");
	const u64 written = count("rdma_write_bytes");

	values[calls] = count("calls") + count("requests");
	values[in_bytes] =
		count("received_bytes") + (module.is_client() ? written : read);
	values[out_bytes] =
		count("sent_bytes") + (module.is_client() ? read : written);
	for (const auto &[cause, times] : counts.errors)
		values[errors] += times;
	for (size_t stage = 0; stage < RDMAXX_NR_STAGES; stage++) {
		values[time_us + stage] = counts.times[stage].sum_us;
		values[timed + stage] = counts.times[stage].count();
	}
}

void Traffic::operator+=(const Traffic &other)
{
	for (size_t i = 0; i < size; i++)
		values[i] += other.values[i];
}

double Traffic::mean_us(size_t stage) const
{
	return values[timed + stage] ?
		       (*this)[time_us + stage] / (*this)[timed + stage] :
		       0;
}

Peer::Peer(const Object &object)
	: host(host_in(value_in(object.names, "peer"))),
	  mount_point(value_in(object.names, "mount_point"))
{
}

void Load::operator+=(const Load &other)
{
	connections += other.connections;
	traffic += other.traffic;
	for (size_t stage = 0; stage < RDMAXX_NR_STAGES; stage++)
		depth[stage] += other.depth[stage];
}

u64 Load::oldest_us() const
{
	return std::ranges::max(depth, {}, &Depth::oldest_us).oldest_us;
}

std::map<Peer, Load> load_by_peer(const Module &module)
{
	std::map<Peer, Load> loads;

	for (const auto &[id, object] : module.objects)
		loads[Peer(object)] +=
			{ 1, { module, object.change }, object.depth };
	return loads;
}

} // namespace rdmaxx_stat
