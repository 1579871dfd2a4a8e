// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * One call, from start to end, in its caller's task. The 9P core's own wait
 * cannot be ended once the task is dying, so all the waiting is done here.
 * Bytes are copied without the lock.
 */
#include "request.hpp"

#include "caller.hpp"

namespace p9rdma
{
namespace
{

/* A failed link was counted, under its own cause, when it failed. */
Error counted(const Session &session, Error error)
{
	if (error != Error::none && error != Error::link_failed)
		p9rdma_count_error(session.mount, error);
	return error;
}

/* Each fault takes a few. A request that kills its server must not do so for ever. */
constexpr u32 most_sendings = 64;
constexpr u32 grace_pause_ms = 100;

/* For a caller that is leaving, however its request went. Needs the lock. */
void finish(Session &session, Progress &progress)
{
	session.recovery.state.put_slot(progress.slot);
	if (session.phase == MountPhase::ended)
		return;
	if (progress.request.type == tremove)
		session.recovery.forget(progress.request.fid);
	session.fids.finish(progress.request, progress.outcome);
	admit_waiting(session);
}

Error prepare_attach(const RecoveryState &recovery, Progress &progress)
{
	progress.missing_fid = recovery.fid_to_precede_attach();
	if (progress.missing_fid == no_fid)
		return Error::none;
	progress.next = Progress::restore;
	return Error::link_failed;
}

/* One sending of a request, on one connection. */
class Call : Immovable {
public:
	Call(Session &session, p9rdma_call &call, Progress &progress)
		: session_(session), call_(call), progress_(progress),
		  request_(progress.request)
	{
	}

	~Call();
	Error run();

private:
	Error take_buffers();
	void wait_for_buffers(Caller &caller, Waiter &waiter);
	bool may_leave_outage();
	Error place();
	Error map();
	Error write_message();
	Error write_transfer(ConstBytes &in, Bytes &out);
	Error copy_data(Bytes data);
	Error exchange();
	Error take_reply();
	Error take_detour(const Reply &reply);
	bool is_over() const;
	void give_up(Caller &caller);
	void count_placed(const Reply &reply) const;
	Error read_reply();

	bool server_reads() const
	{
		return request_.type == twrite;
	}

	/* The most data that a Send in either direction has room for. */
	u32 inline_room() const
	{
		return connection_->params().buffer_size - sizeof(Transfer) -
		       sequence_length();
	}

	u32 sequence_length() const
	{
		return progress_.slot.number ? sizeof(Sequence) : 0;
	}

	ConstBytes message() const
	{
		return { call_.request, call_.request_length };
	}

	Session &session_;
	p9rdma_call &call_;
	Progress &progress_;
	Request request_;
	/* Both, or neither. */
	Connection *connection_ = nullptr;
	RequestBuffers *buffers_ = nullptr;
	Sent sent_;
	Box<FidTable::Entry> xattr_fid_; /* for a Txattrcreate */
};

Error Call::run()
{
	if (request_.type == txattrcreate) {
		xattr_fid_ = TRY(make_box<FidTable::Entry>());
		xattr_fid_->fid = request_.fid;
	}
	CHECK(take_buffers());
	/* If memory is short, less data goes in the message, as 9P allows. */
	if (request_.has_data && request_.count > inline_room()) {
		request_.placed = connection_->params().extended &&
				  counted(session_, place()) == Error::none;
		request_.count = request_.placed ?
					 buffers_->placement.length() :
					 inline_room();
	}
	CHECK(write_message());
	CHECK(exchange());
	return buffers_->exchange.reply.type == rmissing ? Error::none :
							   read_reply();
}

Call::~Call()
{
	const Lock lock(session_);

	if (buffers_) {
		buffers_->exchange.caller = nullptr;
		fail_on(session_, connection_->advance(*buffers_));
		if (!--connection_->callers &&
		    connection_ != session_.connection.get())
			destroy(connection_);
	}
	if (xattr_fid_ && progress_.outcome == Outcome::replied)
		session_.fids.add_xattr(move(xattr_fid_));
	if (progress_.next == Progress::done) [[likely]]
		finish(session_, progress_);
	else
		admit_waiting(session_);
}

/*
 * Whether a request that must be finished may be given up after all, by a killed
 * task. Nothing that is sent after the outage can overtake it.
 */
bool Call::may_leave_outage()
{
	if (session_.phase != MountPhase::reconnecting ||
	    p9rdma_current_state() != P9RDMA_TASK_KILLED)
		return false;
	if (request_.type == tlock)
		return session_.recovery.defer_unlock(message()) == Error::none;
	return request_.type == twrite && request_.has_data &&
	       p9rdma_data_is_callers(&call_);
}

// NOLINTBEGIN(clang-analyzer-core.StackAddressEscape): the waiter is removed
[[gnu::noinline]] void Call::wait_for_buffers(Caller &caller, Waiter &waiter)
{
	p9rdma_count(session_.mount, p9rdma_stat_stalls, 1);
	waiter.since_us = rdmaxx_now_us();
	/* Those behind may be waiting for the sequence slot that this one has, or serves. */
	if (progress_.slot.number || progress_.is_own)
		session_.waiters.push_front(&waiter);
	else
		session_.waiters.push_back(&waiter);
	admit_waiting(session_);
	caller.wait_for_server(request_, [&] {
		return waiter.buffers || session_.phase == MountPhase::ended ||
		       (request_.on_kill == OnKill::finish &&
			may_leave_outage());
	});
	session_.waiters.remove(&waiter);
}

Error Call::take_buffers()
{
	Waiter waiter = { .call = &call_ };
	const u8 type = request_.type;
	Caller caller(session_, call_);

	if (session_.phase == MountPhase::ended)
		return Error::link_failed;
	if (type == tclunk) {
		session_.recovery.forget(request_.fid);
		progress_.sets_xattr |=
			session_.fids.remove_xattr(request_.fid);
		if (progress_.sets_xattr)
			request_.on_kill = OnKill::finish;
	}
	if (session_.fids.defers(request_))
		return Error::interrupted;
	if (session_.recovery.state.can_resume() && !progress_.slot.number &&
	    !progress_.is_own && !request_.is_idempotent())
		waiter.slot = &progress_.slot;
	start_ticking(session_);
	if (progress_.is_reclaim) {
		if (!admit(session_, waiter))
			return Error::link_failed;
	} else if ((request_.on_kill == OnKill::finish ||
		    session_.kill_timeout.timeout_ms(type)) &&
		   (session_.phase != MountPhase::open ||
		    !session_.waiters.empty() || !admit(session_, waiter))) {
		wait_for_buffers(caller, waiter);
	}
	buffers_ = waiter.buffers;
	connection_ = waiter.connection;
	if (buffers_) {
		buffers_->exchange.caller = &call_;
		p9rdma_time(session_.mount, RDMAXX_QUEUE,
			    waiter.since_us ?
				    rdmaxx_now_us() - waiter.since_us :
				    0);
		if (type == tattach) [[unlikely]]
			return prepare_attach(session_.recovery, progress_);
		if (!session_.recovery.lost_locks.empty()) [[unlikely]]
			return refuse_if_lost(session_.recovery, progress_);
		return Error::none;
	}
	session_.kill_timeout.note_expiry(type);
	return session_.phase == MountPhase::ended ? Error::link_failed :
						     Error::interrupted;
}
// NOLINTEND(clang-analyzer-core.StackAddressEscape)

[[gnu::noinline]] Error Call::place()
{
	Placement &placement = buffers_->placement;

	{
		const Lock lock(session_);

		if (!connection_->is_up())
			return Error::link_failed;
		CHECK(connection_->prepare_placement(*buffers_));
	}
	CHECK(placement.gather(call_, request_.count, server_reads()));

	const Error error = map();

	if (error != Error::registration || !placement.is_zero_copy())
		return error;
	/* The device may yet take whole pages. */
	CHECK(placement.bounce(call_, server_reads()));
	return map();
}

Error Call::map()
{
	const Lock lock(session_);

	return connection_->is_up() ? buffers_->placement.map(server_reads()) :
				      Error::link_failed;
}

/* All but the header, which is written with the tag. */
Error Call::write_message()
{
	ConstBytes in(call_.request, call_.request_length);
	Bytes out = buffers_->outgoing;

	if (is_transfer(request_.type))
		CHECK(write_transfer(in, out));
	if (in.size() + sequence_length() > out.size())
		return Error::call_too_large;
	__builtin_memcpy(out.data(), in.data(), in.size());
	buffers_->exchange.length =
		buffers_->outgoing.size() - out.size() + in.size();
	if (request_.opens())
		return adjust_open_flags(TRY(out.slice(0, in.size())),
					 session_.options,
					 connection_->params());
	return Error::none;
}

/* Leaves in @in what is still to be sent of a small write's own data. */
Error Call::write_transfer(ConstBytes &in, Bytes &out)
{
	Transfer transfer = TRY(decode<Transfer>(in));
	const rdmaxx_remote &remote = buffers_->placement.region.remote();

	transfer.offset = transfer.offset.get() + call_.data_length;
	transfer.count = request_.count;
	if (request_.placed)
		return encode(out, PlacedTransfer{ transfer, remote.key,
						   remote.address });
	CHECK(encode(out, transfer));
	if (!request_.has_data)
		return in.take_front(call_.data_length).error();
	if (!server_reads())
		return Error::none;

	return copy_data(TRY(out.take_front(request_.count)));
}

Error Call::copy_data(Bytes data)
{
	p9rdma_data_rewind(&call_);
	return p9rdma_data_copy(&call_, data.data(), data.size()) ?
		       Error::none :
		       Error::bad_buffer;
}

/* A failed connection may use the pages until it has been stopped. */
bool Call::is_over() const
{
	return !buffers_->placement.region.is_mapped() &&
	       (buffers_->is_settled() || !connection_->is_up());
}

Error Call::exchange()
{
	Exchange &exchange = buffers_->exchange;
	Caller caller(session_, call_);
	bool has_waited = true;

	request_.resumes = connection_->params().resumes;
	exchange.request = request_;
	if (connection_->is_up()) [[likely]] {
		if (progress_.slot.number) {
			Bytes room = TRY(buffers_->outgoing.slice(
				exchange.length, sizeof(Sequence)));

			CHECK(encode(room, session_.recovery.state.sequence_for(
						   progress_.slot)));
			exchange.sequence_length = sizeof(Sequence);
			exchange.length += sizeof(Sequence);
			sent_ = session_.recovery.now(progress_.slot);
			progress_.request.earlier_count =
				max(request_.earlier_count, request_.count);
		}
		progress_.outcome = Outcome::unknown;
		fail_on(session_, connection_->send_request(*buffers_));
	}
	if (!caller.wait_for_server(request_, [&] { return is_over(); })) {
		has_waited = false;
		give_up(caller);
	}
	if (is_over() && exchange.reply.type) [[likely]]
		return take_reply();
	if (session_.phase == MountPhase::ended || progress_.is_reclaim)
		return Error::link_failed;
	if (has_waited)
		progress_.next = Progress::resend;
	else
		p9rdma_count(session_.mount, p9rdma_stat_requests_abandoned, 1);
	return has_waited ? Error::link_failed : Error::interrupted;
}

Error Call::take_reply()
{
	const Reply &reply = buffers_->exchange.reply;
	RecoveryState &recovery = session_.recovery;

	if (request_.resumes &&
	    (reply.type == rmissing || reply.type == rlater)) [[unlikely]]
		return take_detour(reply);
	progress_.outcome = Outcome::replied;
	if (!request_.resumes || progress_.is_own || reply.type == rlerror ||
	    (!progress_.slot.number && request_.type != tversion))
		return Error::none;
	/* It was granted by a server that has gone, too late to be reclaimed. */
	if (request_.type == tlock &&
	    sent_.instance != recovery.state.instance()) {
		progress_.next = Progress::resend;
		return Error::link_failed;
	}
	return recovery.note(request_, message(), reply, sent_);
}

/* The server has not done it. */
[[RDMAXX_COLD, gnu::noinline]] Error Call::take_detour(const Reply &reply)
{
	progress_.outcome = Outcome::unsent;
	if (reply.type == rlater) {
		/* Or a crowd of lockers would keep the rest from all sequence slots. */
		session_.recovery.state.put_slot(progress_.slot);
		progress_.next = Progress::pause;
		return Error::link_failed;
	}
	if (request_.type != tclunk) {
		progress_.next = Progress::restore;
		progress_.missing_fid = reply.count;
		return Error::link_failed;
	}
	progress_.outcome = Outcome::replied;
	if (progress_.sets_xattr)
		return Error::stale;

	ConstBytes request = message();
	Bytes out(call_.reply, call_.reply_capacity);

	call_.reply_length = sizeof(Header);
	return encode(out, Header{ sizeof(Header), reply_to(tclunk),
				   TRY(decode<Header>(request)).tag });
}

/*
 * Flushes the request, and waits until it can do no harm. Pages are never taken
 * from behind a key: a late RDMA Write would then end the connection.
 */
[[RDMAXX_COLD, gnu::noinline]] void Call::give_up(Caller &caller)
{
	Placement &placement = buffers_->placement;

	connection_->request_flush(*buffers_);
	admit_waiting(session_);
	if (request_.on_kill == OnKill::flush) {
		caller.wait([&] {
			return !connection_->is_up() ||
			       (is_over() && !buffers_->exchange.flushing());
		});
	}
	while (placement.region.is_mapped() && !placement.keep_pages())
		caller.wait_for(KillTimeout::grace_ms,
				[&] { return is_over(); });
	session_.kill_timeout.note_expiry(request_.type);
}

/* A server may answer a short read in the reply itself. */
[[gnu::noinline]] void Call::count_placed(const Reply &reply) const
{
	p9rdma_mount *mount = session_.mount;

	p9rdma_count(mount, p9rdma_stat_requests_placed, 1);
	if (!reply.data.empty())
		return;
	p9rdma_count(mount,
		     server_reads() ? p9rdma_stat_rdma_read_bytes :
				      p9rdma_stat_rdma_write_bytes,
		     reply.count);
	if (buffers_->placement.is_zero_copy())
		p9rdma_count(mount, p9rdma_stat_zero_copy_bytes, reply.count);
}

/* The core expects its own tag, and a size that counts the data. */
Error Call::read_reply()
{
	const Reply &reply = buffers_->exchange.reply;
	ConstBytes request(call_.request, call_.request_length);
	const Le16 tag = TRY(decode<Header>(request)).tag;
	Bytes out = TRY(Bytes(call_.reply, call_.reply_capacity)
				.slice(0, reply.head.size()));
	const u32 apart = reply.placed ? reply.count : reply.data.size();

	__builtin_memcpy(out.data(), reply.head.data(), out.size());
	call_.reply_length = out.size() + apart;
	CHECK(encode(out, Header{ call_.reply_length, reply.type, tag }));
	if (request_.placed)
		count_placed(reply);
	if (reply.placed)
		CHECK(buffers_->placement.deliver(call_, reply.count));
	else if (!reply.data.empty())
		CHECK(copy_data(
			{ const_cast<u8 *>(reply.data.data()), apart }));
	call_.data_length += reply.count;
	if (reply.type == reply_to(twrite))
		return encode(out, Le32(call_.data_length));
	return Error::none;
}

Error restore(Session &session, p9rdma_call &call, const Progress &progress)
{
	if (progress.request.type == trestore)
		return Error::stale;

	const Error error =
		restore_fid(session, call, progress.missing_fid, progress);

	return error == Error::stale && progress.request.type == tread ?
		       restore_xattr(session, call, progress.missing_fid) :
		       error;
}

/* Does what must come before the next sending. */
[[RDMAXX_COLD, gnu::noinline]] Error
prepare(Session &session, p9rdma_call &call, Progress &progress, u32 &sendings)
{
	Error error = Error::none;

	switch (take(progress.next)) {
	case Progress::check_names:
		error = check_names(session, call);
		break;
	case Progress::pause:
		rdmaxx_pause(grace_pause_ms);
		if (p9rdma_current_state() == P9RDMA_TASK_KILLED)
			error = Error::interrupted;
		sendings = 0;
		break;
	case Progress::restore:
		error = restore(session, call, progress);
		break;
	default:
		break;
	}
	if (error == Error::none && ++sendings >= most_sendings)
		error = Error::never_answered;
	if (error != Error::none) {
		const Lock lock(session);

		finish(session, progress);
	}
	return error;
}

Error run(Session &session, p9rdma_call &call)
{
	Request request =
		TRY(describe_request({ call.request, call.request_length }));
	const u32 wanted = request.count;

	request.reply_capacity = call.reply_capacity;
	request.has_data = call.has_data;
	request.dotl = call.dotl;
	if (request.type == tlock || request.type == tgetlock) [[unlikely]]
		return send_as_owner(session, call, request);
	for (;;) {
		const u32 before = call.data_length;
		Progress progress;

		progress.request = request;
		progress.request.count = wanted - before;
		CHECK(send_until_answered(session, call, progress));
		if (request.opens())
			return check_opened_name(session, call, request.fid);
		if (request.type != twrite || !call.whole_write ||
		    call.data_length == before || call.data_length == wanted)
			return Error::none;
	}
}

} // namespace

[[gnu::flatten, gnu::noinline]] Error
send_until_answered(Session &session, p9rdma_call &call, Progress &progress)
{
	for (u32 sendings = 0;;) {
		const Error error = Call(session, call, progress).run();

		if (progress.next == Progress::done) [[likely]]
			return error;
		CHECK(prepare(session, call, progress, sendings));
	}
}

} // namespace p9rdma

[[gnu::flatten]] int p9rdma_request(p9_trans_rdma *session, p9rdma_call *call)
{
	using namespace p9rdma;

	return to_errno(counted(*session, run(*session, *call)));
}
