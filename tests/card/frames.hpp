/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Ethernet, IP and the Internet checksum. */
#pragma once

#include <array>
#include <optional>

#include "bytes.hpp"

namespace card
{

using Mac = std::array<u8, 6>;

constexpr size_t ethernet_size = 14, ipv4_size = 20, ipv6_size = 40,
		 udp_size = 8;
constexpr u16 ethertype_ipv4 = 0x0800, ethertype_ipv6 = 0x86dd;

/* Where a frame's headers are. */
struct IpFrame {
	/* None unless it is IP, and not a fragment. */
	static std::optional<IpFrame> parse(ConstBytes frame);

	bool is_ipv4;
	u8 protocol;
	size_t transport; /* the offset of its TCP or UDP header */
	size_t end; /* before any padding */
};

/* RFC 1071, before the complement. */
u16 sum_words(ConstBytes bytes, u64 sum = 0);
/* Sets the IP header's length, and any checksum of its own. */
void finish_ip_header(Bytes frame, const IpFrame &ip);
/* Sets the checksum of TCP or UDP. */
void finish_transport_header(Bytes frame, const IpFrame &ip);
/* Cuts a TCP segment into frames with @mss bytes of data each. */
std::vector<Data> segment_tcp(ConstBytes frame, size_t mss);

} // namespace card
