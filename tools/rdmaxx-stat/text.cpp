// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace rdmaxx_stat
{
namespace
{

bool is_printable(unsigned char byte)
{
	return byte >= ' ' && byte <= '~';
}

String hex(unsigned char byte)
{
	return fmt::format("{:02x}", byte);
}

} // namespace

Strings split(const String &text, const char *separators)
{
	Strings parts;
	size_t start, end = 0;

	while ((start = text.find_first_not_of(separators, end)) != text.npos) {
		end = text.find_first_of(separators, start);
		parts.push_back(text.substr(start, end - start));
	}
	return parts;
}

bool contains(const Strings &list, const String &item)
{
	return std::ranges::find(list, item) != list.end();
}

std::optional<u64> parse_number(std::string_view text)
{
	const char *end = text.end();
	u64 value = 0;
	const auto [rest, error] = std::from_chars(text.begin(), end, value);

	return rest == end && error == std::errc() ? std::optional(value) :
						     std::nullopt;
}

u64 number_in(const String &path, std::string_view text)
{
	if (const auto number = parse_number(text))
		return *number;
	throw Failure{ path + " holds '" + String(text.substr(0, 40)) +
		       "', which is not a 64-bit number" };
}

String printable(const String &text)
{
	String safe;

	for (const char byte : text)
		safe += is_printable(byte) ? String(1, byte) :
					     "\\x" + hex(byte);
	return safe;
}

String shell_word(const String &text)
{
	constexpr char plain[] = "abcdefghijklmnopqrstuvwxyz0123456789"
				 "ABCDEFGHIJKLMNOPQRSTUVWXYZ/._+-";
	String word = "'";

	if (!text.empty() && text.find_first_not_of(plain) == text.npos)
		return text;
	for (const char byte : text) {
		if (byte == '\'')
			word += "'\\''";
		else if (is_printable(byte))
			word += byte;
		else
			word += "'$'\\x" + hex(byte) + "''";
	}
	return word + '\'';
}

} // namespace rdmaxx_stat
