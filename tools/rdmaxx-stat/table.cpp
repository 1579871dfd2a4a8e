// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* A sample for people to read. */
#include <algorithm>

#include "layout.hpp"
#include "troubles.hpp"

namespace rdmaxx_stat
{
namespace
{

using Columns = std::vector<Column>;

bool is_counter(const Column &column)
{
	return column.shows == Shows::count || column.shows == Shows::bytes;
}

String cell(const Column &column, const Object &object, u64 interval_ms)
{
	if (column.shows == Shows::name)
		return object.names.contains(column.file) ?
			       printable(object.names.at(column.file)) :
			       "-";

	const Numbers &numbers = column.shows == Shows::fact ? object.facts :
				 !is_counter(column)	     ? object.gauges :
				 interval_ms ? object.change.counters :
					       object.counters;
	const bool two = column.second && numbers.contains(column.second);

	if (!numbers.contains(column.file))
		return "-";

	const u64 first = numbers.at(column.file);
	const u64 second = two ? numbers.at(column.second) : 0;
	double value = static_cast<double>(first) + static_cast<double>(second);

	if (column.shows == Shows::fact)
		return std::to_string(first) +
		       (two ? '/' + std::to_string(second) : "");
	if (is_counter(column) && interval_ms)
		value = value * 1000 / static_cast<double>(interval_ms);
	return scaled(value, column.shows == Shows::bytes ||
				     column.shows == Shows::level_bytes);
}

Strings row(const String &label, const Columns &columns, const Object &object,
	    u64 interval_ms)
{
	Strings cells = { label };
	String errors;

	for (const Column &column : columns)
		cells.push_back(cell(column, object, interval_ms));
	for (const auto &[cause, count] :
	     interval_ms ? object.change.errors : object.errors) {
		if (count)
			errors += ',' + printable(cause) + '=' +
				  std::to_string(count);
	}
	cells.push_back(errors.empty() ? "-" : errors.substr(1));
	return cells;
}

String title(const Module &module, const Sample &sample)
{
	String text = printable(module.title());

	if (!sample.total_only) {
		text += ": " + std::to_string(module.objects.size()) + ' ' +
			module.type->objects;
		if (module.objects.size() == 1)
			text.pop_back();
	}
	if (!module.gone.empty())
		text += ", " + std::to_string(module.gone.size()) + " gone";
	return text + '\n';
}

/* After all else, as it may have spaces. */
void add_mount_points(std::vector<Strings> &rows, const Module &module)
{
	auto cells = rows.begin();

	cells++->push_back("MOUNT");
	for (const auto &[id, mount] : module.objects) {
		const String point = value_in(mount.names, "mount_point");

		cells++->push_back(point.empty() ? "-" : printable(point));
	}
	cells->push_back("-");
}

String module_table(const Module &module, const Sample &sample)
{
	const u64 interval_ms = sample.interval_ms;
	Columns columns;
	std::vector<Strings> rows = { { "ID" } };

	for (const Column &column : module.type->columns) {
		if (sample.total_only && column.shows <= Shows::fact)
			continue;
		columns.push_back(column);
		rows[0].push_back(
			column.heading +
			String(interval_ms && is_counter(column) ? "/s" : ""));
	}
	rows[0].push_back("ERRORS");
	for (const auto &[id, object] : module.objects)
		rows.push_back(
			row(std::to_string(id), columns, object, interval_ms));
	rows.push_back(row("total", columns, module.total, interval_ms));
	if (module.is_client() && !sample.total_only)
		add_mount_points(rows, module);
	return title(module, sample) +
	       align(rows, 1 + std::ranges::count(columns, Shows::name,
						  &Column::shows));
}

} // namespace

String as_table(const Sample &sample)
{
	String text;

	for (const Module &module : sample.modules)
		text += '\n' + module_table(module, sample);
	if (text.empty())
		text = "\nno module is loaded\n";
	text += as_text(find_troubles(sample));
	return sample.interval_ms ? text : text.substr(1);
}

} // namespace rdmaxx_stat
