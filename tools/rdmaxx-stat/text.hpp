/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Taking text apart, and making any bytes safe for where they are going. */
#pragma once

#include <rdmaxx/types.hpp>

#include <optional>
#include <string>
#include <vector>

namespace rdmaxx_stat
{

using String = std::string;
using Strings = std::vector<String>;

/* What a user is told, before the program ends. */
struct Failure {
	String message;
	int status = 1;
};

/* The parts between any of @separators, leaving out empty ones. */
Strings split(const String &text, const char *separators = " \t\r\n");
bool contains(const Strings &list, const String &item);
/* Decimal digits and nothing else. */
std::optional<u64> parse_number(std::string_view text);
/* The same, but it throws a Failure that names @path. */
u64 number_in(const String &path, std::string_view text);

/* Zero or empty, if the map lacks it. */
template <typename Map> auto value_in(const Map &map, const String &key)
{
	const auto found = map.find(key);

	return found == map.end() ? typename Map::mapped_type() : found->second;
}

/* For a terminal: all but printable ASCII becomes \xNN. */
String printable(const String &text);
/* One word of a command, in printable ASCII. */
String shell_word(const String &text);

} // namespace rdmaxx_stat
