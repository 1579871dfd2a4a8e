/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Completion queues, and the event queues that turn them into interrupts. */
#pragma once

#include <infiniband/mlx5dv.h>

#include "host.hpp"

namespace card
{

enum class Event : u8 {
	completion = 0x00,
	port_change = 0x09,
	command = 0x0a,
	invalid_request = 0x10,
	access_error = 0x11,
	last_wqe_reached = 0x13,
	srq_limit = 0x14,
};

class EventQueue {
public:
	/* From the input of CREATE_EQ. */
	EventQueue(Host &host, ConstBytes in);

	bool wants(Event event) const
	{
		return mask_ >> static_cast<u8>(event) & 1;
	}

	/* @number is that of the queue or the port, or the mask of commands. */
	void post(Event event, u32 number, u8 subtype = 0);
	void on_doorbell(u32 consumed, bool arm);

private:
	void interrupt_if_due();

	Host &host_;
	Pages pages_;
	u32 log_size_;
	u32 vector_;
	u64 mask_;
	u32 produced_ = 0, consumed_ = 0;
	bool armed_ = false;
};

struct Completion {
	u8 opcode; /* MLX5_CQE_* */
	u32 queue = 0;
	u32 user_index = 0;
	u16 wqe_index = 0;
	u8 wqe_opcode = 0; /* of a send queue's entry */
	u8 syndrome = 0;
	u32 length = 0;
	u32 immediate = 0; /* or the key that was invalidated, or the P_Key */
	u32 datagram_source = 0; /* its queue pair, and flags */
	u16 checksum = 0; /* of an Ethernet frame */
	bool solicited = false;
};

class CompletionQueue {
public:
	/* From the input of CREATE_CQ. */
	CompletionQueue(Host &host, Table<EventQueue> &event_queues, u32 number,
			ConstBytes in);

	void post(const Completion &completion);
	void arm(u32 consumed, bool solicited_only);

private:
	enum class Armed { no, solicited, any };

	void raise_event();

	Host &host_;
	Table<EventQueue> &event_queues_;
	u32 number_;
	Pages pages_;
	u32 log_size_;
	u32 entry_size_;
	u32 event_queue_;
	u64 doorbell_record_;
	u32 produced_ = 0, consumed_ = 0;
	u32 solicited_end_ = 0; /* just past the last such entry */
	u32 last_queue_ = 0; /* that had a completion here */
	Armed armed_ = Armed::no;
};

} // namespace card
