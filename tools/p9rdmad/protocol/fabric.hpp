/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What the protocol needs of RDMA. Calls are numbered, and each has a buffer. */
#pragma once

#include <string>

#include "request.hpp"

namespace p9rdmad
{

/* Registered memory, for the data of a placed request. */
struct BounceBuffer {
	Bytes bytes;
	u32 key = 0;
};

struct Fabric {
	/* 32 requests, and two that flush. */
	static constexpr u16 credits = 34;
	/* The others are replies on their way. */
	static constexpr u16 calls = credits + 8;
	/* The number of one more buffer, which is never received into. */
	static constexpr u16 last_replies = calls;

	virtual Bytes buffer(u16 call) = 0;
	/* Empty if there is no memory, or the mount has had its share. */
	virtual BounceBuffer make_bounce_buffer(u32 size) = 0;
	virtual void free_bounce_buffer(BounceBuffer buffer) = 0;
	virtual void receive(u16 call) = 0;
	/* @message lies in the call's buffer. */
	virtual void send(u16 call, Bytes message,
			  std::optional<u32> invalidate) = 0;
	virtual void move(u16 call, bool to_client, BounceBuffer data,
			  Remote remote) = 0;
	virtual void note(const std::string &text) = 0;

protected:
	~Fabric() = default;
};

} // namespace p9rdmad
