// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "address.hpp"

#include <arpa/inet.h>
#include <netdb.h>

#include <bit>
#include <charconv>
#include <cstring>
#include <stdexcept>

#include <tools/p9rdmad/base/system.hpp>

namespace p9rdmad
{
namespace
{

using Bits = std::array<uint8_t, 16>;

constexpr Bits ipv4_prefix = { 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff };
constexpr unsigned ipv4_prefix_bits = 96;

Bits first_bits(Bits bytes, unsigned count)
{
	for (uint8_t &byte : bytes) {
		const unsigned kept = std::min(count, 8U);

		byte &= 0xff00 >> kept;
		count -= kept;
	}
	return bytes;
}

bool is_ipv4(const Bits &bytes)
{
	return first_bits(bytes, ipv4_prefix_bits) == ipv4_prefix;
}

/* Of "24", or of "255.255.255.0". */
std::optional<uint32_t> prefix_length_of(const std::string &text,
					 unsigned width)
{
	in_addr mask;

	if (width != 32 || inet_pton(AF_INET, text.c_str(), &mask) != 1)
		return parse_number(text, 0, width);

	const uint32_t bits = ntohl(mask.s_addr);

	if (std::countl_one(bits) != std::popcount(bits))
		return {};
	return std::popcount(bits);
}

} // namespace

std::optional<uint32_t> parse_number(const std::string &text, uint32_t least,
				     uint32_t most)
{
	const char *end = text.data() + text.size();
	uint32_t value = 0;
	const auto [stop, error] = std::from_chars(text.data(), end, value);

	if (error != std::errc() || stop != end || value < least ||
	    value > most)
		return {};
	return value;
}

/* getaddrinfo() would take "10.1" and "010.0.0.1" for other IPv4 addresses. */
std::optional<Address> Address::parse(std::string text, uint16_t port)
{
	sockaddr_in ipv4{};
	addrinfo hints{};
	addrinfo *found = nullptr;

	if (text.find('\0') != std::string::npos)
		return {};
	ipv4.sin_family = AF_INET;
	ipv4.sin_port = htons(port);
	if (inet_pton(AF_INET, text.c_str(), &ipv4.sin_addr) == 1)
		return Address(reinterpret_cast<sockaddr *>(&ipv4));
	if (text.starts_with('[') && text.ends_with(']'))
		text = text.substr(1, text.size() - 2);
	hints.ai_family = AF_INET6;
	hints.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV;
	if (getaddrinfo(text.c_str(), std::to_string(port).c_str(), &hints,
			&found))
		return {};
	return Address(Owned<addrinfo, freeaddrinfo>(found)->ai_addr);
}

Address::Address(const sockaddr *address)
{
	std::memcpy(&storage_, address,
		    address->sa_family == AF_INET6 ? sizeof(sockaddr_in6) :
						     sizeof(sockaddr_in));
}

sockaddr *Address::get()
{
	return reinterpret_cast<sockaddr *>(&storage_);
}

int Address::family() const
{
	return storage_.sin6_family;
}

uint16_t Address::port() const
{
	return ntohs(storage_.sin6_port); /* where sin_port is too */
}

Bits Address::bytes() const
{
	Bits bytes = ipv4_prefix;
	sockaddr_in ipv4;

	std::memcpy(&ipv4, &storage_, sizeof(ipv4));
	if (family() == AF_INET)
		std::memcpy(&bytes[ipv4_prefix_bits / 8], &ipv4.sin_addr, 4);
	else
		std::memcpy(bytes.data(), &storage_.sin6_addr, bytes.size());
	return bytes;
}

std::string Address::host_text() const
{
	char host[NI_MAXHOST] = "?";

	getnameinfo(reinterpret_cast<const sockaddr *>(&storage_),
		    sizeof(storage_), host, sizeof(host), nullptr, 0,
		    NI_NUMERICHOST);
	return host;
}

std::string Address::text() const
{
	return host_text() + " port " + std::to_string(port());
}

Network::Network(const std::string &text)
{
	const size_t slash = text.find('/');
	const auto address = Address::parse(text.substr(0, slash), 0);

	if (!address || text.find('%') != std::string::npos)
		throw std::invalid_argument(
			"is not a network, such as 192.0.2.0/24 or 2001:db8::/64");

	const unsigned width = address->family() == AF_INET ? 32 : 128;
	const auto bits =
		slash == std::string::npos ?
			width :
			prefix_length_of(text.substr(slash + 1), width);

	if (!bits)
		throw std::invalid_argument("needs a prefix length of 0 to " +
					    std::to_string(width));
	bits_ = 128 - width + *bits;
	prefix_ = first_bits(address->bytes(), bits_);
}

Network::Network(const Address &host) : prefix_(host.bytes()), bits_(128)
{
}

bool Network::is_everyone() const
{
	return bits_ == (is_ipv4(prefix_) ? ipv4_prefix_bits : 0);
}

bool Network::contains(const Address &address) const
{
	const Bits bytes = address.bytes();

	return is_ipv4(bytes) == is_ipv4(prefix_) &&
	       first_bits(bytes, bits_) == prefix_;
}

} // namespace p9rdmad
