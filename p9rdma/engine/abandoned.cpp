// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Requests whose callers have gone. An orphan keeps its slot and its tag until
 * the server has answered, and keeps the core from reusing the fids it names.
 */
#include "transport.hpp"

namespace p9rdma
{
namespace
{

Slot *abandoned_naming(const Transport &trans, u32 fid)
{
	for (const Box<Slot> &slot : trans.slots.all()) {
		if (!slot->exchange.caller && slot->exchange.request.names(fid))
			return slot.get();
	}
	return nullptr;
}

/* With no memory to track it, the fid is held until the unmount. */
void hold(Transport &trans, u32 fid, bool needs_clunk)
{
	Box<HeldFid> held = make_box<HeldFid>().value();

	p9rdma_hold_fid(trans.mount, fid);
	if (!held)
		return;
	held->fid = fid;
	held->needs_clunk = needs_clunk;
	review_fid(trans, move(held));
}

} // namespace

/* Flushing a Tclunk would only leave it to be sent again. */
void request_flush(Transport &trans, Slot &slot)
{
	Exchange &exchange = slot.exchange;

	if (exchange.phase == Phase::answered ||
	    exchange.flush != Phase::none || exchange.request.type == tclunk ||
	    exchange.request.type == tversion)
		return;
	exchange.flush = Phase::wanted;
	trans.flushes.push_back(&slot);
	admit_waiting(trans);
}

/*
 * A server need not order the two, and diod crashes if it closes a file that it
 * is about to read. So this Tclunk is left unsent, for guard_fids() to take on.
 */
bool must_follow_abandoned(const Transport &trans, const Request &request)
{
	return request.type == tclunk && abandoned_naming(trans, request.fid);
}

/*
 * The core drops the fid of a Tclunk or Tremove in any case, and the new fid of
 * a request that failed. Where we cannot tell whether the server has it, a
 * Tclunk too many does no harm.
 */
void guard_fids(Transport &trans, const Request &request, Outcome outcome)
{
	const u32 created = request.creates();
	const u32 destroyed = request.destroys();

	if (created != no_fid && outcome == Outcome::unknown)
		hold(trans, created, true);
	if (destroyed == no_fid)
		return;
	if (outcome != Outcome::replied)
		hold(trans, destroyed,
		     outcome == Outcome::unsent || request.type != tclunk);
	else if (abandoned_naming(trans, destroyed))
		hold(trans, destroyed, false);
}

void review_fid(Transport &trans, Box<HeldFid> held)
{
	if (Slot *abandoned = abandoned_naming(trans, held->fid))
		abandoned->held.push_back(move(held));
	else if (held->needs_clunk)
		trans.clunks.push_back(move(held));
	else
		p9rdma_release_fid(trans.mount, held->fid);
}

void send_clunk(Transport &trans, Slot &slot, Box<HeldFid> held)
{
	Exchange &exchange = slot.exchange;
	Bytes out = slot.outgoing;

	exchange.request.type = tclunk;
	exchange.request.fid = held->fid;
	exchange.request.reply_capacity = trans.params.buffer_size;
	exchange.request.dotl = trans.dotl;
	exchange.length = sizeof(WordMessage);
	fail_on(trans, encode(out, WordMessage{ {}, held->fid }));
	held->needs_clunk = false;
	slot.held.push_back(move(held));
	send_request(trans, slot);
}

} // namespace p9rdma
