// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "sender.hpp"

namespace svcrdma
{
namespace
{

/* A poll costs about the same for a few small READs as for one. */
constexpr u32 worth_polling = 16 << 10;

} // namespace

[[RDMAXX_COLD, gnu::noinline]] Error
close_for(svcrdma_xprt *xprt, rdmaxx_outcome outcome, u32 status)
{
	if (outcome == RDMAXX_FLUSHED)
		svcrdma_close(xprt, Error::none, 0);
	else
		svcrdma_close(xprt, Error::link_failed, status);
	return Error::closed;
}

Result<Box<Region>> Sender::make_region()
{
	Box<Region> region = TRY(make_box<Region>());

	region->mr.reset(rdmaxx_mr_create(qp_, region_pages_));
	if (!region->mr)
		return Error::no_region;
	return region;
}

Error Sender::init(svcrdma_xprt *xprt, rdmaxx_qp *qp, Receiver &receiver,
		   const ConnParams &params)
{
	xprt_ = xprt;
	qp_ = qp;
	receiver_ = &receiver;
	depth_ = params.qp.send_depth;
	CHECK(state_.init());
	state_.lock()->queue.set_depth(depth_);
	if (!params.read_needs_region || !params.reads_in_flight)
		return Error::none;
	region_pages_ = params.read_fragments;

	/* With one that is always ours, Reads never depend on finding more. */
	Box<Region> first = TRY(make_region());
	auto state = state_.lock();

	state->spare_regions.put(move(first));
	state->regions = 1;
	state->most_regions = depth_ / 2;
	return Error::none;
}

void Sender::provide_regions(u32 reads)
{
	while (region_pages_) {
		{
			auto state = state_.lock();

			if (state->regions >=
			    min(state->reads + reads, state->most_regions))
				return;
			state->regions++;
		}

		Box<Region> region = make_region().value();
		auto state = state_.lock();

		if (region)
			state->spare_regions.put(move(region));
		else /* until the next tick */
			state->most_regions = --state->regions;
	}
}

Error Sender::submit(Works &works, Works &done)
{
	auto state = state_.lock();

	CHECK(advance(*state, works, done,
		      !armed_ && state->unreaped >= worth_polling));
	if (state->queue.waiting())
		svcrdma_count(xprt_, svcrdma_stat_stalls, 1);
	return Error::none;
}

Error Sender::collect(Works &done)
{
	Works none;
	auto state = state_.lock();

	write_once(armed_, false);
	CHECK(advance(*state, none, done, true));
	return state->overdue ? Error::stalled : Error::none;
}

void Sender::arm_always()
{
	auto state = state_.lock();

	state->always_armed = true;
	arm_if_needed(*state);
}

void Sender::diagnose()
{
	auto state = state_.lock();
	rdmaxx_completion *batch = state->batch;

	state->failed = true;
	while (const u32 count = rdmaxx_qp_poll(qp_, batch)) {
		for (const rdmaxx_completion &completion : Span(batch, count)) {
			if (completion.outcome == RDMAXX_SENT)
				continue;
			(void)close_for(xprt_, completion.outcome,
					completion.status);
			return;
		}
	}
}

Result<bool> Sender::tick(const Tick &tick, Works &done, Stall &stall)
{
	BoxList<Region> surplus; /* first, so that it is freed after the unlock */
	Works none;
	auto state = state_.lock();

	state->always_armed = tick.always_armed;
	CHECK(advance(*state, none, done, !armed_));

	const bool is_late = TRY(check_interrupt(tick.now_ms));

	if (take(state->progress) || !state->signalled)
		state->progress_ms = tick.now_ms;
	stall = { state->signalled, tick.now_ms - state->progress_ms };
	/* nfsd may be what is slow, so the verdict waits for collect(). */
	if (stall.works && stall.ms >= tick.timeout_ms) {
		state->overdue = true;
		write_once(armed_, true);
	}
	/* Only collect() can tell whether an interrupt should have come. */
	if (armed_)
		svcrdma_wake(xprt_);
	trim_regions(*state, surplus);
	return state->signalled || state->regions > 1 || is_late;
}

/* With the lock held. Returns whether one is late. */
Result<bool> Sender::check_interrupt(u32 now_ms)
{
	const rdmaxx_interrupt found = rdmaxx_qp_check_interrupt(qp_, now_ms);

	if (found >= RDMAXX_INTERRUPT_LOST)
		svcrdma_count(xprt_, svcrdma_stat_interrupts_lost, 1);
	if (found == RDMAXX_INTERRUPTS_STOPPED)
		return close_for(xprt_, RDMAXX_FAILED,
				 RDMAXX_STATUS_NO_INTERRUPTS);
	return found == RDMAXX_INTERRUPT_LATE;
}

void Sender::trim_regions(State &state, BoxList<Region> &surplus)
{
	state.most_regions = depth_ / 2;
	/* A Read that waits may be counting on a spare. */
	if (state.reads)
		return;
	state.regions -= state.spare_regions.trim(surplus);
	if (state.spare_regions.empty() && !surplus.empty()) {
		state.spare_regions.put(surplus.pop_front());
		state.regions++;
	}
}

/* After a failed post, a later Send would report Writes that never went. */
Error Sender::advance(State &state, Works &works, Works &done, bool reap)
{
	Error error = state.failed ? Error::closed : Error::none;

	if (error == Error::none && reap)
		error = this->reap(state, done);
	for (const Work *work = works.front(); work; work = work->next) {
		state.reads += work->is_read;
		state.timed += work->timed.is_on;
	}
	state.queue.submit(works);
	if (error == Error::none)
		error = post_admitted(state);
	state.failed = error != Error::none;
	arm_if_needed(state);
	return error;
}

[[gnu::flatten, gnu::noinline]] Error Sender::reap(State &state, Works &done)
{
	rdmaxx_completion *batch = state.batch;
	u32 count;

	do {
		count = rdmaxx_qp_poll(qp_, batch);
		for (const rdmaxx_completion &completion : Span(batch, count)) {
			if (completion.outcome != RDMAXX_SENT)
				return close_for(xprt_, completion.outcome,
						 completion.status);
			CHECK(state.queue.retire(
				*static_cast<Work *>(completion.cookie), done));
			state.signalled--;
			state.progress = true;
			state.overdue = false;
		}
	} while (count == RDMAXX_POLL_BATCH);
	if (!state.signalled)
		state.unreaped = 0;

	for (Work *work = done.front(); work; work = work->next) {
		state.reads -= work->is_read;
		state.timed -= work->timed.is_on;
		if (work->region)
			state.spare_regions.put(move(work->region));
	}
	return Error::none;
}

[[gnu::noinline]] Error Sender::give_region(State &state, Work &read)
{
	read.region = state.spare_regions.get();
	/* The next Read will have to wait for this one. */
	read.signalled |= state.spare_regions.empty();
	if (!rdmaxx_rw_register(read.rw.get(), read.region->mr.get()))
		return Error::registration;
	return Error::none;
}

Error Sender::post_admitted(State &state)
{
	rdmaxx_chain chain{};

	while (const Work *first = state.queue.waiting()) {
		const bool needs_region = first->is_read && region_pages_;

		if (needs_region && state.spare_regions.empty())
			break;

		Work *work = state.queue.admit();

		if (!work)
			break;
		if (needs_region)
			CHECK(give_region(state, *work));
		/* The wait for it starts now. */
		if (work->signalled && !state.signalled++)
			state.progress = true;
		if (work->signalled && !work->is_read)
			state.unreaped = saturating_add(
				state.unreaped,
				work->held ? work->held : worth_polling);

		void *cookie = work->signalled ? work : nullptr;

		if (work->rw) {
			rdmaxx_chain_add(&chain, work->rw.get(), cookie);
			continue;
		}
		/*
		 * The reply frees a credit, so its Receive goes first. Not
		 * sooner: that bounds the replies that can wait here.
		 */
		if (work->call)
			CHECK(receiver_->release(*take(work->call)));
		work->send.cookie = cookie;
		if (!rdmaxx_post_chain(qp_, &chain, &work->send))
			return Error::post;
	}
	if (chain.first && !rdmaxx_post_chain(qp_, &chain, nullptr))
		return Error::post;
	return Error::none;
}

void Sender::arm_if_needed(State &state)
{
	if (armed_ || state.failed)
		return;
	write_once(armed_, state.reads || state.timed ||
				   state.queue.waiting() ||
				   (state.always_armed && state.signalled));
	if (armed_ && !rdmaxx_qp_arm(qp_))
		svcrdma_wake(xprt_);
}

} // namespace svcrdma
