// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "queue_pair.hpp"

#include "adapter.hpp"
#include "ifc.hpp"

namespace card
{
namespace
{

/* In opt_param_mask. */
constexpr u32 sets_reads = 1 << 1, sets_writes = 1 << 3,
	      sets_rnr_timer = 1 << 6;
enum ReceiveType { own_ring, shared_ring };
constexpr u32 management_qkey = 0x80010000;

} // namespace

#define QPC(field) GET(qpc, context, field)

QueuePair::QueuePair(Adapter &adapter, u32 number, ConstBytes in)
	: adapter_(adapter), number_(number), state_(MLX5_QPC_STATE_RST)
{
	const ConstBytes context =
		PART(create_qp_in, in, qpc).first(sizeof(mlx5_ifc_qpc_bits) / 8);
	const Pages pages(PART(create_qp_in, in, pas), QPC(log_page_size),
			  QPC(page_offset));
	const u32 log_stride = 4 + QPC(log_rq_stride);
	u64 send_offset = 0;

	append(context_, context);
	if (QPC(st) != MLX5_QPC_ST_RC && QPC(st) != MLX5_QPC_ST_REG_UMR &&
	    !is_management())
		throw Fault("a queue pair has the unknown type {}", QPC(st));
	if (QPC(rq_type) == own_ring) {
		receive_ring_.emplace(adapter.host, pages, QPC(log_rq_size),
				      log_stride, QPC(dbr_addr), false);
		send_offset = 1ULL << (QPC(log_rq_size) + log_stride);
	} else if (QPC(rq_type) == shared_ring) {
		shared_receives_ = QPC(srqn_rmpn_xrqn);
	}
	if (!QPC(no_sq))
		send_ring_.emplace(adapter.host, number, pages, send_offset,
				   QPC(log_sq_size), QPC(dbr_addr));
	to_init(context);
	to_reset();
}

bool QueuePair::is_management() const
{
	return GET(qpc, context_, st) == MLX5_QPC_ST_QP1;
}

bool QueuePair::is_ready_to_send() const
{
	return state_ == MLX5_QPC_STATE_RTS;
}

void QueuePair::to_init(ConstBytes context)
{
	pd_ = QPC(pd);
	adapter_.keys.note_queue_pair(pd_);
	send_completions_ = QPC(cqn_snd);
	receive_completions_ = QPC(cqn_rcv);
	state_ = MLX5_QPC_STATE_INIT;
}

void QueuePair::take_optional(u32 mask, ConstBytes context)
{
	if (mask & sets_reads)
		responder_->allows_reads = QPC(rre);
	if (mask & sets_writes)
		responder_->allows_writes = QPC(rwe);
	if (mask & sets_rnr_timer)
		responder_->rnr_timer = QPC(min_rnr_nak);
}

void QueuePair::to_ready_to_receive(ConstBytes context)
{
	const ConstBytes path = PART(qpc, context, primary_address_path);

	path_ = { peek<Mac>(PART(ads, path, rmac_47_32)),
		  adapter_.gids[GET(ads, path, src_addr_index)],
		  peek<Gid>(PART(ads, path, rgid_rip)),
		  static_cast<u8>(GET(ads, path, hop_limit)),
		  static_cast<u16>(GET(ads, path, udp_sport)) };
	peer_ = QPC(remote_qpn);
	mtu_ = 128 << QPC(mtu);
	responder_->start(QPC(next_rcv_psn));
	take_optional(sets_rnr_timer, context);
	state_ = MLX5_QPC_STATE_RTR;
}

void QueuePair::to_reset()
{
	state_ = MLX5_QPC_STATE_RST;
	resets_++;
	requester_.emplace(*this);
	responder_.emplace(*this);
	if (send_ring_)
		send_ring_->reset();
	if (receive_ring_)
		receive_ring_->reset();
}

/* A Receive that is posted from now on rings no doorbell, so we keep looking. */
void QueuePair::flush_until_reset(Nanoseconds interval)
{
	responder_->flush();
	if (receive_ring_)
		at(card_now_ns() + interval, [interval](QueuePair &qp) {
			qp.flush_until_reset(
				std::min(2 * interval, 200 * millisecond));
		});
}

void QueuePair::to_error()
{
	if (std::exchange(state_, MLX5_QPC_STATE_ERR) == MLX5_QPC_STATE_ERR)
		return;
	on_doorbell();
	flush_until_reset(millisecond);
	if (shared_receives_)
		adapter_.raise(Event::last_wqe_reached, number_);
}

void QueuePair::modify(u16 command, ConstBytes in)
{
	if (command == MLX5_CMD_OP_2ERR_QP)
		return to_error();
	if (command == MLX5_CMD_OP_2RST_QP)
		return to_reset();

	const ConstBytes context = PART(rst2init_qp_in, in, qpc);
	const u32 from =
		command == MLX5_CMD_OP_RST2INIT_QP ? MLX5_QPC_STATE_RST :
		command == MLX5_CMD_OP_RTR2RTS_QP  ? MLX5_QPC_STATE_RTR :
		command == MLX5_CMD_OP_RTS2RTS_QP  ? MLX5_QPC_STATE_RTS :
						     MLX5_QPC_STATE_INIT;

	if (state_ != from)
		throw WrongState();
	take_optional(GET(rst2init_qp_in, in, opt_param_mask), context);
	if (command == MLX5_CMD_OP_RST2INIT_QP) {
		to_init(context);
		take_optional(sets_reads | sets_writes, context);
	} else if (command == MLX5_CMD_OP_INIT2RTR_QP) {
		to_ready_to_receive(context);
	} else if (command == MLX5_CMD_OP_RTR2RTS_QP) {
		requester_->start(context);
		SET(qpc, context_, log_sra_max, QPC(log_sra_max));
		state_ = MLX5_QPC_STATE_RTS;
	}
}

void QueuePair::query(Bytes out) const
{
	const Bytes context = PART(query_qp_out, out, qpc);

	std::ranges::copy(context_, slice(context, 0, context_.size()).begin());
	SET(qpc, context, state, state_);
	SET(qpc, context, remote_qpn, peer_);
}

void QueuePair::send_datagram(const SendEntry &entry)
{
	const auto to = peek<mlx5_wqe_av>(entry.body);
	const Payload payload(from(ConstBytes(entry.body), sizeof(to)));
	const Path path = { peek<Mac>(to.rmac),
			    adapter_.gids[be32toh(to.grh_gid_fl) >> 20 & 0xff],
			    peek<Gid>(to.rgid), to.hop_limit,
			    be16toh(to.rlid) };
	Data bytes(payload.length);

	if (entry.opcode != MLX5_OPCODE_SEND)
		throw Fault("a datagram has the unknown opcode {:#x}",
			    entry.opcode);
	if (!payload.read(adapter_.keys, pd_, 0, bytes))
		return complete_send(entry, 0,
				     MLX5_CQE_SYNDROME_LOCAL_PROT_ERR);
	adapter_.port.transmit(path,
			       { .kind = Packet::datagram,
				 .queue_pair = be32toh(to.dqp_dct) & psn_mask,
				 .qkey = management_qkey,
				 .source_queue_pair = 1,
				 .payload = bytes });
	complete_send(entry, bytes.size(), 0);
}

void QueuePair::on_doorbell()
{
	const bool failed = state_ == MLX5_QPC_STATE_ERR;

	if (!send_ring_ || (!failed && !is_ready_to_send()))
		return;
	if (failed)
		requester_->flush();
	for (const SendEntry &entry : send_ring_->fetch()) {
		if (failed)
			complete_send(entry, 0, MLX5_CQE_SYNDROME_WR_FLUSH_ERR);
		else if (is_management())
			send_datagram(entry);
		else
			requester_->add(entry);
	}
	requester_->transmit();
}

void QueuePair::on_packet(const Received &received)
{
	const Packet &packet = received.packet;

	if (state_ != MLX5_QPC_STATE_RTR && !is_ready_to_send())
		return;
	if (is_management()) {
		if (packet.kind == Packet::datagram &&
		    packet.qkey == management_qkey)
			responder_->on_datagram(received);
	} else if (received.source != path_.destination ||
		   packet.kind == Packet::datagram) {
		return;
	} else if (packet.kind == Packet::acknowledge ||
		   packet.kind == Packet::read_response) {
		requester_->on_response(packet);
	} else {
		responder_->on_request(packet);
	}
}

void QueuePair::transmit(Packet packet)
{
	packet.queue_pair = peer_;
	adapter_.port.transmit(path_, packet);
}

void QueuePair::complete(u32 queue, Completion completion)
{
	completion.queue = number_;
	completion.user_index = GET(qpc, context_, user_index);
	adapter_.completion_queues[queue].post(completion);
}

void QueuePair::complete_send(const SendEntry &entry, u32 length, u8 syndrome)
{
	send_ring_->retire(entry.end);
	if (syndrome || entry.flags & MLX5_WQE_CTRL_CQ_UPDATE)
		complete(send_completions_,
			 { .opcode = static_cast<u8>(
				   syndrome ? MLX5_CQE_REQ_ERR : MLX5_CQE_REQ),
			   .wqe_index = entry.index,
			   .wqe_opcode = entry.opcode,
			   .syndrome = syndrome,
			   .length = length });
}

std::optional<ReceiveEntry> QueuePair::take_receive()
{
	if (!shared_receives_)
		return receive_ring_ ? receive_ring_->take() : std::nullopt;

	SharedReceiveQueue &shared = adapter_.shared_queues[*shared_receives_];
	std::optional<ReceiveEntry> entry = shared.ring.take();

	if (shared.limit && shared.ring.available() < shared.limit) {
		shared.limit = 0;
		adapter_.raise(Event::srq_limit, *shared_receives_);
	}
	return entry;
}

u32 QueuePair::receive_pd()
{
	return shared_receives_ ? adapter_.shared_queues[*shared_receives_].pd :
				  pd_;
}

void QueuePair::at(Nanoseconds time, std::function<void(QueuePair &)> action)
{
	adapter_.host.at(time, [&all = adapter_.queue_pairs, number = number_,
				resets = resets_, action = std::move(action)] {
		if (QueuePair *qp = all.find(number);
		    qp && qp->resets_ == resets)
			action(*qp);
	});
}

} // namespace card
