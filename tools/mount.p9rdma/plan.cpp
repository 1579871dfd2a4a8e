// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "plan.hpp"

#include <strings.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <sstream>
#include <stdexcept>

namespace mount_p9rdma
{
namespace
{

using Mistake = std::invalid_argument;

constexpr uint64_t header_bytes = 24;
constexpr uint64_t most_data = 1 << 20;

struct Known {
	enum Kind { flag, number, size, choice, text };
	/* Which clients are given it as it is. */
	enum Taker { helper, v9fs, both };

	std::string_view name;
	Taker taker;
	Kind kind;
	uint64_t least = 0, most = UINT32_MAX;
	std::string_view choices{};
};

/* The kernel's client passes over any other in silence. */
constexpr Known known_options[] = {
	{ "access", Known::v9fs, Known::number, 0, UINT32_MAX,
	  "client user any" },
	{ "acl", Known::helper, Known::flag },
	{ "addr", Known::helper, Known::text },
	{ "bg", Known::helper, Known::flag },
	{ "cache", Known::v9fs, Known::choice, 0, 0,
	  "none readahead mmap loose fscache" },
	{ "cachetag", Known::v9fs, Known::text },
	{ "debug", Known::v9fs, Known::text },
	{ "delegations", Known::helper, Known::flag },
	{ "dfltgid", Known::v9fs, Known::number },
	{ "dfltuid", Known::v9fs, Known::number },
	{ "directio", Known::v9fs, Known::flag },
	{ "fg", Known::helper, Known::flag },
	{ "ignoreqv", Known::v9fs, Known::flag },
	{ "locktimeout", Known::v9fs, Known::number, 1 },
	{ "msize", Known::both, Known::size, 4096, most_data + header_bytes },
	{ "negtimeout", Known::v9fs, Known::text },
	{ "noacl", Known::helper, Known::flag },
	{ "nodelegations", Known::helper, Known::flag },
	{ "nodevmap", Known::v9fs, Known::flag },
	{ "noprivport", Known::helper, Known::flag },
	{ "noxattr", Known::both, Known::flag },
	{ "p9rdma_id", Known::helper, Known::text },
	{ "port", Known::both, Known::number, 1, 65535 },
	{ "posixacl", Known::v9fs, Known::flag },
	{ "privport", Known::helper, Known::flag },
	{ "retry", Known::helper, Known::number, 0, 10000000 },
	{ "rq", Known::both, Known::number, 1, 65535 },
	{ "sq", Known::both, Known::number, 1, 65535 },
	{ "timeout", Known::both, Known::number, 1, INT32_MAX },
	{ "trans", Known::helper, Known::choice, 0, 0, "rdma p9rdma" },
	{ "uname", Known::v9fs, Known::text },
	{ "v9fs", Known::helper, Known::flag },
	{ "version", Known::v9fs, Known::choice, 0, 0, "9p2000.L" },
	{ "xattr", Known::helper, Known::flag },
};

/* Of each pair, the later one counts. */
constexpr std::pair<const char *, const char *> opposites[] = {
	{ "bg", "fg" },
	{ "acl", "noacl" },
	{ "posixacl", "noacl" },
	{ "xattr", "noxattr" },
	{ "delegations", "nodelegations" },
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
		for (const auto &[one, other] : opposites) {
			if (name == one || name == other)
				values.erase(name == one ? other : one);
		}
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
	listed.try_emplace(listed.contains("posixacl") ? "acl" : "noacl");
	if (!listed.contains("noxattr"))
		listed.try_emplace("xattr");
	listed.merge(split(
		"cache=none,port=5640,rq=32,sq=32,timeout=30000,uname=nobody,version=9p2000.L"));
	return listed;
}

Known::Taker taker_of(const std::string &name)
{
	return std::ranges::find(known_options, name, &Known::name)->taker;
}

/* In a remount: those that say only how the mount was to be made. */
bool is_past(const std::string &name)
{
	return name == "bg" || name == "fg" || name == "retry" ||
	       name == "p9rdma_id";
}

/* The file system attaches as root, whom the server may take for nobody. */
bool needs_v9fs(const Values::value_type &option)
{
	const auto &[name, value] = option;

	return name == "nodevmap" ||
	       (name == "access" && value != "client" && value != "user") ||
	       (name == "cache" && (value == "loose" || value == "fscache")) ||
	       (name == "uname" && value != "nobody" && value != "root");
}

/* With a comma before each. */
std::string for_file_system(const Values &values)
{
	std::string options;

	for (const auto &[name, value] : values) {
		if ((name == "sq" || name == "rq") && value == "1")
			options += "," + text_of(name, "2");
		else if (name == "posixacl")
			options += ",acl";
		else if (taker_of(name) == Known::both || name == "privport" ||
			 name == "acl" || name == "noacl" || name == "xattr" ||
			 name.ends_with("delegations"))
			options += "," + text_of(name, value);
	}
	return options;
}

std::string without_brackets(const std::string &host)
{
	return host.starts_with('[') && host.ends_with(']') ?
		       host.substr(1, host.size() - 2) :
		       host;
}

[[noreturn]] void refuse_remount(const Values::value_type &option,
				 const char *reason)
{
	throw std::runtime_error("a remount cannot set '" +
				 text_of(option.first, option.second) +
				 "', as " + reason +
				 "; unmount, and mount again");
}

} // namespace

std::string Plan::server() const
{
	return has("addr") ? without_brackets(values.at("addr")) : host;
}

std::chrono::minutes Plan::retry_time() const
{
	if (has("retry"))
		return std::chrono::minutes(std::stol(values.at("retry")));
	return std::chrono::minutes(has("bg") ? 10000 : 2);
}

std::string Plan::options_at(const std::string &address) const
{
	return "addr=" + address + for_file_system(values);
}

std::optional<std::string> Plan::option_for_v9fs() const
{
	const auto found = std::ranges::find_if(values, needs_v9fs);

	if (found == values.end())
		return {};
	return text_of(found->first, found->second);
}

bool Plan::suits_v9fs() const
{
	return path.find_first_of(",\"") == std::string::npos;
}

std::string Plan::v9fs_options() const
{
	std::string options = "aname=" + path;
	Values given = values;

	/* Any cache would let one append overwrite another. */
	given.try_emplace("cache", "none");
	if (!has("noacl") && !has("noxattr"))
		given.try_emplace("posixacl");
	given.try_emplace("msize", std::to_string(most_data + header_bytes));
	given.try_emplace("locktimeout", "1");
	for (const auto &[name, value] : given) {
		if (taker_of(name) != Known::helper)
			options += "," + text_of(name, value);
	}
	return options;
}

Plan make_plan(const std::string &source, const std::string &options,
	       bool sloppy)
{
	const size_t colon = source.find(":/");

	if (colon == std::string::npos || !colon)
		throw Mistake("'" + source + "' is not of the form HOST:/PATH");
	return { without_brackets(source.substr(0, colon)),
		 source.substr(colon + 1), checked(split(options), sloppy) };
}

std::string options_to_remount(const std::string &options,
			       const std::string &listed, bool sloppy)
{
	const Values now = split(listed);
	Values wishes = split(options);

	/* Among those may be a security module's. */
	std::erase_if(wishes,
		      [&](const auto &option) { return has(now, option); });
	wishes = checked(wishes, sloppy);
	for (const auto &wish : wishes) {
		if (needs_v9fs(wish) || wish.first == "v9fs")
			refuse_remount(wish,
				       "that needs the kernel's 9P client");
	}
	if (wishes.contains("addr"))
		return "addr=" + without_brackets(wishes["addr"]) +
		       for_file_system(wishes);
	return for_file_system(wishes).erase(0, 1);
}

void check_v9fs_remount(const std::string &options, const std::string &listed,
			const std::string &in_fstab, bool sloppy)
{
	/* The kernel does not list these, or lists what it made of them. */
	constexpr std::string_view hidden[] = { "addr",	       "debug",
						"locktimeout", "msize",
						"noprivport",  "privport",
						"trans" };
	const Values as_listed = split(listed), now = in_effect(as_listed);
	const Values typed = split(options), usual = split(in_fstab);

	for (const auto &option : typed) {
		if (has(as_listed, option) || is_past(option.first) ||
		    option.first == "v9fs" ||
		    (std::ranges::count(hidden, option.first) &&
		     has(usual, option)))
			continue;
		for (const auto &wish : checked({ option }, sloppy)) {
			if (!has(now, wish))
				refuse_remount(
					option,
					"the kernel reads 9P's options only once");
		}
	}
}

} // namespace mount_p9rdma
