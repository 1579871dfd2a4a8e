// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* A sample in Prometheus's text format. */
#include <fmt/core.h>

#include "peer_counters.hpp"

namespace rdmaxx_stat
{
namespace
{

String label(const char *name, const String &value)
{
	String text = name + String("=\"");

	for (const char byte : printable(value))
		text += byte == '\\' || byte == '"' ? String{ '\\', byte } :
						      String{ byte };
	return text + '"';
}

String seconds(u64 us)
{
	return fmt::format("{}.{:06}", us / 1000000, us % 1000000);
}

/* The format wants each metric's lines together. */
class Metrics {
public:
	/* It is a counter if its name ends in _total. */
	template <typename Value>
	void add(const String &name, const String &help, const String &labels,
		 const Value &value)
	{
		add_line(name, name.ends_with("_total") ? "counter" : "gauge",
			 help, "", labels, fmt::format("{}", value));
	}

	void add_histogram(const String &name, const String &help,
			   const String &labels, const Histogram &histogram)
	{
		const auto add_part = [&](const char *part, const String &more,
					  const String &value) {
			add_line(name, "histogram", help, part, labels + more,
				 value);
		};
		u64 count = 0;

		for (size_t i = 0; i < RDMAXX_NR_BUCKETS; i++)
			add_part("_bucket",
				 ',' + label("le",
					     i + 1 < RDMAXX_NR_BUCKETS ?
						     seconds(bucket_end_us(i)) :
						     "+Inf"),
				 std::to_string(count += histogram.buckets[i]));
		add_part("_sum", "", seconds(histogram.sum_us));
		add_part("_count", "", std::to_string(count));
	}

	String text() const
	{
		String text;

		for (const auto &[name, lines] : families_)
			text += lines;
		return text;
	}

private:
	void add_line(const String &name, const char *type, const String &help,
		      const char *part, const String &labels,
		      const String &value)
	{
		String &lines = families_[name];

		if (lines.empty())
			lines = fmt::format(
				"# HELP rdmaxx_{0} {1}\n# TYPE rdmaxx_{0} {2}\n",
				name, help, type);
		lines += fmt::format("rdmaxx_{}{}{} {}\n", name, part,
				     labels.empty() ? "" : '{' + labels + '}',
				     value);
	}

	std::map<String, String> families_;
};

void add_own_values(Metrics &metrics, const Module &module,
		    const String &labels)
{
	const auto add_all = [&](const Numbers &numbers, const char *suffix) {
		for (const auto &[name, value] : numbers) {
			if (name.find_first_not_of(
				    "abcdefghijklmnopqrstuvwxyz_") == name.npos)
				metrics.add(module.name() + '_' + name + suffix,
					    module.name() + "'s " + name +
						    "; see its manual.",
					    labels, value);
		}
	};

	add_all(module.total.counters, "_total");
	add_all(module.total.gauges, "");
	for (const String &cause : module.causes)
		metrics.add("errors_total", "Failures, by cause.",
			    labels + ',' + label("cause", cause),
			    value_in(module.total.errors, cause));
}

/* The same for a whole module and, with the @prefix peer_, for each peer. */
void add_load(Metrics &metrics, const String &prefix, const String &labels,
	      const Load &load)
{
	const auto &values = load.traffic.values;

	metrics.add(prefix + "connections", "Connections, mounts or sessions.",
		    labels, load.connections);
	metrics.add(prefix + "calls_total", "NFS calls or 9P requests.", labels,
		    values[Traffic::calls]);
	metrics.add(prefix + "in_bytes_total", "Bytes to this machine.", labels,
		    values[Traffic::in_bytes]);
	metrics.add(prefix + "out_bytes_total", "Bytes from this machine.",
		    labels, values[Traffic::out_bytes]);
	for (size_t stage = 0; stage < RDMAXX_NR_STAGES; stage++) {
		const String own =
			labels + ',' + label("stage", stage_names[stage]);

		metrics.add(prefix + "depth", "Calls that are in a stage now.",
			    own, load.depth[stage].calls);
		metrics.add(prefix + "oldest_seconds",
			    "The longest that one of them has been there.", own,
			    seconds(load.depth[stage].oldest_us));
	}
}

void add_peer(Metrics &metrics, const String &labels, const Load &load)
{
	const auto &values = load.traffic.values;

	add_load(metrics, "peer_", labels, load);
	metrics.add("peer_errors_total", "Failures, of any cause.", labels,
		    values[Traffic::errors]);
	for (size_t stage = 0; stage < RDMAXX_NR_STAGES; stage++) {
		const String own =
			labels + ',' + label("stage", stage_names[stage]);

		metrics.add("peer_stage_seconds_total",
			    "Time that the timed calls spent in a stage.", own,
			    seconds(values[Traffic::time_us + stage]));
		metrics.add("peer_timed_calls_total",
			    "Calls that were timed in a stage.", own,
			    values[Traffic::timed + stage]);
	}
}

} // namespace

String as_prometheus(const Sample &sample, PeerCounters &counters,
		     size_t most_peers)
{
	Metrics metrics;

	metrics.add("sample_timestamp_seconds", "When these were read.", "",
		    sample.time_ms / 1000);
	metrics.add("nfsd_threads", "The NFS server's threads.", "",
		    sample.nfsd_threads);
	metrics.add("silent_servers", "Each p9rdmad that did not answer.", "",
		    sample.silent_listeners.size());
	for (const Port &port : sample.ports)
		metrics.add("port_lost_packets_total",
			    "Packets that were missed or sent again.",
			    label("device", port.device) + ',' +
				    label("port", port.number),
			    port.lost_packets);
	for (const Module &module : sample.modules) {
		const String labels =
			label("module", module.name()) +
			(module.listener.empty() ?
				 "" :
				 ',' + label("listener", module.listener));

		add_own_values(metrics, module, labels);
		if (!module.is_timed)
			continue;
		add_load(metrics, "", labels,
			 { module.objects.size(),
			   { module, module.total },
			   module.total.depth });
		for (size_t stage = 0; stage < RDMAXX_NR_STAGES; stage++)
			metrics.add_histogram(
				"stage_seconds", "A call's time in a stage.",
				labels + ',' +
					label("stage", stage_names[stage]),
				module.total.times[stage]);
		for (const auto &[peer, load] :
		     counters.update(module, sample.time_ms, most_peers))
			add_peer(
				metrics,
				labels + ',' + label("peer", peer.host) +
					(peer.mount_point.empty() ?
						 "" :
						 ',' + label("mountpoint",
							     peer.mount_point)),
				load);
	}
	return metrics.text();
}

} // namespace rdmaxx_stat
