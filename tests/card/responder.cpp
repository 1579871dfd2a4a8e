// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "adapter.hpp"

namespace card
{
namespace
{

/* An acknowledgement that says nothing of credits. */
constexpr u8 plain_ack = ack | syndrome_field;
/* What precedes a datagram in its Receive. An IPv4 header lies at its end. */
constexpr size_t grh_size = 40;

} // namespace

void Responder::answer(u8 syndrome, u32 psn)
{
	qp_.transmit({ .kind = Packet::acknowledge,
		       .psn = psn,
		       .syndrome = syndrome,
		       .msn = messages_ });
}

/* Ends the connection. Here and below, false means that the packet was not taken. */
bool Responder::refuse(Syndrome nak)
{
	answer(nak, expected_psn_);
	if (nak != nak_remote_operation)
		qp_.adapter_.raise(nak == nak_remote_access ?
					   Event::access_error :
					   Event::invalid_request,
				   qp_.number_);
	qp_.to_error();
	return false;
}

bool Responder::take_receive()
{
	receive_ = qp_.take_receive();
	if (receive_)
		return true;
	qp_.adapter_.rnr_naks++;
	nak_sent_ = true;
	answer(rnr_nak | rnr_timer, expected_psn_);
	return false;
}

void Responder::complete(const Packet &packet, u8 opcode)
{
	qp_.complete(qp_.receive_completions_,
		     { .opcode = opcode,
		       .wqe_index = std::exchange(receive_, {})->index,
		       .length = received_,
		       .immediate = packet.word,
		       .solicited = packet.solicited });
}

void Responder::fail_receive(u8 syndrome)
{
	qp_.complete(qp_.receive_completions_,
		     { .opcode = MLX5_CQE_RESP_ERR,
		       .wqe_index = std::exchange(receive_, {})->index,
		       .syndrome = syndrome });
}

void Responder::flush()
{
	while (receive_ ||
	       (qp_.receive_ring_ && (receive_ = qp_.take_receive())))
		fail_receive(MLX5_CQE_SYNDROME_WR_FLUSH_ERR);
}

bool Responder::on_send(const Packet &packet)
{
	constexpr u8 opcodes[] = { MLX5_CQE_RESP_SEND, MLX5_CQE_RESP_SEND_IMM,
				   MLX5_CQE_RESP_SEND_INV };
	Keys &keys = qp_.adapter_.keys;

	if (packet.first && !take_receive())
		return false;
	if (received_ + packet.payload.size() > length_of(receive_->segments)) {
		fail_receive(MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR);
		return refuse(nak_invalid_request);
	}
	if (!keys.copy(qp_.receive_pd(), local_write, receive_->segments,
		       received_, packet.payload)) {
		fail_receive(MLX5_CQE_SYNDROME_LOCAL_PROT_ERR);
		return refuse(nak_remote_operation);
	}
	if (packet.extra == Packet::invalidate &&
	    !keys.invalidate(qp_.pd_, packet.word))
		return refuse(nak_remote_access);
	received_ += packet.payload.size();
	if (packet.last)
		complete(packet, opcodes[packet.extra]);
	return true;
}

bool Responder::on_write(const Packet &packet)
{
	const u64 end = received_ + packet.payload.size();
	Keys &keys = qp_.adapter_.keys;

	if (packet.first)
		target_ = { packet.length, packet.key, packet.address };
	if (!allows_writes || end > target_.length ||
	    packet.last != (end == target_.length))
		return refuse(nak_invalid_request);
	if (packet.first && target_.length &&
	    !keys.allows(qp_.pd_, remote_write, target_))
		return refuse(nak_remote_access);
	if (packet.extra == Packet::immediate && !take_receive())
		return false;
	if (!keys.copy(qp_.pd_, remote_write, target_, received_,
		       packet.payload))
		return refuse(nak_remote_access);
	received_ = end;
	if (packet.extra == Packet::immediate)
		complete(packet, MLX5_CQE_RESP_WR_IMM);
	return true;
}

void Responder::on_read(const Packet &request, bool again)
{
	const Segment source = { request.length, request.key, request.address };
	Packet response = { .kind = Packet::read_response,
			    .psn = request.psn,
			    .syndrome = plain_ack };
	Keys &keys = qp_.adapter_.keys;
	u32 offset = 0;
	Data bytes;

	/* The first answer may have been only late, and the key since withdrawn. */
	if (again && source.length &&
	    keys.objection(qp_.pd_, remote_read, source))
		return;
	if (!allows_reads ||
	    (source.length && !keys.allows(qp_.pd_, remote_read, source))) {
		refuse(allows_reads ? nak_remote_access : nak_invalid_request);
		return;
	}
	response.msn = messages_ += !again;
	do {
		bytes.resize(std::min(qp_.mtu_, source.length - offset));
		keys.copy(qp_.pd_, remote_read, source, offset, bytes);
		response.payload = bytes;
		response.first = !offset;
		offset += bytes.size();
		response.last = offset == source.length;
		qp_.transmit(response);
		response.psn++;
	} while (!response.last);
	if (!again)
		expected_psn_ = response.psn;
}

void Responder::on_duplicate(const Packet &packet)
{
	if (packet.kind == Packet::read)
		on_read(packet, true);
	else if (packet.wants_ack)
		answer(plain_ack, expected_psn_ - 1);
}

void Responder::on_request(const Packet &packet)
{
	const int32_t ahead = psn_after(packet.psn, expected_psn_);

	if (ahead < 0)
		return on_duplicate(packet);
	if (ahead > 0) {
		if (!std::exchange(nak_sent_, true)) {
			qp_.adapter_.out_of_sequence++;
			answer(nak_sequence, expected_psn_);
		}
		return;
	}
	nak_sent_ = false;
	if ((packet.first ? kind_.has_value() : kind_ != packet.kind) ||
	    (packet.last ? packet.payload.size() > qp_.mtu_ :
			   packet.payload.size() != qp_.mtu_)) {
		refuse(nak_invalid_request);
		return;
	}
	if (packet.kind == Packet::read)
		return on_read(packet, false);
	if (packet.first)
		received_ = 0;
	if (!(packet.kind == Packet::send ? on_send(packet) : on_write(packet)))
		return;
	kind_ = packet.last ? std::nullopt : std::optional(packet.kind);
	messages_ += packet.last;
	if (packet.wants_ack)
		answer(plain_ack, expected_psn_);
	expected_psn_++;
}

void Responder::on_datagram(const Received &received)
{
	constexpr u32 has_grh = 1 << 28, over_ipv6 = 1 << 24,
		      over_ipv4 = 2 << 24;
	const std::optional<ReceiveEntry> entry = qp_.take_receive();
	const size_t header_size =
		std::min(received.ip_header.size(), grh_size);
	Data bytes(grh_size - header_size);

	append(bytes, received.ip_header.first(header_size));
	append(bytes, received.packet.payload);
	if (entry && qp_.adapter_.keys.copy(qp_.pd_, local_write,
					    entry->segments, 0, bytes))
		qp_.complete(qp_.receive_completions_,
			     { .opcode = MLX5_CQE_RESP_SEND,
			       .wqe_index = entry->index,
			       .length = static_cast<u32>(bytes.size()),
			       .immediate = 0xffff,
			       .datagram_source =
				       has_grh |
				       (header_size == grh_size ? over_ipv6 :
								  over_ipv4) |
				       received.packet.source_queue_pair });
}

} // namespace card
