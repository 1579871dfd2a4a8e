// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * One call, from start to end, in its caller's task. The 9P core's own wait
 * cannot be ended once the task is dying, so all the waiting is done here.
 * Bytes are copied without the lock.
 */
#include "caller.hpp"

namespace p9rdma
{
namespace
{

/* A failed link was counted, under its own cause, when it failed. */
Error counted(const Transport &trans, Error error)
{
	if (error != Error::none && error != Error::link_failed)
		p9rdma_count_error(trans.mount, error);
	return error;
}

class Call : Immovable {
public:
	Call(Transport &trans, p9rdma_call &call, const Request &request)
		: trans_(trans), connection_(trans.connection), call_(call),
		  request_(request)
	{
	}

	~Call();
	Error run();

private:
	Error take_slot();
	Error place();
	Error map();
	Error write_message();
	Error write_transfer(ConstBytes &in, Bytes &out);
	Error copy_data(Bytes data);
	Error exchange();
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
		return connection_.params().buffer_size - sizeof(Transfer);
	}

	Transport &trans_;
	Connection &connection_;
	p9rdma_call &call_;
	Request request_;
	Slot *slot_ = nullptr;
	Box<FidTable::Entry> xattr_fid_; /* for a Txattrcreate */
	Outcome outcome_ = Outcome::unsent;
};

Error Call::run()
{
	if (request_.type == txattrcreate) {
		xattr_fid_ = TRY(make_box<FidTable::Entry>());
		xattr_fid_->fid = request_.fid;
	}
	CHECK(take_slot());
	/* If memory is short, less data goes in the message, as 9P allows. */
	if (request_.has_data && request_.count > inline_room()) {
		request_.placed = connection_.params().extended &&
				  counted(trans_, place()) == Error::none;
		request_.count = request_.placed ? slot_->placement.length() :
						   inline_room();
	}
	CHECK(write_message());
	CHECK(exchange());
	return read_reply();
}

Call::~Call()
{
	const Lock lock(trans_);

	if (slot_) {
		slot_->exchange.caller = nullptr;
		fail_on(trans_, connection_.advance(*slot_));
	}
	if (!connection_.is_up())
		return;
	if (xattr_fid_ && outcome_ == Outcome::replied)
		trans_.fids.add_xattr(move(xattr_fid_));
	trans_.fids.finish(request_, outcome_);
	admit_waiting(trans_);
}

// NOLINTBEGIN(clang-analyzer-core.StackAddressEscape): the waiter is removed
Error Call::take_slot()
{
	Waiter waiter = { .call = &call_ };
	const u8 type = request_.type;
	Caller caller(trans_, call_);

	if (!connection_.is_up())
		return Error::link_failed;
	if (type == tclunk && trans_.fids.remove_xattr(request_.fid))
		request_.on_kill = OnKill::finish;
	if (trans_.fids.defers(request_))
		return Error::interrupted;
	start_ticking(trans_);
	if (request_.on_kill == OnKill::finish ||
	    trans_.kill_timeout.timeout_ms(type)) {
		if (trans_.waiters.empty())
			waiter.slot = admit(trans_);
		if (!waiter.slot) {
			p9rdma_count(trans_.mount, p9rdma_stat_stalls, 1);
			trans_.waiters.push_back(&waiter);
			caller.wait_for_server(request_, [&] {
				return waiter.slot || !connection_.is_up();
			});
			trans_.waiters.remove(&waiter);
		}
	}
	slot_ = waiter.slot;
	if (slot_) {
		slot_->exchange.caller = &call_;
		return Error::none;
	}
	trans_.kill_timeout.note_expiry(type);
	return connection_.is_up() ? Error::interrupted : Error::link_failed;
}
// NOLINTEND(clang-analyzer-core.StackAddressEscape)

[[gnu::noinline]] Error Call::place()
{
	Placement &placement = slot_->placement;

	{
		const Lock lock(trans_);

		if (!connection_.is_up())
			return Error::link_failed;
		CHECK(connection_.prepare_placement(*slot_));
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
	const Lock lock(trans_);

	return connection_.is_up() ? slot_->placement.map(server_reads()) :
				     Error::link_failed;
}

/* All but the header, which is written with the tag. */
Error Call::write_message()
{
	ConstBytes in(call_.request, call_.request_length);
	Bytes out = slot_->outgoing;

	if (is_transfer(request_.type))
		CHECK(write_transfer(in, out));
	if (in.size() > out.size())
		return Error::call_too_large;
	__builtin_memcpy(out.data(), in.data(), in.size());
	slot_->exchange.length =
		slot_->outgoing.size() - out.size() + in.size();
	return Error::none;
}

/* Leaves in @in what is still to be sent of a small write's own data. */
Error Call::write_transfer(ConstBytes &in, Bytes &out)
{
	Transfer transfer = TRY(decode<Transfer>(in));
	const rdmaxx_remote &remote = slot_->placement.remote();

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
	return !slot_->placement.mapped() &&
	       (slot_->exchange.settled() || !connection_.is_up());
}

Error Call::exchange()
{
	Exchange &exchange = slot_->exchange;
	Caller caller(trans_, call_);

	exchange.request = request_;
	fail_on(trans_, connection_.send_request(*slot_));
	outcome_ = Outcome::unknown;
	if (!caller.wait_for_server(request_, [&] { return is_over(); }))
		give_up(caller);
	if (is_over() && exchange.reply.type) {
		outcome_ = Outcome::replied;
		return Error::none;
	}
	if (!connection_.is_up())
		return Error::link_failed;
	p9rdma_count(trans_.mount, p9rdma_stat_requests_abandoned, 1);
	return Error::interrupted;
}

/*
 * Flushes the request, and waits until it can do no harm. Pages are never taken
 * from behind a key: a late RDMA Write would then end the connection.
 */
[[gnu::cold, gnu::noinline]] void Call::give_up(Caller &caller)
{
	Placement &placement = slot_->placement;

	connection_.request_flush(*slot_);
	admit_waiting(trans_);
	if (request_.on_kill == OnKill::flush) {
		caller.wait([&] {
			return !connection_.is_up() ||
			       (is_over() && !slot_->exchange.flushing());
		});
	}
	while (placement.mapped() && !placement.keep_pages())
		caller.wait_for(KillTimeout::grace_ms,
				[&] { return is_over(); });
	trans_.kill_timeout.note_expiry(request_.type);
}

/* A server may answer a short read in the reply itself. */
[[gnu::noinline]] void Call::count_placed(const Reply &reply) const
{
	p9rdma_mount *mount = trans_.mount;

	p9rdma_count(mount, p9rdma_stat_requests_placed, 1);
	if (!reply.data.empty())
		return;
	p9rdma_count(mount,
		     server_reads() ? p9rdma_stat_rdma_read_bytes :
				      p9rdma_stat_rdma_write_bytes,
		     reply.count);
	if (slot_->placement.is_zero_copy())
		p9rdma_count(mount, p9rdma_stat_zero_copy_bytes, reply.count);
}

/* The core expects its own tag, and a size that counts the data. */
Error Call::read_reply()
{
	const Reply &reply = slot_->exchange.reply;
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
		CHECK(slot_->placement.deliver(call_, reply.count));
	else if (!reply.data.empty())
		CHECK(copy_data(
			{ const_cast<u8 *>(reply.data.data()), apart }));
	call_.data_length += reply.count;
	if (reply.type == reply_to(twrite))
		return encode(out, Le32(call_.data_length));
	return Error::none;
}

Error run(Transport &trans, p9rdma_call &call)
{
	Request request =
		TRY(describe_request({ call.request, call.request_length }));
	const u32 wanted = request.count;

	request.reply_capacity = call.reply_capacity;
	request.has_data = call.has_data;
	request.dotl = call.dotl;
	for (;;) {
		const u32 before = call.data_length;

		request.count = wanted - before;
		CHECK(Call(trans, call, request).run());
		if (request.type != twrite || !call.whole_write ||
		    call.data_length == before || call.data_length == wanted)
			return Error::none;
	}
}

} // namespace
} // namespace p9rdma

[[gnu::flatten]] int p9rdma_request(p9_trans_rdma *trans, p9rdma_call *call)
{
	using namespace p9rdma;

	return to_errno(counted(*trans, run(*trans, *call)));
}
