// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "plan.hpp"

#include <strings.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <map>
#include <sstream>
#include <stdexcept>

namespace mount_p9rdma
{
namespace
{

using Mistake = std::invalid_argument;
using Values = std::map<std::string, std::string>;

constexpr uint64_t header_bytes = 24;
constexpr uint64_t most_data = 1 << 20;

struct Known {
	enum Kind { flag, number, size, choice, text };

	std::string_view name;
	Kind kind;
	uint64_t least = 0, most = UINT32_MAX;
	std::string_view choices{};
};

/* The kernel passes over any other in silence. */
constexpr Known known_options[] = {
	{ "access", Known::number, 0, UINT32_MAX, "client user any" },
	{ "cache", Known::choice, 0, 0, "none readahead mmap loose fscache" },
	{ "cachetag", Known::text },
	{ "debug", Known::text },
	{ "dfltgid", Known::number },
	{ "dfltuid", Known::number },
	{ "directio", Known::flag },
	{ "ignoreqv", Known::flag },
	{ "locktimeout", Known::number, 1 },
	{ "msize", Known::size, 4096, most_data + header_bytes },
	{ "negtimeout", Known::text },
	{ "noacl", Known::flag },
	{ "nodevmap", Known::flag },
	{ "noprivport", Known::flag },
	{ "noxattr", Known::flag },
	{ "port", Known::number, 1, 65535 },
	{ "posixacl", Known::flag },
	{ "privport", Known::flag },
	{ "rq", Known::number, 1, 65535 },
	{ "sq", Known::number, 1, 65535 },
	{ "timeout", Known::number, 1, INT32_MAX },
	{ "trans", Known::choice, 0, 0, "rdma p9rdma" },
	{ "uname", Known::text },
	{ "version", Known::choice, 0, 0, "9p2000.L" },
};

std::string trimmed(const std::string &text)
{
	const size_t start = text.find_first_not_of(" \t\r\n");

	return start == std::string::npos ?
		       "" :
		       text.substr(start, text.find_last_not_of(" \t\r\n") + 1 -
						  start);
}

bool is_same(std::string_view one, const std::string &other)
{
	return !strcasecmp(std::string(one).c_str(), other.c_str());
}

/* With a unit, a size is that of the data, and the message is a little larger. */
std::string checked_number(const Known &option, const std::string &value)
{
	const char *end = value.data() + value.size();
	uint32_t digits = 0;
	const auto [stop, error] = std::from_chars(value.data(), end, digits);
	const std::string unit(stop, end);
	const auto is_unit = [&](const std::string &letter) {
		return option.kind == Known::size &&
		       (is_same(letter, unit) || is_same(letter + "B", unit) ||
			is_same(letter + "iB", unit));
	};
	const unsigned shift = is_unit("K") ? 10 : is_unit("M") ? 20 : 0;
	const uint64_t number =
		(uint64_t{ digits } << shift) + (shift ? header_bytes : 0);

	if (error == std::errc() && (shift || unit.empty()) &&
	    number >= option.least && number <= option.most)
		return std::to_string(number);
	if (option.kind == Known::size)
		throw Mistake("must be a size from 4K to 1M");
	if (!option.choices.empty())
		throw Mistake("must be a user ID, or one of: " +
			      std::string(option.choices));
	throw Mistake("must be a number from " + std::to_string(option.least) +
		      " to " + std::to_string(option.most));
}

std::string checked_value(const Known &option, const std::string &value)
{
	std::istringstream choices{ std::string(option.choices) };

	for (std::string choice; choices >> choice;) {
		if (is_same(choice, value))
			return choice;
	}
	if (option.kind == Known::choice)
		throw Mistake("must be one of: " + std::string(option.choices));
	if (option.kind == Known::flag && !value.empty())
		throw Mistake("takes no value");
	if (option.kind == Known::text && value.empty())
		throw Mistake("needs a value");
	return option.kind == Known::flag || option.kind == Known::text ?
		       value :
		       checked_number(option, value);
}

Values read_options(const std::string &options, bool sloppy)
{
	std::istringstream list(options);
	Values values;

	for (std::string word; std::getline(list, word, ',');) {
		const size_t equals = std::min(word.find('='), word.size());
		const std::string name = trimmed(word.substr(0, equals));
		const auto *option = std::ranges::find_if(
			known_options, [&](const Known &each) {
				return is_same(each.name, name);
			});

		try {
			if (option != std::end(known_options))
				values[std::string(option->name)] =
					checked_value(*option,
						      trimmed(word.erase(
							      0, equals + 1)));
			else if (is_same("aname", name))
				throw Mistake("is the path in HOST:/PATH");
			else if (!sloppy && !trimmed(word).empty())
				throw Mistake(
					"is not known; see mount.p9rdma(8)");
		} catch (const Mistake &mistake) {
			throw Mistake("the option '" + name + "' " +
				      mistake.what());
		}
	}
	return values;
}

} // namespace

Plan make_plan(const std::string &source, const std::string &options,
	       bool sloppy)
{
	const size_t colon = source.find(":/");
	Values values = read_options(options, sloppy);
	Plan plan;

	if (colon == std::string::npos || !colon)
		throw Mistake("'" + source + "' is not of the form HOST:/PATH");
	plan.host = source.substr(0, colon);
	if (plan.host.starts_with('[') && plan.host.ends_with(']'))
		plan.host = plan.host.substr(1, plan.host.size() - 2);
	plan.path = source.substr(colon + 1);
	if (plan.path.find_first_of(",\"") != std::string::npos)
		throw Mistake(
			"the kernel takes no path with a comma or a quotation mark");
	plan.privport = values.erase("privport");
	plan.no_privport = values.erase("noprivport");
	values.erase("trans");
	/* Only mappings are cached, so each client sees the others' changes. */
	if (values.try_emplace("cache", "mmap").second)
		values.try_emplace("directio");
	if (!values.erase("noacl") && !values.contains("noxattr"))
		values.try_emplace("posixacl");
	values.try_emplace("msize", std::to_string(most_data + header_bytes));
	values.try_emplace("locktimeout", "1");
	plan.options = "aname=" + plan.path;
	for (const auto &[name, value] : values)
		plan.options.append(",").append(name).append(
			value.empty() ? "" : "=" + value);
	return plan;
}

} // namespace mount_p9rdma
