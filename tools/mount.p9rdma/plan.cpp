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

/* The last value for each name, which is in lower case. */
Values split(const std::string &options)
{
	std::istringstream list(options);
	Values values;

	for (std::string word; std::getline(list, word, ',');) {
		const size_t equals = std::min(word.find('='), word.size());
		std::string name = trimmed(word.substr(0, equals));

		for (char &c : name)
			c = static_cast<char>(
				tolower(static_cast<unsigned char>(c)));
		if (!trimmed(word).empty())
			values[name] = trimmed(word.erase(0, equals + 1));
	}
	return values;
}

Values checked(const Values &typed, bool sloppy)
{
	Values values;

	for (const auto &[name, value] : typed) {
		const auto *option =
			std::ranges::find(known_options, name, &Known::name);

		try {
			if (option != std::end(known_options))
				values[name] = checked_value(*option, value);
			else if (name == "aname")
				throw Mistake("is the path in HOST:/PATH");
			else if (!sloppy)
				throw Mistake(
					"is not known; see mount.p9rdma(8)");
		} catch (const Mistake &mistake) {
			throw Mistake("the option '" + name + "' " +
				      mistake.what());
		}
	}
	return values;
}

std::string text_of(const std::string &name, const std::string &value)
{
	return value.empty() ? name : name + "=" + value;
}

bool has(const Values &values, const Values::value_type &option)
{
	const auto found = values.find(option.first);

	return found != values.end() && found->second == option.second;
}

/* What the kernel lists, in our words, and with the defaults that it leaves out. */
Values in_effect(Values listed)
{
	const std::map<unsigned long, const char *> modes = {
		{ 0x1, "readahead" },
		{ 0x5, "mmap" },
		{ 0xf, "loose" },
		{ 0x8f, "fscache" }
	};

	/* A mode is a word of its own before Linux 6.4, and bits from then on. */
	for (const auto &[bits, mode] : modes) {
		if (listed.contains(mode) ||
		    (listed.contains("cache") &&
		     strtoul(listed["cache"].c_str(), nullptr, 16) == bits))
			listed["cache"] = mode;
	}
	if (!listed.contains("posixacl"))
		listed.try_emplace("noacl");
	listed.merge(split(
		"cache=none,port=5640,rq=32,sq=32,timeout=30000,uname=nobody,version=9p2000.L"));
	return listed;
}

} // namespace

Plan make_plan(const std::string &source, const std::string &options,
	       bool sloppy)
{
	const size_t colon = source.find(":/");
	Values values = checked(split(options), sloppy);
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
	/* Any cache would let one append overwrite another. */
	values.try_emplace("cache", "none");
	if (!values.erase("noacl") && !values.contains("noxattr"))
		values.try_emplace("posixacl");
	values.try_emplace("msize", std::to_string(most_data + header_bytes));
	values.try_emplace("locktimeout", "1");
	plan.options = "aname=" + plan.path;
	for (const auto &[name, value] : values)
		plan.options += "," + text_of(name, value);
	return plan;
}

void check_remount(const std::string &options, const std::string &listed,
		   const std::string &in_fstab, bool sloppy)
{
	/* The kernel does not list these, or lists what it made of them. */
	constexpr std::string_view hidden[] = { "debug",    "locktimeout",
						"msize",    "noprivport",
						"privport", "trans" };
	const Values as_listed = split(listed), now = in_effect(as_listed);
	const Values typed = split(options), usual = split(in_fstab);

	for (const auto &option : typed) {
		if (has(as_listed, option) ||
		    (std::ranges::count(hidden, option.first) &&
		     has(usual, option)))
			continue;
		for (const auto &wish : checked({ option }, sloppy)) {
			if (!has(now, wish))
				throw std::runtime_error(
					"a remount cannot set '" +
					text_of(option.first, option.second) +
					"', as the kernel reads 9P's options only once; unmount, and mount again");
		}
	}
}

} // namespace mount_p9rdma
