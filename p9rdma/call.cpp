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
		count_error(trans, error);
	return error;
}

class Call : Pinned {
public:
	Call(Transport &trans, p9rdma_call &call, const Request &request)
		: trans_(trans), call_(call), request_(request)
	{
	}

	~Call();
	Error run();

private:
	Error enter();
	Error place();
	Error write_message();
	Error write_transfer(ConstBytes &in, Bytes &out);
	Error copy_data(Bytes data);
	Error exchange();
	void withdraw_pages(Caller &caller);
	void count_placed(const Reply &reply) const;
	Error read_reply();

	bool server_reads() const
	{
		return request_.type == twrite;
	}

	/* The most data that a Send in either direction has room for. */
	u32 inline_room() const
	{
		return trans_.terms.buffer_size - sizeof(Transfer);
	}

	Transport &trans_;
	p9rdma_call &call_;
	Request request_;
	Slot *slot_ = nullptr;
	Outcome outcome_ = Outcome::unsent;
};

Error Call::run()
{
	CHECK(enter());
	/* If memory is short, less data goes in the message, as 9P allows. */
	if (request_.has_data && request_.count > inline_room()) {
		request_.placed = trans_.terms.extended &&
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
		advance(trans_, *slot_);
	}
	if (!is_up(trans_))
		return;
	guard_fids(trans_, request_, outcome_);
	open_gates(trans_);
}

Error Call::enter()
{
	Waiter waiter = { .call = &call_ };
	const u8 type = request_.type;
	Caller caller(trans_, call_);

	if (!is_up(trans_))
		return Error::link_failed;
	if (must_follow_orphan(trans_, request_))
		return Error::interrupted;
	start_ticking(trans_);
	trans_.dotl = call_.dotl;
	if (trans_.patience.allowance_ms(type)) {
		if (trans_.waiters.empty())
			waiter.slot = admit(trans_);
		if (!waiter.slot) {
			p9rdma_count(trans_.mount, p9rdma_stat_stalls, 1);
			trans_.waiters.push_back(&waiter);
			caller.wait_for_server(type, [&] {
				return waiter.slot || !is_up(trans_);
			});
			trans_.waiters.remove(&waiter);
		}
	}
	slot_ = waiter.slot;
	if (slot_) {
		slot_->exchange.caller = &call_;
		return Error::none;
	}
	trans_.patience.note_giving_up(type);
	return is_up(trans_) ? Error::interrupted : Error::link_failed;
}

Error Call::place()
{
	Placement &placement = slot_->placement;

	{
		const Lock lock(trans_);

		if (!is_up(trans_))
			return Error::link_failed;
		CHECK(placement.prepare(trans_.mount, trans_.qp.get(),
					trans_.terms.region_pages));
	}
	CHECK(placement.gather(call_, request_.count, server_reads()));

	const Lock lock(trans_);

	return is_up(trans_) ? placement.map(server_reads()) :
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

Error Call::exchange()
{
	Exchange &exchange = slot_->exchange;
	const Placement &placement = slot_->placement;
	Caller caller(trans_, call_);
	/* A failed connection may use the pages until it has been stopped. */
	const auto over = [&] {
		return !placement.mapped() &&
		       (exchange.settled() || !is_up(trans_));
	};

	exchange.request = request_;
	send_request(trans_, *slot_);
	outcome_ = Outcome::unknown;
	if (!caller.wait_for_server(request_.type, over)) {
		request_flush(trans_, *slot_);
		if (!request_.placed || !placement.borrows_pages() ||
		    !caller.wait_for(Patience::flush_ms, over)) {
			withdraw_pages(caller);
			exchange.reply = {};
		}
	}
	if (exchange.reply.type) {
		outcome_ = Outcome::replied;
		return Error::none;
	}
	if (!is_up(trans_))
		return Error::link_failed;
	trans_.patience.note_giving_up(request_.type);
	p9rdma_count(trans_.mount, p9rdma_stat_requests_abandoned, 1);
	return Error::interrupted;
}

/*
 * The server has the key, and may yet use it. If that were only invalidated,
 * its late Read or Write would end the connection. So the same key is given to
 * stand-ins, which for a write hold the data.
 */
void Call::withdraw_pages(Caller &caller)
{
	Placement &placement = slot_->placement;
	Exchange &exchange = slot_->exchange;

	if (!placement.mapped() || !placement.borrows_pages())
		return;
	if (is_up(trans_) && exchange.phase != Phase::answered)
		fail_on(trans_, placement.stand_in(call_, server_reads()));
	close_access(trans_, *slot_);
	caller.wait([&] { return !placement.mapped(); });
	if (!is_up(trans_) || exchange.phase == Phase::answered)
		return;
	fail_on(trans_, placement.map_again());
	if (!is_up(trans_))
		return;
	exchange.access = Access::open;
	fail_on(trans_, trans_.sender.submit(Work::open, *slot_));
}

/* A server may answer a short read in the reply itself. */
void Call::count_placed(const Reply &reply) const
{
	p9rdma_mount *mount = trans_.mount;

	p9rdma_count(mount, p9rdma_stat_requests_placed, 1);
	if (!reply.data.empty())
		return;
	p9rdma_count(mount,
		     server_reads() ? p9rdma_stat_rdma_read_bytes :
				      p9rdma_stat_rdma_write_bytes,
		     reply.count);
	if (slot_->placement.borrows_pages())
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

int p9rdma_request(p9_trans_rdma *trans, p9rdma_call *call)
{
	return to_errno(p9rdma::counted(*trans, p9rdma::run(*trans, *call)));
}
