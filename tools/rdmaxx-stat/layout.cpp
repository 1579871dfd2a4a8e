// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "layout.hpp"

#include <fmt/core.h>

namespace rdmaxx_stat
{
namespace
{

String three_digits(double value)
{
	return fmt::format("{:.{}f}", value,
			   value >= 99.95 ? 0 :
			   value >= 9.995 ? 1 :
					    2);
}

} // namespace

String scaled(double value, bool bytes)
{
	const char *const prefixes[2][7] = {
		{ "", "k", "M", "G", "T", "P", "E" },
		{ "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" },
	};
	size_t step = 0;

	if (bytes || value >= 99999.5) {
		for (; value >= 999.5 && step < 6; step++)
			value /= bytes ? 1024 : 1000;
	}

	if (!step && value == static_cast<unsigned>(value))
		return fmt::format("{:.0f}{}", value, prefixes[bytes][0]);
	return three_digits(value) + prefixes[bytes][step];
}

String duration(double us)
{
	if (us < 999.5)
		return fmt::format("{:.0f}us", us);
	return us < 999500 ? three_digits(us / 1e3) + "ms" :
			     three_digits(us / 1e6) + 's';
}

String align(const std::vector<Strings> &rows, size_t names)
{
	std::vector<size_t> widths(rows[0].size() - 1);
	String text;

	for (const Strings &cells : rows) {
		for (size_t i = 0; i < widths.size(); i++)
			widths[i] = std::max(widths[i], cells[i].size());
	}
	for (const Strings &cells : rows) {
		for (size_t i = 0; i < widths.size(); i++) {
			const size_t padding = widths[i] - cells[i].size();

			text.append(i < names ? 0 : padding, ' ') += cells[i];
			text.append(2 + (i < names ? padding : 0), ' ');
		}
		text += cells.back() + '\n';
	}
	return text;
}

} // namespace rdmaxx_stat
