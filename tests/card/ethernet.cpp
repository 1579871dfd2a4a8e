// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "ethernet.hpp"

#include "adapter.hpp"
#include "ifc.hpp"

namespace card
{

#define SQ(field) GET(wq, PART(sqc, context, wq), field)

EthernetSendQueue::EthernetSendQueue(Adapter &adapter, u32 number,
				     ConstBytes context)
	: adapter_(adapter), number_(number), pd_(SQ(pd)),
	  completion_queue_(GET(sqc, context, cqn)),
	  ring_(adapter.host, number, pages_of(PART(sqc, context, wq)), 0,
		SQ(log_wq_sz), SQ(dbr_addr))
{
}

void EthernetSendQueue::transmit(const SendEntry &entry)
{
	const ConstBytes body = entry.body;
	const size_t start = offsetof(mlx5_wqe_eth_seg, inline_hdr_start);
	const size_t headers =
		get(body, offsetof(mlx5_wqe_eth_seg, inline_hdr_sz), 2) & 0x3ff;
	const u8 checksums = get(body, offsetof(mlx5_wqe_eth_seg, cs_flags), 1);
	const Payload payload(from(body, (start + headers + 15) / 16 * 16));
	Data frame;

	append(frame, slice(body, start, headers));
	frame.resize(headers + payload.length);
	if (!payload.read(adapter_.keys, pd_, 0, Bytes(frame).subspan(headers)))
		return;
	if (entry.opcode == MLX5_OPCODE_TSO) {
		for (Data &each :
		     segment_tcp(frame,
				 get(body, offsetof(mlx5_wqe_eth_seg, mss), 2)))
			adapter_.port.transmit(std::move(each));
		return;
	}
	if (const auto ip = IpFrame::parse(frame);
	    ip && checksums & MLX5_ETH_WQE_L4_CSUM)
		finish_transport_header(frame, *ip);
	adapter_.port.transmit(std::move(frame));
}

void EthernetSendQueue::on_doorbell()
{
	for (const SendEntry &entry : ring_.fetch()) {
		if (entry.opcode == MLX5_OPCODE_SEND ||
		    entry.opcode == MLX5_OPCODE_TSO)
			transmit(entry);
		else if (entry.opcode != MLX5_OPCODE_NOP)
			throw Fault(
				"an Ethernet queue has the unknown opcode {:#x}",
				entry.opcode);
		ring_.retire(entry.end);
		if (entry.flags & MLX5_WQE_CTRL_CQ_UPDATE)
			adapter_.completion_queues[completion_queue_].post(
				{ .opcode = MLX5_CQE_REQ,
				  .queue = number_,
				  .wqe_index = entry.index,
				  .wqe_opcode = entry.opcode });
	}
}

EthernetReceiveQueue::EthernetReceiveQueue(Adapter &adapter, u32 number,
					   ConstBytes context)
	: adapter_(adapter), number_(number),
	  pd_(GET(wq, PART(rqc, context, wq), pd)),
	  completion_queue_(GET(rqc, context, cqn)),
	  ring_(adapter.host, PART(rqc, context, wq), false)
{
}

void EthernetReceiveQueue::set_state(u32 state)
{
	ready_ = state == MLX5_RQC_STATE_RDY;
	if (state == MLX5_RQC_STATE_RST)
		ring_.reset();
}

bool EthernetReceiveQueue::deliver(Bytes frame)
{
	const std::optional<ReceiveEntry> entry = ready_ ? ring_.take() :
							   std::nullopt;

	if (!entry)
		return false;

	Completion done = { .opcode = MLX5_CQE_RESP_SEND,
			    .queue = number_,
			    .wqe_index = entry->index,
			    .length = static_cast<u32>(frame.size()),
			    .checksum =
				    sum_words(frame.subspan(ethernet_size)) };

	if (frame.size() > length_of(entry->segments) ||
	    !adapter_.keys.copy(pd_, local_write, entry->segments, 0, frame)) {
		done.opcode = MLX5_CQE_RESP_ERR;
		done.syndrome = MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR;
	}
	adapter_.completion_queues[completion_queue_].post(done);
	return true;
}

} // namespace card
