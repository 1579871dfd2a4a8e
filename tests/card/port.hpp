/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The card's one port, and the ways that a test can spoil its link. */
#pragma once

#include <deque>
#include <random>

#include "host.hpp"
#include "roce.hpp"

namespace card
{

class Port {
public:
	Port(Host &host, const Mac &own) : mac(own), host_(host)
	{
	}

	/* A frame for our own address comes back, and never reaches the wire. */
	void transmit(Data frame);

	void transmit(const Path &path, const Packet &packet)
	{
		transmit(encode(mac, path, packet));
	}

	void on_frame(Data frame);
	/* The oldest that has come and not been handled. */
	std::optional<Data> next_frame();

	const Mac mac;
	u32 mtu = 1522; /* only to be read back */
	bool up = true;
	u32 lose_one_in = 0; /* of the RoCE packets that it sends */
	u32 lost = 0;

private:
	Host &host_;
	std::deque<Data> arrived_;
	// NOLINTNEXTLINE(bugprone-random-generator-seed): runs should be alike
	std::minstd_rand random_;
};

} // namespace card
