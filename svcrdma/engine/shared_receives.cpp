// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "shared_receives.hpp"

#include "connection.hpp"

namespace svcrdma
{
namespace
{

constexpr u32 refill_batch = RDMAXX_POLL_BATCH;
constexpr u32 trim_interval_ms = 2000;
/* A card that has been reset never reports the last Receive of a queue pair. */
constexpr u32 last_wqe_timeout_ms = 2000;

void on_shared_interrupt_lost(void *)
{
	svcrdma_count(nullptr, svcrdma_stat_interrupts_lost, 1);
}

} // namespace

SharedReceives::~SharedReceives()
{
	if (rq_)
		rdmaxx_rq_destroy(rq_);
}

Error SharedReceives::init(Device &device, const Kind &kind)
{
	const rdmaxx_device_limits &limits = device.limits();

	device_ = &device;
	kind_ = kind;
	depth_ = min(max_depth, min(limits.srq_depth, limits.completions));
	CHECK(state_.init());
	CHECK(calls_.init(nullptr, device.shared_pd(), kind.buffer_size));

	const rdmaxx_rq_attr attr = { .received = on_received,
				      .work = on_work,
				      .interrupt_lost =
					      on_shared_interrupt_lost,
				      .context = this,
				      .depth = depth_,
				      .vector = kind.vector,
				      .shared = true };

	rq_ = rdmaxx_rq_create(device.shared_pd(), &attr);
	return rq_ ? Error::none : Error::queue_pair;
}

void SharedReceives::put(SharedReceives *shared)
{
	shared->device_->put_receives(*shared);
}

/* Half of the queue is left for the headroom. */
bool SharedReceives::has_room_for(const Kind &kind) const
{
	return kind == kind_ && connections_ + read_once(lost_) < depth_ / 2 &&
	       !rdmaxx_rq_has_failed(rq_);
}

u32 SharedReceives::target(const State &state) const
{
	const u32 wanted = read_once(connections_) + state.headroom;
	const u32 limit = svcrdma_max_shared_receives();

	return min((limit ? min(wanted, limit) : wanted) + read_once(lost_),
		   depth_);
}

Error SharedReceives::post_spares(State &state, u32 count)
{
	for (rdmaxx_receive &receive : Span(state.batch, count)) {
		Call *call = state.spares.get().leak();

		receive = { call->buffer.dma(), call };
	}
	/* First, since the poller may have one before the post returns. */
	__atomic_add_fetch(&posted_, count, __ATOMIC_RELAXED);

	const u32 taken = rdmaxx_rq_post(rq_, state.batch, count);

	if (taken == count)
		return Error::none;
	__atomic_sub_fetch(&posted_, count - taken, __ATOMIC_RELAXED);
	for (const rdmaxx_receive &refused :
	     Span(state.batch + taken, count - taken))
		state.spares.put(
			Box<Call>(static_cast<Call *>(refused.cookie)));
	return Error::post;
}

/* Posts what there is, up to the target. Returns how many that leaves missing. */
Result<u32> SharedReceives::refill(State &state)
{
	const u32 goal = target(state);
	const u32 slack = min(refill_batch, (goal - read_once(lost_)) / 4);
	u32 missing = goal - min(goal, read_once(posted_));

	write_once(low_, goal - max(slack, 1U));
	write_once(busy_run_, state.headroom / 2);
	recycled_.drain([&](Call *call) { state.spares.put(Box<Call>(call)); });
	while (const u32 count =
		       min(min(missing, state.spares.size()), refill_batch)) {
		CHECK(post_spares(state, count));
		missing -= count;
	}
	return missing;
}

[[gnu::flatten, gnu::noinline]] void SharedReceives::refill_or_grow()
{
	auto state = state_.lock();
	const bool refused = refill(*state).error() != Error::none;

	write_once(is_short_, read_once(posted_) <= low_);
	if (is_short_ && !refused)
		rdmaxx_rq_work_after(rq_, 0);
	else if (is_short_ || !state->spares.empty())
		rdmaxx_rq_work_after(rq_, trim_interval_ms);
}

/* Makes calls until the target is posted. */
Error SharedReceives::grow()
{
	while (const u32 missing = TRY(refill(*state_.lock()))) {
		for (u32 left = min(missing, refill_batch); left; left--)
			recycled_.push(TRY(calls_.make()).leak());
	}
	write_once(is_short_, false);
	return Error::none;
}

Error SharedReceives::provide(u32 burst)
{
	{
		auto state = state_.lock();

		state->least_headroom =
			max(state->least_headroom, min(burst, depth_ / 2));
		state->headroom = max(state->headroom, state->least_headroom);
	}
	return grow();
}

void SharedReceives::recycle(Call &call)
{
	const Bytes message = take(call.message);

	/* The next client's call will lie in front of what is left here. */
	if (!message.empty())
		__builtin_memset(message.data(), 0, message.size());
	recycled_.push(&call);
	if (read_once(is_short_)) [[unlikely]]
		rdmaxx_rq_poll_soon(rq_);
}

[[RDMAXX_COLD, gnu::noinline]] void SharedReceives::note_busy()
{
	auto state = state_.lock();

	state->was_busy = true;
	state->headroom = min(2 * state->headroom, depth_);
	run_ = 0;
}

[[gnu::flatten]] void SharedReceives::on_received(void *context,
						  const rdmaxx_received *batch,
						  u32 count)
{
	auto &shared = *static_cast<SharedReceives *>(context);
	const u32 left =
		__atomic_sub_fetch(&shared.posted_, count, __ATOMIC_RELAXED);

	for (const rdmaxx_received &received : Span(batch, count)) {
		if (!take_in(received)) [[unlikely]]
			shared.recycle(*static_cast<Call *>(received.cookie));
	}
	shared.run_ += count;

	const bool ran_out = count && !left;
	const bool is_busy = ran_out ||
			     shared.run_ > read_once(shared.busy_run_);

	if (ran_out) [[unlikely]]
		svcrdma_count(nullptr, svcrdma_stat_receive_shortages, 1);
	if (is_busy) [[unlikely]]
		shared.note_busy();
	if (count < RDMAXX_POLL_BATCH)
		shared.run_ = 0;
	if (is_busy || left <= read_once(shared.low_))
		shared.refill_or_grow();
}

/*
 * Frees the spares that went unused. What is posted cannot be taken back, so a
 * lower target is reached only as calls come. Returns whether there is more to do.
 */
bool SharedReceives::trim()
{
	BoxList<Call> surplus; /* first, so that it is freed after the unlock */
	auto state = state_.lock();

	if (!take(state->was_busy))
		state->headroom =
			max(state->headroom / 2, state->least_headroom);

	const u32 freed = state->spares.trim(surplus);

	return state->headroom > state->least_headroom ||
	       calls_.size() - freed > max(read_once(posted_), target(*state));
}

void SharedReceives::on_work(void *context)
{
	auto &shared = *static_cast<SharedReceives *>(context);
	const bool was_short = read_once(shared.is_short_);

	if (shared.grow() != Error::none)
		rdmaxx_rq_work_after(shared.rq_, SVCRDMA_MEMORY_WAIT_MS);
	else if (was_short || shared.trim())
		rdmaxx_rq_work_after(shared.rq_, trim_interval_ms);
}

/*
 * A Receive that is half filled comes back only if the device flushes it, and
 * says when it has. Otherwise another is posted in its place.
 */
void SharedReceives::detach(rdmaxx_qp *qp, bool was_accepted)
{
	if (was_accepted) {
		rdmaxx_qp_abort(qp);
		if (read_once(lost_) ||
		    !rdmaxx_qp_await_last_wqe(qp, last_wqe_timeout_ms))
			__atomic_add_fetch(&lost_, 1, __ATOMIC_RELAXED);
	}
	rdmaxx_rq_detach(rq_, qp);
}

} // namespace svcrdma
