// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "adapter.hpp"

namespace card
{

void Adapter::raise(Event event, u32 number, u8 subtype)
{
	for (auto &[_, queue] : event_queues.all) {
		if (queue.wants(event))
			queue.post(event, number, subtype);
	}
}

/* The queue may have been destroyed since, if the card is slow. */
void Adapter::on_send_doorbell(u32 queue)
{
	if (QueuePair *qp = queue_pairs.find(queue))
		qp->on_doorbell();
	else if (EthernetSendQueue *ethernet = ethernet_sends.find(queue))
		ethernet->on_doorbell();
}

/* Flow tables are ignored: the first Ethernet queue that has room takes a frame. */
void Adapter::on_frame(Bytes frame)
{
	if (!is_roce(frame)) {
		for (auto &[_, queue] : ethernet_receives.all) {
			if (queue.deliver(frame))
				break;
		}
	} else if (peek<Mac>(frame) == port.mac) {
		const Received received = decode(frame);
		const u32 number = received.packet.queue_pair;

		if (QueuePair *qp = queue_pairs.find(
			    number == 1 ? management_qp : number))
			qp->on_packet(received);
	}
}

} // namespace card
