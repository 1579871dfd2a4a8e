// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "dispatcher.hpp"

#include <cerrno>
#include <utility>

namespace p9rdmad
{

Dispatcher::Dispatcher(Fabric &fabric, Stats &stats, bool extended)
	: fabric_(fabric), stats_(stats), extended_(extended),
	  bounce_buffers_(fabric), channel_(fabric)
{
	active_.reserve(Fabric::calls);
	if (extended)
		bounce_buffers_.reserve();
}

void Dispatcher::allow_resuming(u32 msize, bool folds)
{
	if (msize && (msize < min_msize ||
		      msize > BounceBuffers::large_size + io_overhead))
		throw Violation(
			"it resumes with an msize that cannot have been agreed");
	resumes_ = true;
	folds_ = folds;
	msize_ = msize;
}

u16 Dispatcher::number(const Call &call) const
{
	return &call - calls_;
}

Dispatcher::Call *Dispatcher::active_call(u16 tag)
{
	const auto found = std::ranges::find(active_, tag, &Call::tag);

	return found == active_.end() ? nullptr : *found;
}

bool Dispatcher::awaits_send_queue() const
{
	return fetches_ || timed_replies_ || !lacking_.empty() ||
	       channel_.is_backed_up() || stopped_;
}

bool Dispatcher::is_idle() const
{
	return active_.empty() && channel_.has_sent_all();
}

void Dispatcher::on_received(u16 index, u32 length)
{
	Call &call = calls_[index];
	const Bytes buffer = fabric_.buffer(index);
	const size_t room = min<size_t>(buffer.size(), max(msize_, min_msize));

	if (!length && resumes_) {
		has_said_goodbye_ = true;
		return;
	}
	call.message = must(buffer.slice(0, length));
	decode_request(call.message, call.request, resumes_, folds_);
	if (active_call(call.request.tag))
		throw Violation("a request has a tag that is in use");
	if (!msize_ != (call.request.type == tversion) ||
	    (!msize_ && !active_.empty()))
		throw Violation("Tversion must come first, and only once");
	call.tag = call.request.tag;
	call.reply = Encoder(
		must(buffer.slice(sizeof(Header), room - sizeof(Header))));
	call.count = call.prefetched_length = 0;
	call.is_extended = extended_;
	call.flushed.store(false, std::memory_order_relaxed);
	call.answered_early = false;
	active_.push_back(&call);
	stats_.counts.requests += 1;
	stats_.counts.received_bytes += length;
	stats_.enter(index, RDMAXX_QUEUE);
	start(call);
}

void Dispatcher::start(Call &call)
{
	const Request &request = call.request;

	if (request.type == tflush)
		start_flush(call);
	else if (stopped_)
		fail(call, EIO);
	else if (request.error && !request.folded) /* its clunks must be done */
		fail(call, request.error);
	else if (request.type == tversion)
		start_version(call);
	else if (is_transfer(request.type) && !request.error)
		start_transfer(call);
	else
		make_ready(call);
}

void Dispatcher::start_version(Call &call)
{
	auto &offer = std::get<p9::Tversion>(call.request.fields);
	const u32 most = extended_ ? BounceBuffers::large_size + io_overhead :
				     fabric_.buffer(number(call)).size();

	if (offer.msize < min_msize)
		throw Violation("msize is below 4096");
	offer.msize = min(offer.msize, most);
	if (text_in(offer.version) == dialect)
		return make_ready(call);
	fabric_.note("only version=9p2000.L is served");
	call.reply.put(p9::Rversion{ offer.msize, { bytes_in("unknown") } });
	send(call, reply_to(tversion), call.reply.length());
}

void Dispatcher::make_ready(Call &call)
{
	call.state = Call::ready;
	ready_.push_back(&call);
}

Job &Dispatcher::take_job()
{
	Call &call = *ready_.front();

	ready_.pop_front();
	call.state = Call::running;
	stats_.enter(number(call), RDMAXX_SERVICE);
	return call;
}

bool Dispatcher::take_interruption()
{
	return std::exchange(interrupted_, false);
}

/* Its wait is in no stage, as nothing is slow. */
void Dispatcher::park(Call &call)
{
	if (call.flushed)
		return withdraw(call);
	if (stopped_)
		return fail(call, EIO);
	call.state = Call::asleep;
	stats_.leave(number(call));
	parked_.push_back(&call);
	if (woken_)
		wake();
}

void Dispatcher::wake()
{
	woken_ = parked_.empty();
	for (Call *call : parked_) {
		stats_.enter(number(*call), RDMAXX_QUEUE);
		make_ready(*call);
	}
	parked_.clear();
}

void Dispatcher::start_flush(Call &flush)
{
	Call *target = active_call(flush.request.as<p9::Tflush>().old_tag);

	if (!target || target == &flush)
		return send(flush, reply_to(tflush), 0);
	flush.state = Call::flushing;
	flush.awaits = target;
	if (target->flushed.exchange(true))
		return;
	if (target->state == Call::lacks_buffer ||
	    target->state == Call::ready || target->state == Call::asleep) {
		/* A client may not try these again, and so would leak the fid. */
		if (!target->request.ends_fid())
			withdraw(*target);
		return;
	}
	interrupted_ |= target->state == Call::running;
	if (!target->request.remote || is_write(target->request.type))
		return;
	/*
	 * A client cannot have its pages back until its read is answered, and the
	 * disk may be stuck. So the two calls trade replies: the read fails now,
	 * and the Rflush waits for the disk.
	 */
	std::swap(target->tag, flush.tag);
	target->answered_early = true;
	flush.awaits = nullptr;
	fail(flush, EINTR);
}

/* Ends a call that has done nothing, with no reply. */
void Dispatcher::withdraw(Call &call)
{
	std::erase(lacking_, &call);
	std::erase(ready_, &call);
	std::erase(parked_, &call);
	std::erase(active_, &call);
	call.state = Call::unused;
	release_bounce_buffer(call);
	stats_.leave(number(call));
	channel_.drop(number(call));
	end_flushes_of(call);
}

void Dispatcher::on_done(Job &job, u32 error)
{
	Call &call = static_cast<Call &>(job);
	const Request &request = call.request;

	if (call.state == Call::failed)
		return;
	if (call.answered_early)
		return send(call, reply_to(tflush), 0);
	if (error == Job::parked)
		return park(call);
	if (error == Job::try_later)
		return send(call, rlater, 0);
	if (error == Job::fid_is_missing) {
		call.reply.put(p9::Rmissing{ call.count });
		return send(call, rmissing, call.reply.length());
	}
	if (error || call.reply.overflowed())
		return fail(call, error ? error : EMSGSIZE);
	if (is_transfer(request.type))
		return finish_transfer(call);
	if (request.type == tversion) {
		msize_ = request.as<p9::Tversion>().msize;
		call.reply.put(p9::Rversion{ msize_, { bytes_in(dialect) } });
	}
	send(call, reply_to(request.type), call.reply.length(),
	     call.prefetched_length);
}

/*
 * @length bytes are in the call's buffer already, after the header. Its size leaves
 * out the last @omitted.
 */
void Dispatcher::send(Call &call, u8 type, u32 length, u32 omitted)
{
	const u32 size = sizeof(Header) + length;
	const Bytes message = must(fabric_.buffer(number(call)).slice(0, size));
	std::optional<u32> key;

	if (call.request.remote && extended_ && !call.answered_early)
		key = call.request.remote->key;
	poke(message, Header{ size - omitted, type, call.tag });
	call.state = Call::unused;
	std::erase(active_, &call);
	channel_.reply(number(call), message, key);
	stats_.counts.sent_bytes += size;
	stats_.leave(number(call));
	/* Other completions are not waited for, and so come at any later time. */
	if (!(++replies_ % RDMAXX_SENDS_PER_SAMPLE) ||
	    channel_.is_backed_up()) {
		stats_.enter(number(call), RDMAXX_WIRE);
		timed_replies_++;
	}
	end_flushes_of(call);
}

void Dispatcher::fail(Call &call, u32 error)
{
	Encoder out(fabric_.buffer(number(call)));

	out.put(Header{}, p9::Rlerror{ error });
	send(call, rlerror, out.length() - sizeof(Header));
}

void Dispatcher::end_flushes_of(const Call &call)
{
	for (;;) {
		const auto flush =
			std::ranges::find(active_, &call, &Call::awaits);

		if (flush == active_.end())
			return;
		(*flush)->awaits = nullptr;
		send(**flush, reply_to(tflush), 0);
	}
}

void Dispatcher::on_sent(u16 index)
{
	if (index != Fabric::last_replies) {
		if (stats_.is_on_wire(index)) {
			stats_.leave(index);
			timed_replies_--;
		}
		release_bounce_buffer(calls_[index]);
	}
	channel_.on_sent(index);
}

void Dispatcher::stop()
{
	stopped_ = true;
	wake();
	for (auto *queue : { &lacking_, &ready_ }) {
		for (Call *call : std::exchange(*queue, {}))
			fail(*call, EIO);
	}
}

/* Their jobs still own their buffers. */
void Dispatcher::abort()
{
	for (Call *call : std::exchange(active_, {})) {
		call->state = Call::failed;
		channel_.fail_at_last(call->tag, EIO);
	}
}

} // namespace p9rdmad
