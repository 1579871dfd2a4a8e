/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Taking text apart, and making any bytes safe for where they are going. */
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace rdmaxx_stat
{

using u64 = unsigned long long;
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
std::optional<u64> parse_number(const String &text);

/* For a terminal: all but printable ASCII becomes \xNN. */
String printable(const String &text);
/* One word of a command, in printable ASCII. */
String shell_word(const String &text);

} // namespace rdmaxx_stat
