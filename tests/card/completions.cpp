// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "completions.hpp"

#include <utility>

#include "ifc.hpp"

namespace card
{
namespace
{

/* A driver's indices have 24 bits. */
u32 distance(u32 from, u32 to)
{
	return (to - from) & 0xffffff;
}

} // namespace

#define EQC(field) GET(eqc, PART(create_eq_in, in, eq_context_entry), field)
#define CQC(field) GET(cqc, PART(create_cq_in, in, cq_context), field)

EventQueue::EventQueue(Host &host, ConstBytes in)
	: host_(host), pages_(PART(create_eq_in, in, pas), EQC(log_page_size),
			      EQC(page_offset)),
	  log_size_(EQC(log_eq_size)), vector_(EQC(intr)),
	  mask_(GET(create_eq_in, in, event_bitmask[0]))
{
	if (vector_ >= CARD_VECTORS)
		throw Fault("there is no interrupt vector {}", vector_);
}

void EventQueue::post(Event event, u32 number, u8 subtype)
{
	u8 entry[64] = { 0, static_cast<u8>(event), 0, subtype };

	if (distance(consumed_, produced_) >> log_size_)
		throw Fault("the event queue of vector {} has overrun",
			    vector_);
	if (event == Event::command)
		put(entry, 32, 4, number);
	else if (event == Event::port_change)
		entry[40] = number << 4;
	else
		put(entry, 56, 4, number);
	entry[63] = produced_ >> log_size_ & 1;
	host_.write_entry(
		pages_.address(produced_++ % (1 << log_size_) * sizeof(entry)),
		entry);
	interrupt_if_due();
}

void EventQueue::on_doorbell(u32 consumed, bool arm)
{
	consumed_ = consumed;
	armed_ |= arm;
	interrupt_if_due();
}

void EventQueue::interrupt_if_due()
{
	if (!armed_ || !distance(consumed_, produced_))
		return;
	armed_ = false;
	card_interrupt(host_.device(), vector_);
}

CompletionQueue::CompletionQueue(Host &host, Table<EventQueue> &event_queues,
				 u32 number, ConstBytes in)
	: host_(host), event_queues_(event_queues), number_(number),
	  pages_(PART(create_cq_in, in, pas), CQC(log_page_size),
		 CQC(page_offset)),
	  log_size_(CQC(log_cq_size)), entry_size_(CQC(cqe_sz) ? 128 : 64),
	  event_queue_(CQC(c_eqn_or_apu_element)),
	  doorbell_record_(CQC(dbr_addr))
{
}

void CompletionQueue::post(const Completion &completion)
{
	const bool solicits = completion.solicited || completion.syndrome;
	const u64 end = u64{ produced_ % (1 << log_size_) + 1 } * entry_size_;
	mlx5_cqe64 entry{};

	if (distance(consumed_, produced_) >> log_size_)
		consumed_ = host_.read_word(doorbell_record_);
	if (distance(consumed_, produced_) >> log_size_)
		throw Fault("completion queue {:#x} has overrun", number_);
	entry.flags_rqpn = htobe32(completion.datagram_source);
	entry.srqn_uidx = htobe32(completion.user_index);
	entry.imm_inval_pkey = htobe32(completion.immediate);
	entry.byte_cnt = htobe32(completion.length);
	entry.sop_drop_qpn =
		htobe32(completion.wqe_opcode << 24 | completion.queue);
	entry.wqe_counter = htobe16(completion.wqe_index);
	entry.op_own = completion.opcode << 4 | completion.solicited << 1 |
		       (produced_ >> log_size_ & 1);
	put(entry.rsvd20, 2, 2, completion.checksum);
	bytes_of(entry)[offsetof(mlx5_err_cqe, syndrome)] = completion.syndrome;
	host_.write_entry(pages_.address(end - sizeof(entry)), bytes_of(entry));
	produced_++;
	last_queue_ = completion.queue;
	if (solicits)
		solicited_end_ = produced_;
	if (armed_ == Armed::any || (armed_ == Armed::solicited && solicits))
		raise_event();
}

/* Arming behind an entry that is there already raises the event at once. */
void CompletionQueue::arm(u32 consumed, bool solicited_only)
{
	const u32 due =
		distance(consumed, solicited_only ? solicited_end_ : produced_);

	if (armed_ == Armed::any)
		host_.idle_arms++;
	else
		armed_ = solicited_only ? Armed::solicited : Armed::any;
	if (due && due <= distance(consumed, produced_))
		raise_event();
}

void CompletionQueue::raise_event()
{
	u32 &to_lose = host_.events_to_lose;

	armed_ = Armed::no;
	if (last_queue_ == host_.losing_queue &&
	    std::exchange(to_lose, to_lose >> 1) & 1)
		return;
	event_queues_[event_queue_].post(Event::completion, number_);
}

} // namespace card
