/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* One request's place in the window, from its admission to its last trace. */
#pragma once

#include <rdmaxx/dma_buffer.hpp>
#include <rdmaxx/list.hpp>

#include "message.hpp"
#include "placement.hpp"
#include "task.hpp"

namespace p9rdma
{

constexpr u32 flush_size = p9::size_of(p9::Tflush{});

struct Receive {
	Receive *next = nullptr;
	DmaBuffer buffer;
};

enum class Phase : u8 {
	none,
	wanted, /* a Tflush that waits for a credit */
	queued,
	sent,
	answered, /* by its reply or, for a request, by its Rflush */
};

struct Exchange {
	bool is_in_flight() const
	{
		return phase == Phase::queued || phase == Phase::sent;
	}

	bool flushing() const
	{
		return flush == Phase::queued || flush == Phase::sent;
	}

	Task *owner = nullptr; /* null once it is abandoned */
	Task *heir = nullptr; /* to wake when it has ended all the same */
	Tmessage request{};
	Receive *receive = nullptr; /* null until a reply comes, if one does */
	Reply reply;
	u64 sent_us = 0;
	u32 length = 0; /* of the request's Send */
	u8 trailer_length = 0; /* of that, what follows the message */
	u16 tag = 0;
	u16 flush_tag = 0;
	Phase phase = Phase::none;
	Phase flush = Phase::none;
	u8 awaited = 0; /* Send Queue entries whose completion is due */
};

struct RequestBuffers : Immovable {
	/* The device is done with the request's memory, as far as we asked. */
	bool is_quiet() const
	{
		return placement.region.is_closed() && !exchange.awaited;
	}

	bool is_settled() const
	{
		return exchange.phase == Phase::answered && is_quiet();
	}

	RequestBuffers *next = nullptr;
	Exchange exchange;
	Bytes outgoing; /* the bytes of @message, while the CPU has them */
	DmaBuffer message;
	DmaBuffer flush_message;
	Placement placement;
};

} // namespace p9rdma
