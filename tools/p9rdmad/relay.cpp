// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "relay.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

namespace p9rdmad
{
namespace
{

/* In a back end's tag: this is the Tflush for that call. */
constexpr u16 flush_bit = 0x100;
constexpr u32 min_msize = 4096;
constexpr std::string_view dialect = "9P2000.L";

static_assert(Relay::calls <= flush_bit);

struct Version {
	Header header;
	Le32 msize;
	Le16 length;
};

} // namespace

Relay::Relay(Fabric &fabric, const Policy &policy, bool extended)
	: fabric_(fabric), policy_(policy), extended_(extended)
{
	/* With one stage made now, a mount can go on when memory is short. */
	if (extended) {
		const Stage first = small_stages_.take(fabric_);

		if (first.bytes.empty())
			throw std::bad_alloc();
		small_stages_.give_back(first);
	}
	for (Call &call : calls_) {
		if (number(call) >= credits) {
			spares_.push_back(&call);
			continue;
		}
		call.state = Call::posted;
		fabric_.receive(number(call));
	}
}

u16 Relay::number(const Call &call) const
{
	return &call - calls_;
}

Bytes Relay::buffer(const Call &call)
{
	return fabric_.buffer(number(call));
}

Relay::Call *Relay::active_call(u16 tag)
{
	for (Call &call : calls_) {
		if (call.state == Call::active && call.tag == tag)
			return &call;
	}
	return nullptr;
}

bool Relay::idle() const
{
	return std::ranges::all_of(calls_, [](const Call &call) {
		return call.state <= Call::posted;
	});
}

void Relay::on_received(u16 index, u32 length)
{
	Call &call = calls_[index];
	const Header header = peek<Header>(must(buffer(call).slice(0, length)));

	if (active_call(header.tag.get()))
		throw Violation("a request has a tag that is in use");
	if (!msize_ != (header.type == tversion) ||
	    (!msize_ && std::ranges::count(calls_, Call::active, &Call::state)))
		throw Violation("Tversion must come first, and only once");
	call.state = Call::active;
	call.tag = header.tag.get();
	call.type = header.type;
	start(call, length);
	advance(call);
}

void Relay::start(Call &call, u32 length)
{
	const Verdict verdict = screen(buffer(call), length, policy_);
	const bool placed = call.type & placed_bit;

	if (!verdict.reason.empty())
		fabric_.note(verdict.reason);
	if (call.type == tflush)
		return start_flush(call);
	call.type &= ~placed_bit;
	call.error = placed && !extended_ ? EOPNOTSUPP : verdict.error;
	if (backend_lost_) {
		call.error = EIO;
	} else if (call.error && call.type == tremove && !placed) {
		/* It ends its fid even if it fails. */
		call.type = tclunk;
		forward(call, length);
	}
	if (call.error)
		call.ended = true;
	else if (call.type == tversion)
		start_version(call, length);
	else if (is_transfer(call.type))
		start_transfer(call, placed);
	else
		forward(call, verdict.length);
}

void Relay::forward(Call &call, u32 length)
{
	const Bytes message = must(buffer(call).slice(0, length));
	const u16 tag = call.type == tversion ? no_tag : number(call);

	poke(message, Header{ length, call.type, tag });
	call.written_at = stream_.queue(message);
	call.at_backend = true;
	call.ended = true;
}

void Relay::start_version(Call &call, u32 length)
{
	const Bytes message = buffer(call);
	Version version = peek<Version>(message);
	char *name = reinterpret_cast<char *>(message.data()) + sizeof(version);
	const u32 most = extended_ ? max_data + io_overhead : message.size();

	if (version.msize.get() < min_msize)
		throw Violation("msize is below 4096");
	proposed_msize_ = min(version.msize.get(), most);
	version.msize = proposed_msize_;
	if (std::string_view(name, version.length.get()) == dialect) {
		poke(message, version);
		return forward(call, length);
	}

	constexpr std::string_view refusal = "unknown";

	fabric_.note("only version=9p2000.L is served");
	call.ended = true;
	call.reply_length = sizeof(version) + refusal.size();
	version.header = { call.reply_length, reply_to(tversion), call.tag };
	version.length = refusal.size();
	poke(message, version);
	std::ranges::copy(refusal, name);
}

/* The client gets the msize that it asked for, whatever the back end can take. */
void Relay::finish_version(Call &call, u32 backend_msize)
{
	const Bytes message = must(buffer(call).slice(0, call.reply_length));
	Version version = peek<Version>(message);

	if (backend_msize < min_msize)
		throw Violation("msize is below 4096");
	backend_room_ = min(backend_msize - io_overhead, Stage::piece_size);
	msize_ = proposed_msize_;
	version.msize = msize_;
	poke(message, version);
}

/* diod answers only the last of several flushes, so it is sent only one. */
void Relay::start_flush(Call &call)
{
	Call *target = active_call(peek<Flush>(buffer(call)).old_tag.get());

	call.ended = true;
	call.reply_length = sizeof(Header);
	poke(buffer(call),
	     Header{ sizeof(Header), reply_to(tflush), call.tag });
	if (!target || target == &call)
		return;
	call.awaits = target;
	if (std::exchange(target->flushed, true))
		return;
	target->ended = true;
	/* A refused Tremove has yet to end its fid. */
	if (target->at_backend && !target->error) {
		const u16 old_tag = number(*target);

		target->flush = { { sizeof(Flush), tflush,
				    static_cast<u16>(old_tag | flush_bit) },
				  old_tag };
		target->flush_written_at =
			stream_.queue({ reinterpret_cast<u8 *>(&target->flush),
					sizeof(Flush) });
		target->flush_at_backend = true;
		if (target->places())
			answer_early(*target, call);
	}
	advance(*target);
}

/*
 * A client cannot have its pages back until its read is answered, and the back
 * end may be stuck. So the two calls trade replies: the read fails now, and the
 * Rflush waits for the back end.
 */
void Relay::answer_early(Call &read, Call &flush)
{
	std::swap(read.tag, flush.tag);
	read.answered_early = true;
	flush.awaits = nullptr;
	flush.error = EINTR;
}

void Relay::on_input(size_t length)
{
	stream_.received(length, *this);
}

Relay::Call &Relay::answered_call(const Header &header)
{
	const u16 tag = header.tag.get();

	for (Call &call : calls_) {
		const u16 own = call.type == tversion ? no_tag : number(call);

		if (call.at_backend && tag == own &&
		    stream_.has_written(call.written_at) &&
		    (header.type == rlerror ||
		     header.type == reply_to(call.type)))
			return call;
		if (call.flush_at_backend && tag == (own | flush_bit) &&
		    stream_.has_written(call.flush_written_at) &&
		    header.type == reply_to(tflush))
			return call;
	}
	throw Violation("a reply matches no request");
}

Bytes Relay::room_for(const Stream::Head &head, u32 length)
{
	Call &call = answered_call(head.header);
	const u8 type = head.header.type;
	Bytes room = buffer(call);

	if (type == reply_to(tflush) || type == rlerror) {
		if (length || (type == rlerror && !head.word.get()))
			throw Violation("a reply is malformed");
		return {};
	}
	if (is_transfer(call.type))
		return room_for_piece(call, head, length);
	if (head.header.size.get() > room.size())
		throw Violation("a reply is too long for the client");
	poke(must(room.take_front(sizeof(head))), head);
	return must(room.take_front(length));
}

void Relay::on_reply(const Stream::Head &head)
{
	Call &call = answered_call(head.header);
	const u8 type = head.header.type;

	call.at_backend = false;
	if (type == reply_to(tflush)) {
		call.flush_at_backend = false;
	} else if (type == rlerror) {
		call.error = call.error ? call.error : head.word.get();
		call.ended = true;
	} else if (is_transfer(call.type)) {
		on_piece(call, head);
	} else {
		call.reply_length = head.header.size.get();
		poke(buffer(call), Header{ call.reply_length, type, call.tag });
		if (call.type == tversion)
			finish_version(call, head.word.get());
	}
	advance(call);
}

void Relay::lose_backend()
{
	backend_lost_ = true;
	stream_.drop_output();
	for (Call &call : calls_) {
		if (call.state != Call::active || call.type == tflush)
			continue;
		call.at_backend = call.flush_at_backend = false;
		call.ended = true;
		call.error = EIO;
		advance(call);
	}
}

void Relay::on_moved(u16 index)
{
	calls_[index].progress.moving--;
	advance(calls_[index]);
}

/* A reply may follow its RDMA Writes at once, but must wait for Reads. */
void Relay::advance(Call &call)
{
	if (call.state != Call::active)
		return;
	if (!call.ended)
		continue_transfer(call);
	if (call.ended && !call.at_backend && !call.flush_at_backend &&
	    !call.awaits && !(call.type == twrite && call.progress.moving))
		finish(call);
}

/* Returns its length, or 0 for a request that was flushed and did nothing. */
u32 Relay::write_reply(Call &call)
{
	const Progress &progress = call.progress;
	WordMessage reply = { { sizeof(reply), rlerror, call.tag },
			      call.error };

	if (call.answered_early) {
		poke(buffer(call),
		     Header{ sizeof(Header), reply_to(tflush), call.tag });
		return sizeof(Header);
	}
	/* Data that has moved is reported; the error will come again. */
	if (is_transfer(call.type) &&
	    (progress.done || (!call.error && !call.flushed))) {
		reply.header.type = reply_to(call.type);
		reply.word = progress.done;
		if (call.type != twrite && progress.remote)
			reply.header.type |= placed_bit;
		else if (call.type != twrite)
			reply.header.size = sizeof(reply) + progress.done;
	} else if (!call.error) {
		return call.reply_length;
	}
	poke(buffer(call), reply);
	return reply.header.size.get();
}

void Relay::finish(Call &call)
{
	if (call.places())
		finish_placing(call);
	call.reply_length = write_reply(call);
	call.state = Call::replying;
	if (call.reply_length) {
		replies_.push_back(&call);
	} else {
		recycle(call);
		call.state = Call::posted;
		fabric_.receive(number(call));
	}
	for (Call &flush : calls_) {
		if (flush.awaits == &call) {
			flush.awaits = nullptr;
			advance(flush);
		}
	}
	send_replies();
}

/* A reply lets the client send again, so a Receive goes ahead of it. */
void Relay::send_replies()
{
	while (!replies_.empty() && !spares_.empty()) {
		const Call &call = *replies_.front();
		const std::optional<Remote> &remote = call.progress.remote;

		spares_.back()->state = Call::posted;
		fabric_.receive(number(*spares_.back()));
		spares_.pop_back();
		replies_.pop_front();
		fabric_.send(number(call), call.reply_length,
			     remote && !call.answered_early ?
				     std::optional(remote->key) :
				     std::nullopt);
	}
}

void Relay::recycle(Call &call)
{
	small_stages_.give_back(call.progress.stage);
	large_stages_.give_back(call.progress.stage);
	call = {};
}

void Relay::on_sent(u16 index)
{
	recycle(calls_[index]);
	spares_.push_back(&calls_[index]);
	send_replies();
	for (Call &call : calls_) {
		if (call.progress.lacks_stage())
			advance(call);
	}
}

} // namespace p9rdmad
