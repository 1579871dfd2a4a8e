// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "top.hpp"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <span>

#include "layout.hpp"
#include "load.hpp"
#include "troubles.hpp"

namespace rdmaxx_stat
{
namespace
{

enum class Unit { name, level, count, bytes, time, errors };

struct Measure {
	const char *heading;
	Unit unit;
	double (*of)(const Load &);
};

template <size_t index> double counted(const Load &load)
{
	return load.traffic[index];
}

template <rdmaxx_stage stage> double calls_in(const Load &load)
{
	return static_cast<double>(load.depth[stage].calls);
}

template <rdmaxx_stage stage> double mean_in(const Load &load)
{
	return load.traffic.mean_us(stage);
}

constexpr Measure measures[] = {
	{ "HOST", Unit::name, [](const Load &) { return 0.0; } },
	{ "CONNS", Unit::level,
	  [](const Load &load) {
		  return static_cast<double>(load.connections);
	  } },
	{ "CALLS", Unit::count, counted<Traffic::calls> },
	{ "IN", Unit::bytes, counted<Traffic::in_bytes> },
	{ "OUT", Unit::bytes, counted<Traffic::out_bytes> },
	{ "QUEUED", Unit::level, calls_in<RDMAXX_QUEUE> },
	{ "SERVING", Unit::level, calls_in<RDMAXX_SERVICE> },
	{ "MOVING", Unit::level, calls_in<RDMAXX_WIRE> },
	{ "OLDEST", Unit::time,
	  [](const Load &load) {
		  return static_cast<double>(load.oldest_us());
	  } },
	{ "QUEUE", Unit::time, mean_in<RDMAXX_QUEUE> },
	{ "SERVICE", Unit::time, mean_in<RDMAXX_SERVICE> },
	{ "WIRE", Unit::time, mean_in<RDMAXX_WIRE> },
	{ "ERRORS", Unit::errors, counted<Traffic::errors> },
};

bool is_rate(const Measure &measure, u64 interval_ms)
{
	return interval_ms &&
	       (measure.unit == Unit::count || measure.unit == Unit::bytes);
}

Strings cells_of(const String &label, const Load &load, u64 interval_ms)
{
	Strings cells = { label };

	for (const Measure &measure : std::span(measures).subspan(1)) {
		double value = measure.of(load);

		if (is_rate(measure, interval_ms))
			value *= 1000 / static_cast<double>(interval_ms);
		cells.push_back(
			measure.unit != Unit::time ?
				scaled(value, measure.unit == Unit::bytes) :
			value > 0 ? duration(value) :
				    "-");
	}
	return cells;
}

size_t measure_named(const String &name)
{
	String known;

	for (const Measure &measure : measures) {
		if (!strcasecmp(measure.heading,
				name.substr(0, name.find('/')).c_str()))
			return &measure - measures;
		known += String(" ") + measure.heading;
	}
	throw Failure{ "the column '" + name + "' is none of" + known, 2 };
}

} // namespace

Top::Top(const Files &files, const Options &options)
	: files_(files), sorted_by_(measure_named(options.sort)),
	  shows_names_(options.names)
{
}

bool Top::press(char key)
{
	constexpr size_t count = std::size(measures);

	if (key == '<' || key == '>')
		sorted_by_ =
			(sorted_by_ + (key == '>' ? 1 : count - 1)) % count;
	shows_names_ ^= key == 'n';
	return key != 'q';
}

String Top::name_of(const String &host)
{
	if (!shows_names_)
		return host;
	if (!names_.contains(host))
		names_[host] = files_.host_name(host);
	return names_[host];
}

String Top::table(const Sample &sample, const Module &module, size_t most_rows)
{
	const std::map<Peer, Load> loads = load_by_peer(module);
	std::multimap<double, const std::pair<const Peer, Load> *,
		      std::greater<>>
		order;
	std::vector<Strings> rows(1);

	for (const Measure &measure : measures)
		rows[0].push_back(measure.heading +
				  String(is_rate(measure, sample.interval_ms) ?
						 "/s" :
						 ""));
	if (module.is_client())
		rows[0][0] = "MOUNT";
	rows.push_back(cells_of("total",
				{ module.objects.size(),
				  { module, module.total.change },
				  module.total.depth },
				sample.interval_ms));
	for (const auto &each : loads)
		order.emplace(measures[sorted_by_].of(each.second), &each);
	while (order.size() > most_rows)
		order.erase(std::prev(order.end()));
	for (const auto &[rank, each] : order) {
		const auto &[peer, load] = *each;

		rows.push_back(cells_of(printable(peer.mount_point.empty() ?
							  name_of(peer.host) :
							  peer.mount_point),
					load, sample.interval_ms));
	}
	return fmt::format("\n{}: {} {}, by {}\n", printable(module.title()),
			   loads.size(),
			   String(module.is_client() ? "mount" : "host") +
				   (loads.size() == 1 ? "" : "s"),
			   measures[sorted_by_].heading) +
	       align(rows, 1);
}

/* Troubles come first, so that no screen is too short for them. */
String Top::draw(const Sample &sample, size_t most_lines)
{
	constexpr size_t lines_of_headings = 4;
	String text = as_text(find_troubles(sample));
	size_t tables =
		std::ranges::count_if(sample.modules, &Module::is_timed);

	if (!tables)
		text += "\nno module that times its calls is loaded\n";
	for (const Module &module : sample.modules) {
		if (!module.is_timed || !tables)
			continue;

		const size_t used = std::ranges::count(text, '\n') +
				    tables * lines_of_headings;

		text += table(sample, module,
			      (std::max(most_lines, used) - used) / tables--);
	}
	return text;
}

} // namespace rdmaxx_stat
