// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* One trouble brings on others, so each is named only if none before explains it. */
#include "troubles.hpp"

#include <fmt/core.h>

#include "layout.hpp"
#include "load.hpp"

namespace rdmaxx_stat
{
namespace
{

constexpr u64 stuck_us = 2000000;
constexpr double slow_service_us = 250000;
constexpr size_t most_named = 5;

using Troubles = std::vector<Trouble>;

String count_of(u64 count, const char *noun)
{
	return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

class Diagnosis {
public:
	Diagnosis(const Sample &sample, const Module &module, Troubles &found)
		: sample_(sample), module_(module), found_(found),
		  loads_(load_by_peer(module)),
		  total_(module, module.total.change)
	{
	}

	void of_server(bool link_is_lossy)
	{
		const bool waits_for_wire = link_is_lossy || stalled_clients();

		if (!slow_storage() && !greedy_client() && !waits_for_wire &&
		    module_.type->uses_nfsd_threads)
			few_threads();
	}

	void of_client()
	{
		for (const auto &[id, mount] : module_.objects)
			of_mount(mount);
	}

private:
	bool add(const char *name, const String &text)
	{
		found_.push_back({ name, module_.title() + ": " + text });
		return true;
	}

	/* How many calls were in @stage, on average. */
	double busy(const Traffic &traffic, size_t stage) const
	{
		return sample_.interval_ms ?
			       traffic[Traffic::time_us + stage] / 1000 /
				       static_cast<double>(
					       sample_.interval_ms) :
			       0;
	}

	static String waiting(const Depth &depth)
	{
		return count_of(depth.calls, "call") + ", the oldest for " +
		       duration(static_cast<double>(depth.oldest_us));
	}

	bool stalled_clients()
	{
		size_t count = 0;

		for (const auto &[peer, load] : loads_) {
			const Depth &depth = load.depth[RDMAXX_WIRE];

			if (depth.oldest_us >= stuck_us &&
			    ++count <= most_named)
				add("stalled_client",
				    peer.host +
					    " takes no replies, or answers no RDMA Reads: " +
					    waiting(depth));
		}
		if (count > most_named)
			add("stalled_client",
			    fmt::format("and {} more", count - most_named));
		return count;
	}

	bool slow_storage()
	{
		const Depth &depth = module_.total.depth[RDMAXX_SERVICE];
		const double mean_us = total_.mean_us(RDMAXX_SERVICE);

		if (depth.oldest_us >= stuck_us)
			return add("slow_storage",
				   "the file system has not finished " +
					   waiting(depth));
		return sample_.interval_ms && mean_us >= slow_service_us &&
		       add("slow_storage", "the file system takes " +
						   duration(mean_us) +
						   " a call");
	}

	/* It has most of the time, far more than the next, and keeps the server busy. */
	bool greedy_client()
	{
		const auto share = [&](const Traffic &traffic) {
			return busy(traffic, RDMAXX_QUEUE) +
			       busy(traffic, RDMAXX_SERVICE);
		};
		const Peer *greediest = nullptr;
		double most = 0, next = 0;
		u64 active = 0;

		for (const auto &[peer, load] : loads_) {
			const double its = share(load.traffic);

			active += its > 0;
			next = std::max(next, std::min(its, most));
			if (its > most)
				most = its, greediest = &peer;
		}
		return active >= 3 && most >= 1 && most >= 4 * next &&
		       most >= share(total_) / 2 &&
		       add("greedy_client",
			   fmt::format(
				   "{} accounts for {:.0f}% of the time that calls spend here, among {} active hosts",
				   greediest->host,
				   100 * most / std::max(most, share(total_)),
				   active));
	}

	bool few_threads()
	{
		const Depth &depth = module_.total.depth[RDMAXX_QUEUE];
		const String threads = "; nfsd has " +
				       count_of(sample_.nfsd_threads, "thread");

		if (depth.oldest_us >= stuck_us)
			return add("few_threads", "no thread has taken " +
							  waiting(depth) +
							  threads);
		return busy(total_, RDMAXX_QUEUE) >= 1 &&
		       2 * busy(total_, RDMAXX_SERVICE) >=
			       static_cast<double>(sample_.nfsd_threads) &&
		       total_.mean_us(RDMAXX_QUEUE) >
			       total_.mean_us(RDMAXX_SERVICE) &&
		       add("few_threads",
			   "a call waits " +
				   duration(total_.mean_us(RDMAXX_QUEUE)) +
				   " for a thread, and then takes " +
				   duration(total_.mean_us(RDMAXX_SERVICE)) +
				   threads);
	}

	void of_mount(const Object &mount)
	{
		const Peer peer(mount);
		const String name = (peer.mount_point.empty() ?
					     "a mount" :
					     peer.mount_point) +
				    " from " + peer.host;
		const Depth &depth = mount.depth[RDMAXX_SERVICE];

		if (value_in(mount.gauges, "reconnecting"))
			add("reconnecting",
			    name + " has been reconnecting for " +
				    duration(1000.0 *
					     static_cast<double>(value_in(
						     mount.facts,
						     "reconnecting_ms"))) +
				    ": " +
				    value_in(mount.names, "reconnect_cause"));
		else if (!value_in(mount.gauges, "connected"))
			add("mount_ended", name + " has ended");
		else if (depth.oldest_us >= stuck_us)
			add("slow_server",
			    name + " has no reply to " + waiting(depth));
	}

	const Sample &sample_;
	const Module &module_;
	Troubles &found_;
	const std::map<Peer, Load> loads_;
	const Traffic total_;
};

} // namespace

Troubles find_troubles(const Sample &sample)
{
	Troubles found;

	for (const Port &port : sample.ports) {
		if (port.change)
			found.push_back(
				{ "lossy_link",
				  port.device + " port " + port.number +
					  " has lost " +
					  count_of(port.change, "packet") });
	}

	const bool link_is_lossy = !found.empty();

	for (const String &listener : sample.silent_listeners)
		found.push_back({ "silent_server",
				  Module{ &p9rdmad, listener }.title() +
					  " does not answer" });
	for (const Module &module : sample.modules) {
		if (module.is_client())
			Diagnosis(sample, module, found).of_client();
		else if (module.is_timed)
			Diagnosis(sample, module, found)
				.of_server(link_is_lossy);
	}
	return found;
}

String as_text(const Troubles &troubles)
{
	String text;

	for (const Trouble &trouble : troubles)
		text += fmt::format("trouble: {}: {}\n", trouble.name,
				    printable(trouble.text));
	return text.empty() ? text : '\n' + text;
}

} // namespace rdmaxx_stat
