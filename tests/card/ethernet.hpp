/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The queues of the card's network interface, which GIDs and neighbours need. */
#pragma once

#include "work_queues.hpp"

namespace card
{

struct Adapter;

class EthernetSendQueue {
public:
	/* From an sqc context. */
	EthernetSendQueue(Adapter &adapter, u32 number, ConstBytes context);

	void on_doorbell();

private:
	void transmit(const SendEntry &entry);

	Adapter &adapter_;
	u32 number_, pd_, completion_queue_;
	SendRing ring_;
};

class EthernetReceiveQueue {
public:
	/* From an rqc context. */
	EthernetReceiveQueue(Adapter &adapter, u32 number, ConstBytes context);

	void set_state(u32 state);
	/* False if it is not ready, or is empty. */
	bool deliver(Bytes frame);

private:
	Adapter &adapter_;
	u32 number_, pd_, completion_queue_;
	ReceiveRing ring_;
	bool ready_ = false;
};

} // namespace card
