// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "frames.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

namespace card
{

std::optional<IpFrame> IpFrame::parse(ConstBytes frame)
{
	if (frame.size() < ethernet_size + ipv4_size)
		return {};

	const ConstBytes ip = frame.subspan(ethernet_size);
	const u16 ethertype = get(frame, 12, 2);

	if (ethertype == ethertype_ipv4 && !(get(ip, 6, 2) & 0x3fff))
		return IpFrame{ true, ip[9],
				ethernet_size + size_t{ 4 } * (ip[0] & 15),
				ethernet_size + get(ip, 2, 2) };
	if (ethertype == ethertype_ipv6)
		return IpFrame{ false, ip[6], ethernet_size + ipv6_size,
				ethernet_size + ipv6_size + get(ip, 4, 2) };
	return {};
}

u16 sum_words(ConstBytes bytes, u64 sum)
{
	for (size_t at = 0; at < bytes.size(); at++)
		sum += at % 2 ? bytes[at] : bytes[at] << 8;
	while (sum >> 16)
		sum = (sum >> 16) + (sum & 0xffff);
	return sum;
}

void finish_ip_header(Bytes frame, const IpFrame &ip)
{
	const Bytes header =
		slice(frame, ethernet_size, ip.transport - ethernet_size);

	if (!ip.is_ipv4)
		return put(header, 4, 2, frame.size() - ip.transport);
	put(header, 2, 2, frame.size() - ethernet_size);
	put(header, 10, 2, 0);
	put(header, 10, 2, ~sum_words(header));
}

void finish_transport_header(Bytes frame, const IpFrame &ip)
{
	const Bytes segment = from(frame, ip.transport);
	const size_t field = ip.protocol == IPPROTO_TCP ? 16 : 6;
	const Bytes addresses = ip.is_ipv4 ?
					slice(frame, ethernet_size + 12, 8) :
					slice(frame, ethernet_size + 8, 32);

	put(segment, field, 2, 0);

	const u16 checksum = ~sum_words(
		segment, sum_words(addresses, ip.protocol + segment.size()));

	put(segment, field, 2, checksum ? checksum : 0xffff);
}

std::vector<Data> segment_tcp(ConstBytes frame, size_t mss)
{
	const std::optional<IpFrame> ip = IpFrame::parse(frame);

	if (!ip || ip->protocol != IPPROTO_TCP || !mss)
		throw Fault("a frame to be segmented is not TCP");

	const size_t headers =
		ip->transport + 4 * (get(frame, ip->transport + 12, 1) >> 4);
	const ConstBytes data = from(frame, headers);
	std::vector<Data> frames;

	for (size_t at = 0; at < data.size(); at += mss) {
		Data &each = frames.emplace_back();

		append(each, frame.first(headers));
		append(each, data.subspan(at, std::min(mss, data.size() - at)));
		put(each, ip->transport + 4, 4,
		    get(frame, ip->transport + 4, 4) + at);
		if (ip->is_ipv4)
			put(each, ethernet_size + 4, 2,
			    get(frame, ethernet_size + 4, 2) + at / mss);
		if (at + mss < data.size())
			each[ip->transport + 13] &= ~(TH_FIN | TH_PUSH);
		finish_ip_header(each, *ip);
		finish_transport_header(each, *ip);
	}
	return frames;
}

} // namespace card
