/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Keeps a Receive posted for each credit, and sends replies in order. */
#pragma once

#include <deque>
#include <vector>

#include "fabric.hpp"

namespace p9rdmad
{

class Channel {
public:
	/* Posts the first Receives. */
	explicit Channel(Fabric &fabric);

	void reply(u16 call, Bytes message, std::optional<u32> invalidate);
	/* For a request that gets no reply. */
	void drop(u16 call);
	/* With no Receive ahead of it, as the connection is about to end. */
	void fail_at_last(u16 tag, u32 error);
	void on_sent(u16 call);

	/* Whether a reply waits for the Send of an earlier one to complete. */
	bool is_backed_up() const
	{
		return !replies_.empty();
	}

	bool has_sent_all() const
	{
		return !unsent_;
	}

private:
	struct Reply {
		u16 call;
		Bytes message;
		std::optional<u32> invalidate;
	};

	void send_replies();

	Fabric &fabric_;
	std::vector<u16> spares_;
	std::deque<Reply> replies_;
	Bytes last_room_;
	u32 unsent_ = 0;
};

} // namespace p9rdmad
