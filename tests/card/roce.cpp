// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "roce.hpp"

#include <netinet/in.h>
#include <zlib.h>

namespace card
{
namespace
{

constexpr u16 roce_port = 4791;
constexpr size_t bth_size = 12, icrc_size = 4;
constexpr Gid mapped_prefix = { 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff };

struct Opcode {
	u8 number;
	Packet::Kind kind;
	bool first, last;
	Packet::Extra extra = Packet::nothing;
};

using enum Packet::Kind;
using enum Packet::Extra;

constexpr Opcode opcodes[] = {
	{ 0x00, send, true, false },
	{ 0x01, send, false, false },
	{ 0x02, send, false, true },
	{ 0x03, send, false, true, immediate },
	{ 0x04, send, true, true },
	{ 0x05, send, true, true, immediate },
	{ 0x06, write, true, false },
	{ 0x07, write, false, false },
	{ 0x08, write, false, true },
	{ 0x09, write, false, true, immediate },
	{ 0x0a, write, true, true },
	{ 0x0b, write, true, true, immediate },
	{ 0x0c, read, true, true },
	{ 0x0d, read_response, true, false },
	{ 0x0e, read_response, false, false },
	{ 0x0f, read_response, false, true },
	{ 0x10, read_response, true, true },
	{ 0x11, acknowledge, true, true },
	{ 0x16, send, false, true, invalidate },
	{ 0x17, send, true, true, invalidate },
	{ 0x64, datagram, true, true },
};

/* Calls @field(width, member) for the headers after the BTH, in their order. */
template <typename P, typename Field>
void for_extended_headers(P &packet, Field field)
{
	if (packet.kind == datagram) {
		field(4, packet.qkey);
		field(4, packet.source_queue_pair);
	}
	if (packet.kind == read || (packet.kind == write && packet.first)) {
		field(8, packet.address);
		field(4, packet.key);
		field(4, packet.length);
	}
	if (packet.kind == acknowledge ||
	    (packet.kind == read_response && (packet.first || packet.last))) {
		field(1, packet.syndrome);
		field(3, packet.msn);
	}
	if (packet.extra != nothing)
		field(4, packet.word);
}

/* It covers all but the fields that a router may change, which count as ones. */
u32 invariant_crc(ConstBytes frame, const IpFrame &ip)
{
	const size_t headers = ip.transport + udp_size + bth_size;
	const ConstBytes rest =
		slice(frame, headers, ip.end - icrc_size - headers);
	Data masked(frame.begin(), frame.begin() + static_cast<long>(headers));
	const Bytes header = Bytes(masked).subspan(ethernet_size);

	put(masked, ethernet_size - 8, 8, ~0ULL);
	if (ip.is_ipv4) {
		header[1] = header[8] = header[10] = header[11] = 0xff;
	} else {
		put(header, 0, 4, 0x6fffffff);
		header[7] = 0xff;
	}
	put(masked, ip.transport + 6, 2, 0xffff);
	masked[ip.transport + udp_size + 4] = 0xff;
	return crc32(crc32(0, header.data() - 8, header.size() + 8),
		     rest.data(), rest.size());
}

void append_ip_header(Data &frame, const Path &path)
{
	const size_t prefix = 12;
	const bool is_ipv4 = std::equal(path.source.begin(),
					path.source.begin() + prefix,
					mapped_prefix.begin());

	if (is_ipv4) {
		append(frame, 2, ethertype_ipv4);
		append(frame, 8, 0x45000000'00004000); /* do not fragment */
		append(frame, 4, path.hop_limit << 24 | IPPROTO_UDP << 16);
	} else {
		append(frame, 2, ethertype_ipv6);
		append(frame, 8,
		       6ULL << 60 | IPPROTO_UDP << 8 | path.hop_limit);
	}
	append(frame, ConstBytes(path.source).subspan(is_ipv4 ? prefix : 0));
	append(frame,
	       ConstBytes(path.destination).subspan(is_ipv4 ? prefix : 0));
}

} // namespace

bool is_roce(ConstBytes frame)
{
	const std::optional<IpFrame> ip = IpFrame::parse(frame);

	return ip && ip->protocol == IPPROTO_UDP &&
	       frame.size() >= ip->transport + udp_size &&
	       get(frame, ip->transport + 2, 2) == roce_port;
}

Data encode(const Mac &source, const Path &path, const Packet &packet)
{
	const auto *opcode =
		std::ranges::find_if(opcodes, [&](const Opcode &each) {
			return each.kind == packet.kind &&
			       each.first == packet.first &&
			       each.last == packet.last &&
			       each.extra == packet.extra;
		});
	const size_t padding = -packet.payload.size() % 4;
	Data frame;

	frame.reserve(128 + packet.payload.size());
	append(frame, path.mac);
	append(frame, source);
	append_ip_header(frame, path);
	append(frame, 8, (u64{ path.udp_port } << 16 | roce_port) << 32);
	append(frame, 4,
	       opcode->number << 24 | packet.solicited << 23 | padding << 20 |
		       0xffff);
	append(frame, 4, packet.queue_pair);
	append(frame, 4,
	       u32{ packet.wants_ack } << 31 | (packet.psn & psn_mask));
	for_extended_headers(packet, [&](size_t width, u64 value) {
		append(frame, width, value);
	});
	append(frame, packet.payload);
	frame.resize(frame.size() + padding + icrc_size);

	IpFrame ip = *IpFrame::parse(frame);

	ip.end = frame.size();
	put(frame, ip.transport + 4, 2, ip.end - ip.transport);
	finish_ip_header(frame, ip);
	put(frame, ip.end - icrc_size, 4,
	    __builtin_bswap32(invariant_crc(frame, ip)));
	return frame;
}

Received decode(Bytes frame)
{
	const IpFrame ip = *IpFrame::parse(frame);
	const size_t start = ip.transport + udp_size;
	Bytes rest = slice(frame, start, ip.end - icrc_size - start);
	const Bytes bth = slice(rest, 0, bth_size);
	const auto *opcode =
		std::ranges::find(opcodes, bth[0], &Opcode::number);

	if (get(frame, ip.end - icrc_size, 4) !=
	    __builtin_bswap32(invariant_crc(frame, ip)))
		throw Fault("a packet's ICRC is wrong");
	if (opcode == std::end(opcodes))
		throw Fault("a packet has the unknown opcode {:#x}", bth[0]);

	Received got = {
		{ opcode->kind, opcode->first, opcode->last, opcode->extra },
		mapped_prefix,
		slice(frame, ethernet_size, ip.transport - ethernet_size)
	};
	Packet &packet = got.packet;

	packet.solicited = bth[1] >> 7;
	packet.queue_pair = get(bth, 5, 3);
	packet.wants_ack = bth[8] >> 7;
	packet.psn = get(bth, 9, 3);
	rest = rest.subspan(bth_size);
	for_extended_headers(packet, [&](size_t width, auto &member) {
		member = get(rest, 0, width);
		rest = rest.subspan(width);
	});
	packet.payload = slice(rest, 0, rest.size() - (bth[1] >> 4 & 3));
	std::ranges::copy_backward(ip.is_ipv4 ? slice(got.ip_header, 12, 4) :
						slice(got.ip_header, 8, 16),
				   got.source.end());
	return got;
}

} // namespace card
