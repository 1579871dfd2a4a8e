/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* All that the driver has set up on the card. A reset forgets it. */
#pragma once

#include "ethernet.hpp"
#include "port.hpp"
#include "queue_pair.hpp"

namespace card
{

/* A command's queue pair failed before it came. That is a race, and no fault. */
struct WrongState : std::exception {};

struct Adapter {
	Adapter(Host &its_host, Port &its_port)
		: host(its_host), port(its_port), keys(its_host)
	{
	}

	/* On each event queue that wants it. */
	void raise(Event event, u32 number, u8 subtype = 0);
	void on_send_doorbell(u32 queue);
	void on_frame(Bytes frame);

	/* No two objects ever get the same, so a stale number is noticed. */
	u32 next_number()
	{
		return ++last_number;
	}

	Host &host;
	Port &port;
	Keys keys;
	Table<bool> uars{ "UAR" };
	u32 uar_size = 4096; /* the driver sets it to its page size */
	Table<EventQueue> event_queues{ "event queue" };
	Table<CompletionQueue> completion_queues{ "completion queue" };
	Table<QueuePair> queue_pairs{ "queue pair" };
	Table<SharedReceiveQueue> shared_queues{ "shared receive queue" };
	Table<EthernetSendQueue> ethernet_sends{ "Ethernet send queue" };
	Table<EthernetReceiveQueue> ethernet_receives{
		"Ethernet receive queue"
	};
	std::array<Gid, 256> gids{};
	u32 management_qp =
		0; /* the number of the one that is QP1 on the wire */
	u32 last_number = 0x100;
	u32 rnr_naks = 0; /* sent */
	/* All queue pairs share one set of counters. */
	u32 out_of_sequence = 0, packet_seq_err = 0, local_ack_timeout_err = 0;
};

/* commands.cpp. Carries out the command in the 64 bytes at @address. */
void run_command(Adapter &adapter, u64 address);
/* queries.cpp. False if @in is not one of the commands that describe the card. */
bool answer_query(const Adapter &adapter, ConstBytes in, Bytes out);

} // namespace card
