// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * The data of reads and writes. It lies in the call's own buffer, or for a placed
 * request in a bounce buffer, so that the system call makes the only copy.
 */
#include <cerrno>
#include <utility>

#include "dispatcher.hpp"

namespace p9rdmad
{

void Dispatcher::start_transfer(Call &call)
{
	Request &request = call.request;

	if (!request.remote) {
		const Bytes room = call.reply.rest();
		const u32 fields = request.reply_size - sizeof(Header);
		const u32 most = room.size() - fields;

		call.data = is_write(request.type) ?
				    request.data :
				    must(room.slice(fields,
						    min(request.count, most)));
		return make_ready(call);
	}
	if (!extended_)
		return fail(call, EOPNOTSUPP);
	/* Clients offer all of msize for any directory, and most are small. */
	if (request.type == treaddir)
		request.count = min(request.count, BounceBuffers::small_size);
	call.state = Call::lacks_buffer;
	lacking_.push_back(&call);
	assign_bounce_buffers();
}

/*
 * If none is spare and no other can be made, then one is in use, and the calls
 * wait for it. To fail a write would lose the client's cached data.
 */
void Dispatcher::assign_bounce_buffers()
{
	while (!lacking_.empty()) {
		Call &call = *lacking_.front();
		const Request &request = call.request;

		call.bounce = bounce_buffers_.take(request.count);

		const Bytes room = call.bounce.bytes;

		if (room.empty())
			return;
		lacking_.pop_front();
		call.data = must(
			room.slice(0, min<u64>(request.count, room.size())));
		if (!is_write(request.type) || call.data.empty()) {
			make_ready(call);
			continue;
		}
		call.state = Call::fetching;
		fetches_++;
		stats_.enter(number(call), RDMAXX_WIRE);
		stats_.counts.rdma_read_bytes += call.data.size();
		fabric_.move(number(call), false,
			     { call.data, call.bounce.key }, *request.remote);
	}
}

void Dispatcher::release_bounce_buffer(Call &call)
{
	if (call.bounce.bytes.empty())
		return;
	bounce_buffers_.give_back(std::exchange(call.bounce, {}));
	assign_bounce_buffers();
}

void Dispatcher::on_moved(u16 index)
{
	Call &call = calls_[index];

	if (call.state != Call::fetching)
		return;
	fetches_--;
	stats_.enter(index, RDMAXX_QUEUE);
	if (call.flushed)
		withdraw(call);
	else if (stopped_)
		fail(call, EIO);
	else
		make_ready(call);
}

/* A reply may follow its RDMA Write at once. */
void Dispatcher::finish_transfer(Call &call)
{
	const Request &request = call.request;
	u8 type = reply_to(request.type);

	if (!call.reply.length())
		call.reply.put(call.count);
	if (!is_write(request.type) && !request.remote) {
		call.reply.skip(call.count);
	} else if (!is_write(request.type)) {
		type |= placed_bit;
		stats_.counts.rdma_write_bytes += call.count;
		if (call.count)
			fabric_.move(number(call), true,
				     { must(call.data.slice(0, call.count)),
				       call.bounce.key },
				     *request.remote);
	}
	send(call, type, call.reply.length());
}

} // namespace p9rdmad
