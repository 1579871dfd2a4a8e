/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * A queue pair: a reliable connection, or the datagrams of the connection
 * manager. Its requester sends what is posted, and its responder answers the peer.
 */
#pragma once

#include <deque>
#include <utility>

#include "completions.hpp"
#include "roce.hpp"
#include "work_queues.hpp"

namespace card
{

struct Adapter;
class QueuePair;

/* Goes back to the first packet that was not acknowledged, after any loss. */
class Requester {
public:
	explicit Requester(QueuePair &qp) : qp_(qp)
	{
	}

	/* From the context that makes the queue pair ready to send. */
	void start(ConstBytes context);
	void add(const SendEntry &entry);
	void transmit();
	void on_response(const Packet &packet);
	void on_timer();
	void flush();

private:
	struct Request {
		SendEntry entry;
		Packet header; /* as for a message of one packet */
		Payload payload{};
		u32 psn = 0,
		    packets = 0; /* none, for work that stays on the card */
		bool executed = false; /* such work, which is never repeated */
		u8 error =
			0; /* a syndrome, for when its turn to complete comes */

		bool is_read() const
		{
			return packets && header.kind == Packet::read;
		}
	};

	u32 reads_in_flight() const;
	bool may_start(const Request &request) const;
	void send_packet(Request &request);
	void complete_first(u8 syndrome);
	void retire();
	bool acknowledge(u32 end);
	void note_progress();
	void on_read_response(const Packet &packet);
	void on_nak(u8 syndrome);
	void retry();
	void rewind();
	void set_timer(Nanoseconds delay);
	void fail(u8 syndrome);

	QueuePair &qp_;
	std::deque<Request> requests_;
	size_t current_ = 0; /* the one that is being sent */
	/* In order: the first to be acknowledged, to be sent, and to be given out. */
	u32 oldest_psn_ = 0, next_psn_ = 0, end_psn_ = 0;
	u32 most_reads_ = 1;
	u32 retry_limit_ = 0, rnr_retry_limit_ = 0, retries_ = 0,
	    rnr_retries_ = 0;
	Nanoseconds ack_timeout_ = 0; /* 0 for none */
	Nanoseconds deadline_ = 0, wake_at_ = 0;
	bool waits_for_receiver_ = false;
	bool retrying_ = false; /* and nothing has been acknowledged since */
};

class Responder {
public:
	explicit Responder(QueuePair &qp) : qp_(qp)
	{
	}

	void start(u32 psn)
	{
		expected_psn_ = psn;
	}

	void on_request(const Packet &packet);
	void on_datagram(const Received &received);
	void flush();

	u8 rnr_timer = 0;
	bool allows_reads = false, allows_writes = false;

private:
	void on_duplicate(const Packet &packet);
	bool on_send(const Packet &packet);
	bool on_write(const Packet &packet);
	void on_read(const Packet &packet, bool again);
	bool take_receive();
	void complete(const Packet &packet, u8 opcode);
	void fail_receive(u8 syndrome);
	void answer(u8 syndrome, u32 psn);
	bool refuse(Syndrome nak);

	QueuePair &qp_;
	u32 expected_psn_ = 0;
	u32 messages_ = 0;
	bool nak_sent_ = false; /* for the expected packet */

	/* The message that is arriving. */
	std::optional<Packet::Kind> kind_;
	std::optional<ReceiveEntry> receive_;
	Segment target_{};
	u32 received_ = 0;
};

class QueuePair {
public:
	/* From the input of CREATE_QP. */
	QueuePair(Adapter &adapter, u32 number, ConstBytes in);
	QueuePair(const QueuePair &) = delete;

	/* For any of the commands that change its state. */
	void modify(u16 command, ConstBytes in);
	void query(Bytes out) const;
	void on_doorbell();
	void on_packet(const Received &received);

	bool is_management() const;

private:
	friend Requester;
	friend Responder;

	void to_init(ConstBytes context);
	void to_ready_to_receive(ConstBytes context);
	void take_optional(u32 mask, ConstBytes context);
	void to_reset();
	void to_error();
	void flush_until_reset(Nanoseconds interval);
	void send_datagram(const SendEntry &entry);

	bool is_ready_to_send() const;
	void transmit(Packet packet);
	void complete(u32 queue, Completion completion);
	void complete_send(const SendEntry &entry, u32 length, u8 syndrome);
	std::optional<ReceiveEntry> take_receive();
	u32 receive_pd();
	/* Runs @action at @time, unless the queue pair has been destroyed or reset. */
	void at(Nanoseconds time, std::function<void(QueuePair &)> action);

	Adapter &adapter_;
	const u32 number_;
	Data context_; /* as it was made */
	u32 state_;
	u32 resets_ = 0;
	u32 pd_ = 0, send_completions_ = 0, receive_completions_ = 0;
	std::optional<u32> shared_receives_;
	std::optional<SendRing> send_ring_;
	std::optional<ReceiveRing> receive_ring_;

	Path path_{};
	u32 peer_ = 0;
	u32 mtu_ = 256;
	std::optional<Requester> requester_;
	std::optional<Responder> responder_;
};

} // namespace card
