// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "channel.hpp"

namespace p9rdmad
{

Channel::Channel(Fabric &fabric)
	: fabric_(fabric), last_room_(fabric.buffer(Fabric::last_replies))
{
	for (u16 call = 0; call < Fabric::calls; call++) {
		if (call < Fabric::credits)
			fabric_.receive(call);
		else
			spares_.push_back(call);
	}
}

void Channel::reply(u16 call, Bytes message, std::optional<u32> invalidate)
{
	replies_.push_back({ call, message, invalidate });
	unsent_++;
	send_replies();
}

void Channel::drop(u16 call)
{
	fabric_.receive(call);
}

void Channel::fail_at_last(u16 tag, u32 error)
{
	const Bytes message =
		must(p9::encode_message(last_room_, tag, p9::Rlerror{ error }));

	must(last_room_.take_front(message.size()));
	unsent_++;
	fabric_.send(Fabric::last_replies, message, {});
}

void Channel::on_sent(u16 call)
{
	unsent_--;
	if (call != Fabric::last_replies)
		spares_.push_back(call);
	send_replies();
}

/* A reply lets the client send again, so a Receive goes ahead of it. */
void Channel::send_replies()
{
	while (!replies_.empty() && !spares_.empty()) {
		const Reply reply = replies_.front();

		fabric_.receive(spares_.back());
		spares_.pop_back();
		replies_.pop_front();
		fabric_.send(reply.call, reply.message, reply.invalidate);
	}
}

} // namespace p9rdmad
