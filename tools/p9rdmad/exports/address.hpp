/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* IP addresses, and the networks that clients are in. */
#pragma once

#include <netinet/in.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace p9rdmad
{

class Address {
public:
	/* Numeric only. IPv6 may be in brackets, and have a %scope. */
	static std::optional<Address> parse(std::string text, uint16_t port);
	explicit Address(const sockaddr *address);

	sockaddr *get();
	int family() const;
	uint16_t port() const;
	/* IPv4 is mapped into IPv6. */
	std::array<uint8_t, 16> bytes() const;
	std::string host_text() const;
	std::string text() const; /* with the port */

private:
	sockaddr_in6 storage_{};
};

class Network {
public:
	/* ADDRESS, ADDRESS/BITS or ADDRESS/MASK. Throws std::invalid_argument. */
	explicit Network(const std::string &text);
	explicit Network(const Address &host);

	auto operator<=>(const Network &) const = default;

	/* As of IPv6, into which IPv4 is mapped. */
	unsigned prefix_length() const
	{
		return bits_;
	}

	/* Of its family. */
	bool is_everyone() const;
	/* An IPv6 network holds no IPv4 address, even if it is ::/0. */
	bool contains(const Address &address) const;

private:
	std::array<uint8_t, 16> prefix_{};
	unsigned bits_ = 0;
};

/* Decimal digits alone, or nothing if they are not @least to @most. */
std::optional<uint32_t> parse_number(const std::string &text, uint32_t least,
				     uint32_t most);

} // namespace p9rdmad
