// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* A sample for programs to read. */
#include "json.hpp"

#include "sample.hpp"

namespace rdmaxx_stat
{
namespace
{

Json members(const Numbers &numbers)
{
	Json json;

	for (const auto &[name, value] : numbers)
		json.add(name, std::to_string(value));
	return json;
}

String rates(const Numbers &changes, u64 interval_ms)
{
	Json json;

	for (const auto &[name, change] : changes)
		json.add(name,
			 std::to_string(static_cast<double>(change) * 1000 /
					static_cast<double>(interval_ms)));
	return json.object();
}

String with_values(Json json, const Object &object, u64 interval_ms)
{
	json.add("counters", members(object.counters).object())
		.add("gauges", members(object.gauges).object())
		.add("errors", members(object.errors).object());
	if (interval_ms)
		json.add("rates", rates(object.change.counters, interval_ms))
			.add("error_rates",
			     rates(object.change.errors, interval_ms));
	return json.object();
}

String object_json(u64 id, const Object &object, u64 interval_ms)
{
	Json facts = members(object.facts);

	for (const auto &[name, text] : object.names)
		facts.add(name, json_string(text));
	return with_values(Json().add("id", std::to_string(id))
				   .add("facts", facts.object()),
			   object, interval_ms);
}

String module_json(const Module &module, const Sample &sample)
{
	Json json, objects, gone;

	json.add("total", with_values({}, module.total, sample.interval_ms));
	if (sample.total_only)
		return json.object();
	for (const auto &[id, object] : module.objects)
		objects.add(object_json(id, object, sample.interval_ms));
	for (const u64 id : module.gone)
		gone.add(std::to_string(id));
	return json.add(module.kind, objects.array())
		.add("gone", gone.array())
		.object();
}

} // namespace

String as_json(const Sample &sample)
{
	Json json, modules;

	for (const Module &module : sample.modules)
		modules.add(module.name, module_json(module, sample));
	json.add("version", json_version)
		.add("time_ms", std::to_string(sample.time_ms))
		.add("interval_ms", sample.interval_ms ?
					    std::to_string(sample.interval_ms) :
					    "null")
		.add("modules", modules.object());
	return json.object() + '\n';
}

} // namespace rdmaxx_stat
