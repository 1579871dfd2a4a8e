/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Text from a user or a peer, made safe for a terminal or a log. */
#pragma once

#include <string>
#include <string_view>

namespace rdmaxx
{

constexpr bool is_printable(unsigned char byte)
{
	return byte >= ' ' && byte <= '~';
}

/* With \xNN for each byte that is not printable ASCII, or is one of @also. */
inline std::string printable(std::string_view text, std::string_view also = {})
{
	constexpr char digits[] = "0123456789abcdef";
	std::string safe;

	for (const char each : text) {
		const unsigned char byte = each;

		if (is_printable(byte) && also.find(each) == also.npos)
			safe += each;
		else
			safe += { '\\', 'x', digits[byte >> 4],
				  digits[byte & 0xf] };
	}
	return safe;
}

} // namespace rdmaxx
