// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "text.hpp"

#include <cstdio>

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
	char digits[3];

	std::snprintf(digits, sizeof(digits), "%02x", byte);
	return digits;
}

/* Of the UTF-8 character at @text, which ends in a NUL; or 0. RFC 3629, 4. */
size_t character_length(const unsigned char *text)
{
	const unsigned lead = text[0];
	const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
	unsigned least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
	unsigned most = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;

	if (lead < 0xc2 || lead > 0xf4)
		return 0;
	for (size_t i = 1; i < length; i++, least = 0x80, most = 0xbf) {
		if (text[i] < least || text[i] > most)
			return 0;
	}
	return length;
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
	for (const String &each : list) {
		if (each == item)
			return true;
	}
	return false;
}

std::optional<u64> parse_number(const String &text)
{
	u64 value = 0;

	for (const char digit : text) {
		if (digit < '0' || digit > '9' ||
		    __builtin_mul_overflow(value, 10, &value) ||
		    __builtin_add_overflow(value, digit - '0', &value))
			return {};
	}
	return text.empty() ? std::nullopt : std::optional(value);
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

String json_string(const String &text)
{
	const auto *bytes =
		reinterpret_cast<const unsigned char *>(text.c_str());
	String json = "\"";

	for (size_t i = 0; i < text.size(); i++) {
		if (bytes[i] == '"' || bytes[i] == '\\') {
			json.append({ '\\', text[i] });
		} else if (is_printable(bytes[i])) {
			json += text[i];
		} else if (bytes[i] < 0x80) {
			json += "\\u00" + hex(bytes[i]);
		} else if (const size_t length = character_length(bytes + i)) {
			json.append(text, i, length);
			i += length - 1;
		} else {
			json += "\\ufffd";
		}
	}
	return json + '"';
}

} // namespace rdmaxx_stat
