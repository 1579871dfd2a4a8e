/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* RoCEv2 on the wire: InfiniBand's transport headers, in UDP. */
#pragma once

#include "frames.hpp"

namespace card
{

/* An IPv6 address, or an IPv4 one mapped into it. */
using Gid = std::array<u8, 16>;

struct Path {
	Mac mac; /* of the destination */
	Gid source, destination;
	u8 hop_limit;
	u16 udp_port; /* of the source */
};

struct Packet {
	enum Kind : u8 {
		send,
		write,
		read,
		read_response,
		acknowledge,
		datagram
	};
	enum Extra : u8 { nothing, immediate, invalidate };

	Kind kind;
	bool first = true, last = true; /* of its message */
	Extra extra = nothing;
	u32 word = 0; /* the immediate data, or the key to invalidate */

	u32 queue_pair = 0;
	u32 psn = 0;
	bool solicited = false, wants_ack = false;

	/* In a Read, and the first packet of a Write. */
	u64 address = 0;
	u32 key = 0, length = 0;
	/* In a response. */
	u8 syndrome = 0;
	u32 msn = 0;
	/* In a datagram. */
	u32 qkey = 0, source_queue_pair = 0;

	Bytes payload{};
};

struct Received {
	Packet packet;
	Gid source;
	ConstBytes ip_header;
};

/* An acknowledgement's syndrome. The low five bits of the first two are a field. */
enum Syndrome : u8 {
	ack = 0x00,
	rnr_nak = 0x20,
	nak_sequence = 0x60,
	nak_invalid_request = 0x61,
	nak_remote_access = 0x62,
	nak_remote_operation = 0x63,
};

constexpr u8 syndrome_field = 0x1f;
constexpr u32 psn_mask = 0xffffff;

/* Negative if @psn comes before @other. */
constexpr int32_t psn_after(u32 psn, u32 other)
{
	return static_cast<int32_t>((psn - other) << 8) >> 8;
}

bool is_roce(ConstBytes frame);
Data encode(const Mac &source, const Path &path, const Packet &packet);
/* For a frame that is_roce(). Throws if it is malformed, or its ICRC is wrong. */
Received decode(Bytes frame);

} // namespace card
