// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * The lines of a stat file, or of p9rdmad's answer.
 * See Documentation/reference/statistics.md.
 */
#include <algorithm>

#include "sample.hpp"

namespace rdmaxx_stat
{
namespace
{

using View = std::string_view;

View take_until(View &text, char end)
{
	const View part = text.substr(0, text.find(end));

	text.remove_prefix(std::min(part.size() + 1, text.size()));
	return part;
}

} // namespace

void add_value(Object &object, const String &name, u64 value,
	       const Module &module)
{
	const bool is_gauge = contains(module.gauges, name);

	(is_gauge ? object.gauges : object.counters)[name] = value;
}

void add_fact(Object &object, const String &name, const String &text)
{
	const auto number = parse_number(text);

	if (!number || name == "peer" || name == "device" ||
	    name == "reconnect_cause")
		object.names[name] = text;
	else
		object.facts[name] = *number;
}

/* A later version may have other kinds of line, and more words on these. */
void parse_stat(const String &path, const String &text, Object &first,
		Module &module)
{
	Object *object = &first;

	module.is_timed = true;
	for (View rest = text; !rest.empty();) {
		View line = take_until(rest, '\n');
		const View kind = take_until(line, ' ');
		const auto number = [&] {
			return number_in(path, take_until(line, ' '));
		};

		if (kind == "object") {
			object = &module.objects[number()];
			continue;
		}
		if (kind == "gauges") {
			module.gauges = split(String(line));
			continue;
		}

		const String name(take_until(line, ' '));
		const size_t stage = std::ranges::find(stage_names, name) -
				     stage_names.begin();

		if (kind == "value") {
			add_value(*object, name, number(), module);
		} else if (kind == "fact") {
			add_fact(*object, name, String(line));
		} else if (kind == "error") {
			if (const u64 count = number())
				object->errors[name] = count;
			if (object == &module.total)
				module.causes.push_back(name);
		} else if (kind == "depth" && stage < stage_names.size()) {
			object->depth[stage] = { number(), number() };
		} else if (kind == "time" && stage < stage_names.size()) {
			std::ranges::generate(object->times[stage].buckets,
					      number);
			object->times[stage].sum_us = number();
		}
	}
}

} // namespace rdmaxx_stat
