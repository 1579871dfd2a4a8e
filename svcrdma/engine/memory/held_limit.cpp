// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "held_limit.hpp"

using namespace svcrdma;

svcrdma_budget *svcrdma_budget_create(void)
{
	Box<Budget> budget = make_box<Budget>().value();

	if (!budget || budget->init() != Error::none)
		return nullptr;
	return budget.leak();
}

void svcrdma_budget_destroy(svcrdma_budget *budget)
{
	destroy(budget);
}

namespace
{

/* A call that is larger than the limit goes alone. */
bool within(u64 limit, u64 used, u32 more)
{
	return !used || used + more <= limit;
}

/* Whether a connection may go to @held, which takes all of them to @lent. */
bool leaves_room(u64 held, u64 lent)
{
	return held + lent <= svcrdma_max_held_bytes() / 4 * 3;
}

} // namespace

void Budget::set_refused(Claim &claim, bool refused)
{
	if (claim.refused == refused)
		return;
	claim.refused = refused;
	write_once(refused_, refused ? refused_ + 1 : refused_ - 1);
}

bool Budget::borrow_more(Claim &claim, u64 held, u32 bytes)
{
	auto state = state_.lock();

	set_refused(claim,
		    !state->queue.empty() ||
			    !leaves_room(held + bytes, state->lent + bytes));
	if (!claim.refused)
		state->lent += bytes;
	return !claim.refused;
}

bool Budget::borrow(Claim &claim, u32 bytes)
{
	auto state = state_.lock();

	set_refused(claim, false);
	if (claim.granted) {
		claim.granted = false;
		claim.bytes = 0;
		return true;
	}
	if (claim.bytes)
		return false;
	if (state->queue.empty()) {
		if (within(svcrdma_max_held_bytes(), state->lent, bytes)) {
			state->lent += bytes;
			return true;
		}
		write_once(short_, true);
		svcrdma_tick_all();
	}
	claim.bytes = bytes;
	state->queue.push_back(&claim);
	return false;
}

void Budget::repay(u64 bytes)
{
	auto state = state_.lock();

	state->lent -= bytes;
	serve(*state);
}

void Budget::leave(Claim &claim, u64 bytes)
{
	auto state = state_.lock();

	set_refused(claim, false);
	state->lent -= bytes;
	if (claim.granted)
		state->lent -= claim.bytes;
	else if (claim.bytes)
		state->queue.remove(&claim);
	serve(*state);
}

void Budget::serve(State &state)
{
	if (state.queue.empty() && !short_)
		return;
	while (Claim *claim = state.queue.front()) {
		if (!within(svcrdma_max_held_bytes(), state.lent, claim->bytes))
			return;
		state.queue.pop_front();
		state.lent += claim->bytes;
		claim->granted = true;
		svcrdma_wake(claim->xprt);
	}
	write_once(short_, false);
}

Allowance::~Allowance()
{
	if (!budget_)
		return;

	const State last = *state_.lock();

	svcrdma_count(claim_.xprt, svcrdma_stat_held_bytes, -s64(last.held));
	budget_->leave(claim_, last.borrowed);
}

Error Allowance::init(svcrdma_xprt *xprt, Budget *budget)
{
	CHECK(state_.init());
	claim_.xprt = xprt;
	budget_ = budget;
	return Error::none;
}

void Allowance::add_held(State &state, u32 bytes)
{
	state.over_share = false;
	state.held += bytes;
	state.peak = max(state.peak, state.held);
	svcrdma_count(claim_.xprt, svcrdma_stat_held_bytes, bytes);
}

bool Allowance::hold(u32 bytes)
{
	u64 held = 0;

	if (!claiming_) {
		auto state = state_.lock();

		held = state->held;
		/* From now, so that a release during the borrowing wakes us. */
		state->over_share = held;
		if (held && !leaves_room(held + bytes, held + bytes))
			return false;
		if (!refused_ && held + bytes <= state->borrowed) {
			add_held(*state, bytes);
			return true;
		}
	}
	svcrdma_tick_later(claim_.xprt);
	refused_ = held && !budget_->borrow_more(claim_, held, bytes);
	claiming_ = !held && !budget_->borrow(claim_, bytes);
	if (refused_ || claiming_)
		return false;

	auto state = state_.lock();

	state->borrowed += bytes;
	add_held(*state, bytes);
	return true;
}

void Allowance::release(u64 bytes)
{
	u64 spare = 0;

	if (!bytes)
		return;
	svcrdma_count(claim_.xprt, svcrdma_stat_held_bytes, -s64(bytes));
	{
		auto state = state_.lock();

		state->held -= bytes;
		if (budget_->is_wanted())
			spare = state->borrowed - state->held;
		state->borrowed -= spare;
		if (state->over_share)
			svcrdma_wake(claim_.xprt);
	}
	if (spare)
		budget_->repay(spare);
}

bool Allowance::trim()
{
	u64 kept, spare;

	{
		auto state = state_.lock();

		kept = budget_->is_wanted() ? state->held :
					      min(state->peak, state->borrowed);
		spare = state->borrowed - kept;
		state->borrowed = kept;
		state->peak = state->held;
		/* The others may have made room. */
		if (state->over_share)
			svcrdma_wake(claim_.xprt);
	}
	/* Even nothing is worth repaying, in case the cap was raised. */
	if (spare || budget_->is_short())
		budget_->repay(spare);
	return kept;
}

bool Allowance::is_wanted()
{
	return budget_->is_wanted() || state_.lock()->over_share;
}
