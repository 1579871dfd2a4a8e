// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Samples and findings, for programs to read. */
#include <nlohmann/json.hpp>

#include "check.hpp"
#include "troubles.hpp"

namespace rdmaxx_stat
{
namespace
{

using Json = nlohmann::ordered_json;

/* Rises when a member is removed or changes its meaning. */
constexpr int json_version = 1;

/* A byte that is no part of valid UTF-8 becomes U+FFFD. */
String one_line(const Json &json)
{
	return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json rates(const Numbers &changes, u64 interval_ms)
{
	Json json = Json::object();

	for (const auto &[name, change] : changes)
		json[name] = static_cast<double>(change) * 1000 /
			     static_cast<double>(interval_ms);
	return json;
}

void add_values(Json &json, const Object &object, u64 interval_ms)
{
	json["counters"] = object.counters;
	json["gauges"] = object.gauges;
	json["errors"] = object.errors;
	if (!interval_ms)
		return;
	json["rates"] = rates(object.change.counters, interval_ms);
	json["error_rates"] = rates(object.change.errors, interval_ms);
}

void add_stages(Json &json, const Object &object, bool has_depth)
{
	for (size_t stage = 0; stage < RDMAXX_NR_STAGES; stage++) {
		Json &own = json["stages"][stage_names[stage]];

		own["buckets"] = object.times[stage].buckets;
		own["sum_us"] = object.times[stage].sum_us;
		if (!has_depth)
			continue;
		own["calls"] = object.depth[stage].calls;
		own["oldest_us"] = object.depth[stage].oldest_us;
	}
}

Json object_json(u64 id, const Object &object, u64 interval_ms)
{
	Json json = { { "id", id }, { "facts", object.facts } };

	json["facts"].update(object.names);
	add_values(json, object, interval_ms);
	return json;
}

Json module_json(const Module &module, const Sample &sample)
{
	Json json, objects = Json::array();

	add_values(json["total"], module.total, sample.interval_ms);
	if (module.is_timed)
		add_stages(json["total"], module.total, !sample.total_only);
	if (sample.total_only)
		return json;
	for (const auto &[id, object] : module.objects) {
		objects.push_back(object_json(id, object, sample.interval_ms));
		if (module.is_timed)
			add_stages(objects.back(), object, true);
	}
	json[module.type->objects] = std::move(objects);
	json["gone"] = module.gone;
	return json;
}

} // namespace

String as_json(const Sample &sample)
{
	Json json = {
		{ "version", json_version },
		{ "time_ms", sample.time_ms },
		{ "interval_ms",
		  sample.interval_ms ? Json(sample.interval_ms) : Json() },
		{ "modules", Json::object() },
		{ "troubles", Json::array() },
	};

	for (const Module &module : sample.modules)
		json["modules"][module.title()] = module_json(module, sample);
	for (const Trouble &trouble : find_troubles(sample))
		json["troubles"].push_back(
			{ { "name", trouble.name }, { "text", trouble.text } });
	return one_line(json);
}

String Findings::as_json() const
{
	Json checks = Json::array();

	for (const Finding &finding : all)
		checks.push_back({
			{ "status", finding.status_name() },
			{ "topic", finding.topic },
			{ "text", finding.text },
			{ "fix", finding.fix.empty() ?
					 Json() :
					 Json(finding.command()) },
		});
	return one_line({ { "version", json_version },
			  { "ready", ready() },
			  { "checks", checks } });
}

} // namespace rdmaxx_stat
