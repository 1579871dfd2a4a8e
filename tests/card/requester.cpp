// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "adapter.hpp"
#include "ifc.hpp"

namespace card
{
namespace
{

/* The most packets that wait to be acknowledged, and how often that is asked for. */
constexpr int32_t window = 128;
constexpr u32 ack_interval = 32;
constexpr u32 endless = 7;
constexpr size_t remote_size = sizeof(mlx5_wqe_raddr_seg);

/* 0.01 ms, 0.02, 0.03, 0.04, 0.06, 0.08 and so on, where 0 comes after 31. */
Nanoseconds rnr_delay(u32 code)
{
	code = code ? code : 32;
	return 10 * microsecond *
	       (code == 1 ? 1 : (2 + code % 2) << (code / 2 - 1));
}

Packet header_of(const SendEntry &entry)
{
	switch (entry.opcode) {
	case MLX5_OPCODE_SEND:
	case MLX5_OPCODE_NOP:
	case MLX5_OPCODE_UMR:
		return { .kind = Packet::send };
	case MLX5_OPCODE_SEND_IMM:
		return { .kind = Packet::send, .extra = Packet::immediate };
	case MLX5_OPCODE_SEND_INVAL:
		return { .kind = Packet::send, .extra = Packet::invalidate };
	case MLX5_OPCODE_RDMA_WRITE:
		return { .kind = Packet::write };
	case MLX5_OPCODE_RDMA_WRITE_IMM:
		return { .kind = Packet::write, .extra = Packet::immediate };
	case MLX5_OPCODE_RDMA_READ:
		return { .kind = Packet::read };
	default:
		throw Fault("a send queue has the unknown opcode {:#x}",
			    entry.opcode);
	}
}

} // namespace

void Requester::start(ConstBytes context)
{
	const u32 timeout = GET(qpc, context, primary_address_path.ack_timeout);

	oldest_psn_ = next_psn_ = end_psn_ = GET(qpc, context, next_send_psn);
	most_reads_ = 1 << GET(qpc, context, log_sra_max);
	retry_limit_ = GET(qpc, context, retry_count);
	rnr_retry_limit_ = GET(qpc, context, rnr_retry);
	ack_timeout_ = timeout ? Nanoseconds{ 4096 } << timeout : 0;
}

void Requester::add(const SendEntry &entry)
{
	Request &request =
		requests_.emplace_back(Request{ entry, header_of(entry) });
	Packet &header = request.header;
	const bool is_rdma = header.kind != Packet::send;

	request.psn = end_psn_;
	if (entry.opcode == MLX5_OPCODE_UMR || entry.opcode == MLX5_OPCODE_NOP)
		return;
	request.payload = Payload(
		from(ConstBytes(entry.body), is_rdma ? remote_size : 0));
	if (is_rdma) {
		header.address = get(entry.body, 0, 8);
		header.key = get(entry.body, 8, 4);
	}
	header.word = entry.immediate;
	header.length = request.payload.length;
	request.packets = header.length ? (header.length - 1) / qp_.mtu_ + 1 :
					  1;
	end_psn_ += request.packets;
}

u32 Requester::reads_in_flight() const
{
	return std::count_if(requests_.begin(),
			     requests_.begin() + static_cast<long>(current_),
			     [](const Request &each) {
				     return each.is_read();
			     });
}

bool Requester::may_start(const Request &request) const
{
	if (request.error || psn_after(next_psn_, oldest_psn_) >= window)
		return false;
	if (request.entry.flags & MLX5_WQE_CTRL_FENCE)
		return !reads_in_flight();
	return !request.is_read() || reads_in_flight() < most_reads_;
}

/* A Read is one packet, for all that has yet to come of it. */
void Requester::send_packet(Request &request)
{
	const u32 index = psn_after(next_psn_, request.psn),
		  offset = index * qp_.mtu_;
	Packet packet = request.header;
	Data bytes;

	packet.psn = next_psn_;
	if (request.is_read()) {
		packet.address += offset;
		packet.length -= offset;
	} else {
		bytes.resize(std::min(qp_.mtu_, packet.length - offset));
		packet.payload = bytes;
		packet.first = !index;
		packet.last = index + 1 == request.packets;
		packet.extra = packet.last ? packet.extra : Packet::nothing;
	}
	if (!request.payload.read(qp_.adapter_.keys, qp_.pd_, offset, bytes)) {
		request.error = MLX5_CQE_SYNDROME_LOCAL_PROT_ERR;
		return;
	}
	packet.solicited = packet.last &&
			   request.entry.flags & MLX5_WQE_CTRL_SOLICITED;
	packet.wants_ack = packet.last || packet.psn % ack_interval == 0;
	next_psn_ = request.psn + (packet.last ? request.packets : index + 1);
	current_ += packet.last;
	qp_.transmit(packet);
}

void Requester::transmit()
{
	while (qp_.is_ready_to_send() && !waits_for_receiver_ &&
	       current_ < requests_.size() && may_start(requests_[current_])) {
		Request &request = requests_[current_];
		const SendEntry &entry = request.entry;

		if (request.packets)
			send_packet(request);
		else if (std::exchange(request.executed, true) ||
			 entry.opcode != MLX5_OPCODE_UMR ||
			 qp_.adapter_.keys.update(qp_.pd_, entry.immediate,
						  entry.body))
			current_++;
		else
			request.error = MLX5_CQE_SYNDROME_MW_BIND_ERR;
	}
	retire();
	if (!deadline_ && ack_timeout_ && psn_after(next_psn_, oldest_psn_) > 0)
		set_timer(ack_timeout_);
}

void Requester::complete_first(u8 syndrome)
{
	const Request request = std::move(requests_.front());

	requests_.pop_front();
	current_ -= current_ > 0;
	qp_.complete_send(request.entry, request.header.length, syndrome);
}

/* Completes, in order, all that is finished. */
void Requester::retire()
{
	while (!requests_.empty()) {
		const Request &first = requests_.front();

		if (first.error)
			return fail(first.error);
		if (first.packets ? psn_after(oldest_psn_,
					      first.psn + first.packets) < 0 :
				    !first.executed)
			return;
		complete_first(0);
	}
}

void Requester::fail(u8 syndrome)
{
	if (!requests_.empty())
		complete_first(syndrome);
	qp_.to_error();
}

void Requester::flush()
{
	while (!requests_.empty())
		complete_first(MLX5_CQE_SYNDROME_WR_FLUSH_ERR);
	oldest_psn_ = next_psn_;
	deadline_ = 0;
}

/* The peer has all before @end. False if it has passed a Read whose data was lost. */
bool Requester::acknowledge(u32 end)
{
	while (psn_after(end, oldest_psn_) > 0) {
		if (requests_.empty() || requests_.front().is_read())
			return false;

		const Request &first = requests_.front();

		oldest_psn_ += std::min(psn_after(end, oldest_psn_),
					psn_after(first.psn + first.packets,
						  oldest_psn_));
		note_progress();
	}
	return true;
}

void Requester::note_progress()
{
	retries_ = rnr_retries_ = 0;
	retrying_ = waits_for_receiver_ = false;
	deadline_ = 0;
	retire();
	if (psn_after(oldest_psn_, next_psn_) > 0)
		rewind();
}

void Requester::on_read_response(const Packet &packet)
{
	Request &request = requests_.front();
	const u32 offset = psn_after(packet.psn, request.psn) * qp_.mtu_;

	if (!request.is_read() ||
	    packet.payload.size() !=
		    std::min(qp_.mtu_, request.header.length - offset))
		return fail(MLX5_CQE_SYNDROME_BAD_RESP_ERR);
	if (!qp_.adapter_.keys.copy(qp_.pd_, local_write,
				    request.payload.segments, offset,
				    packet.payload))
		return fail(MLX5_CQE_SYNDROME_LOCAL_PROT_ERR);
	oldest_psn_++;
	note_progress();
}

void Requester::on_nak(u8 syndrome)
{
	if (syndrome == nak_sequence) {
		qp_.adapter_.packet_seq_err++;
		return retry();
	}
	if (syndrome == nak_invalid_request)
		return fail(MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR);
	if (syndrome == nak_remote_access)
		return fail(MLX5_CQE_SYNDROME_REMOTE_ACCESS_ERR);
	if ((syndrome & ~syndrome_field) != rnr_nak)
		return fail(MLX5_CQE_SYNDROME_REMOTE_OP_ERR);
	if (rnr_retry_limit_ != endless && rnr_retries_++ == rnr_retry_limit_)
		return fail(MLX5_CQE_SYNDROME_RNR_RETRY_EXC_ERR);
	retries_ = 0;
	waits_for_receiver_ = true;
	rewind();
	set_timer(rnr_delay(syndrome & syndrome_field));
}

void Requester::on_response(const Packet &packet)
{
	const bool is_ack = packet.kind == Packet::acknowledge &&
			    packet.syndrome <= syndrome_field;

	if (psn_after(packet.psn, oldest_psn_) < 0 ||
	    psn_after(packet.psn, end_psn_) >= 0)
		return;
	if (!acknowledge(packet.psn + is_ack)) {
		if (!retrying_)
			retry();
	} else if (requests_.empty()) {
		return;
	} else if (packet.kind == Packet::read_response) {
		on_read_response(packet);
	} else if (!is_ack) {
		on_nak(packet.syndrome);
	}
	transmit();
}

void Requester::rewind()
{
	current_ = 0;
	next_psn_ = oldest_psn_;
	deadline_ = 0;
}

void Requester::retry()
{
	if (retries_++ == retry_limit_)
		return fail(MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR);
	retrying_ = true;
	rewind();
}

/* The deadline moves with each acknowledgement, and the wake-up follows it lazily. */
void Requester::set_timer(Nanoseconds delay)
{
	deadline_ = card_now_ns() + delay;
	if (wake_at_ && wake_at_ <= deadline_)
		return;
	wake_at_ = deadline_;
	qp_.at(wake_at_, [time = wake_at_](QueuePair &qp) {
		if (qp.requester_->wake_at_ == time)
			qp.requester_->on_timer();
	});
}

void Requester::on_timer()
{
	wake_at_ = 0;
	if (!deadline_)
		return;
	if (const Nanoseconds left = deadline_ - card_now_ns(); left > 0)
		return set_timer(left);
	deadline_ = 0;
	if (!std::exchange(waits_for_receiver_, false)) {
		qp_.adapter_.local_ack_timeout_err++;
		retry();
	}
	transmit();
}

} // namespace card
