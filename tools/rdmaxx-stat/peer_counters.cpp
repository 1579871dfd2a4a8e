// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "peer_counters.hpp"

#include <nlohmann/json.hpp>

namespace rdmaxx_stat
{
namespace
{

constexpr int saved_version = 1;
constexpr u64 forget_after_ms = 3600ULL * 1000;
/* A peer loses its labels only to one that is this much busier. */
constexpr double advantage = 4;

double activity(const Load &load)
{
	return load.traffic[Traffic::time_us + size_t{ RDMAXX_QUEUE }] +
	       load.traffic[Traffic::time_us + size_t{ RDMAXX_SERVICE }] +
	       static_cast<double>(load.oldest_us());
}

Peer peer_named(const String &host, const String &mount_point = {})
{
	Peer peer;

	peer.host = printable(host);
	peer.mount_point = printable(mount_point);
	return peer;
}

} // namespace

PeerCounters::PeerCounters(const String &saved)
{
	try {
		const auto json = nlohmann::json::parse(saved);

		if (json.at("version") != saved_version)
			return;
		for (const auto &[title, each] : json.at("modules").items()) {
			OfModule &module = modules_[title];

			each.at("inode").get_to(module.inode);
			for (const auto &row : each.at("objects"))
				row.at(1).get_to(
					module.objects[row.at(0)].values);
			for (const auto &row : each.at("peers")) {
				Known &known = module.peers[peer_named(
					row.at(0), row.at(1))];

				row.at(2).get_to(known.seen_ms);
				row.at(3).get_to(known.traffic.values);
			}
		}
	} catch (const nlohmann::json::exception &) {
		modules_.clear();
	}
}

String PeerCounters::saved() const
{
	using nlohmann::json;

	json modules = json::object();

	for (const auto &[title, module] : modules_) {
		json objects = json::array(), peers = json::array();

		for (const auto &[id, traffic] : module.objects)
			objects.push_back({ id, traffic.values });
		for (const auto &[peer, known] : module.peers)
			peers.push_back({ peer.host, peer.mount_point,
					  known.seen_ms,
					  known.traffic.values });
		modules[title] = { { "inode", module.inode },
				   { "objects", std::move(objects) },
				   { "peers", std::move(peers) } };
	}
	return json{
		{ "version", saved_version }, { "modules", std::move(modules) }
	}.dump();
}

std::map<Peer, Load> PeerCounters::update(const Module &module, u64 time_ms,
					  size_t most_peers)
{
	OfModule &kept = modules_[printable(module.title())];
	const bool is_same = std::exchange(kept.inode, module.inode) ==
			     module.inode;
	const auto last = std::exchange(kept.objects, {});
	const Peer other = peer_named(other_peers);
	std::map<Peer, Load> loads;
	std::multimap<double, Peer, std::greater<>> ranks;

	for (const auto &[id, object] : module.objects) {
		const Peer peer(object);
		const auto before = is_same ? last.find(id) : last.end();
		Traffic recent = kept.objects[id] = { module, object };

		for (size_t i = 0; before != last.end() && i < Traffic::size;
		     i++)
			recent.values[i] -= std::min(recent.values[i],
						     before->second.values[i]);
		loads[peer_named(peer.host, peer.mount_point)] +=
			{ 1, recent, object.depth };
	}
	std::erase_if(kept.peers, [&](const auto &each) {
		return !loads.contains(each.first) &&
		       time_ms - each.second.seen_ms > forget_after_ms;
	});
	for (const auto &[peer, known] : kept.peers)
		loads.try_emplace(peer);
	for (const auto &[peer, load] : loads) {
		if (peer.host != other.host)
			ranks.emplace((activity(load) +
				       (load.connections ? 1 : 0.1)) *
					      (kept.peers.contains(peer) ?
						       advantage :
						       1),
				      peer);
	}
	while (ranks.size() > most_peers) {
		const auto beyond = loads.extract(
			ranks.extract(std::prev(ranks.end())).mapped());

		loads[other] += beyond.mapped();
		kept.peers.erase(beyond.key());
	}
	for (auto &[peer, load] : loads) {
		Known &known = kept.peers[peer];

		known.traffic += load.traffic;
		load.traffic = known.traffic;
		if (load.connections)
			known.seen_ms = time_ms;
	}
	return loads;
}

} // namespace rdmaxx_stat
