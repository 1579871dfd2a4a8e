// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "held_limit.hpp"

using namespace svcrdma;

namespace
{

/* A call that is larger than the limit goes alone. */
bool within(u64 limit, u64 used, u32 more)
{
	return !used || used + more <= limit;
}

/* Whether a connection may go to @held, which takes all of them to @charged. */
bool leaves_room(u64 held, u64 charged)
{
	return held + charged <= svcrdma_max_held_bytes() / 4 * 3;
}

} // namespace

void HeldLimit::set_refused(Waiter &waiter, bool refused)
{
	if (waiter.refused == refused)
		return;
	waiter.refused = refused;
	write_once(refused_, refused ? refused_ + 1 : refused_ - 1);
}

[[gnu::noinline]] bool HeldLimit::charge_more(Waiter &waiter, u64 held,
					      u32 bytes)
{
	auto state = state_.lock();

	set_refused(waiter,
		    !state->queue.empty() ||
			    !leaves_room(held + bytes, state->charged + bytes));
	if (!waiter.refused)
		state->charged += bytes;
	return !waiter.refused;
}

[[gnu::noinline]] bool HeldLimit::charge(Waiter &waiter, u32 bytes)
{
	auto state = state_.lock();

	set_refused(waiter, false);
	if (waiter.granted) {
		waiter.granted = false;
		waiter.bytes = 0;
		return true;
	}
	if (waiter.bytes)
		return false;
	if (state->queue.empty()) {
		if (within(svcrdma_max_held_bytes(), state->charged, bytes)) {
			state->charged += bytes;
			return true;
		}
		write_once(exhausted_, true);
		svcrdma_tick_all();
	}
	waiter.bytes = bytes;
	state->queue.push_back(&waiter);
	return false;
}

[[gnu::noinline]] void HeldLimit::uncharge(u64 bytes)
{
	auto state = state_.lock();

	state->charged -= bytes;
	serve(*state);
}

void HeldLimit::leave(Waiter &waiter, u64 bytes)
{
	auto state = state_.lock();

	set_refused(waiter, false);
	state->charged -= bytes;
	if (waiter.granted)
		state->charged -= waiter.bytes;
	else if (waiter.bytes)
		state->queue.remove(&waiter);
	serve(*state);
}

void HeldLimit::serve(State &state)
{
	if (state.queue.empty() && !exhausted_)
		return;
	while (Waiter *waiter = state.queue.front()) {
		if (!within(svcrdma_max_held_bytes(), state.charged,
			    waiter->bytes))
			return;
		state.queue.pop_front();
		state.charged += waiter->bytes;
		waiter->granted = true;
		svcrdma_wake(waiter->xprt);
	}
	write_once(exhausted_, false);
}

HeldCharge::~HeldCharge()
{
	if (!limit_)
		return;

	const State last = *state_.lock();

	svcrdma_count(waiter_.xprt, svcrdma_stat_held_bytes, -s64(last.held));
	limit_->leave(waiter_, last.charged);
}

Error HeldCharge::init(svcrdma_xprt *xprt, HeldLimit *held_limit)
{
	CHECK(state_.init());
	waiter_.xprt = xprt;
	limit_ = held_limit;
	return Error::none;
}

void HeldCharge::add_held(State &state, u32 bytes)
{
	state.over_share = false;
	state.held += bytes;
	state.peak = max(state.peak, state.held);
	svcrdma_count(waiter_.xprt, svcrdma_stat_held_bytes, bytes);
}

bool HeldCharge::hold(u32 bytes)
{
	u64 held = 0;

	if (!queued_) {
		auto state = state_.lock();

		held = state->held;
		/* From now, so that a release during the charge wakes us. */
		state->over_share = held;
		if (held && !leaves_room(held + bytes, held + bytes))
			return false;
		if (!refused_ && held + bytes <= state->charged) {
			add_held(*state, bytes);
			return true;
		}
	}
	svcrdma_tick_later(waiter_.xprt);
	refused_ = held && !limit_->charge_more(waiter_, held, bytes);
	queued_ = !held && !limit_->charge(waiter_, bytes);
	if (refused_ || queued_)
		return false;

	auto state = state_.lock();

	state->charged += bytes;
	add_held(*state, bytes);
	return true;
}

void HeldCharge::release(u64 bytes)
{
	u64 spare = 0;

	if (!bytes)
		return;
	svcrdma_count(waiter_.xprt, svcrdma_stat_held_bytes, -s64(bytes));
	{
		auto state = state_.lock();

		state->held -= bytes;
		if (limit_->is_contended())
			spare = state->charged - state->held;
		state->charged -= spare;
		if (state->over_share)
			svcrdma_wake(waiter_.xprt);
	}
	if (spare)
		limit_->uncharge(spare);
}

bool HeldCharge::trim()
{
	u64 kept, spare;

	{
		auto state = state_.lock();

		kept = limit_->is_contended() ?
			       state->held :
			       min(state->peak, state->charged);
		spare = state->charged - kept;
		state->charged = kept;
		state->peak = state->held;
		/* The others may have made room. */
		if (state->over_share)
			svcrdma_wake(waiter_.xprt);
	}
	/* Even for no bytes, in case the limit was raised. */
	if (spare || limit_->is_exhausted())
		limit_->uncharge(spare);
	return kept;
}

bool HeldCharge::is_contended()
{
	return limit_->is_contended() || state_.lock()->over_share;
}
