// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Takes two connections, which share a small max_held_kb and perhaps a few
 * Receives, through any order of events: a client's, the device's, nfsd's, the
 * clock's, and failures. The input is two bytes of settings, and then two for
 * each event.
 *
 * Whatever the order, bytes arrive intact, the limit holds, nothing leaks, and a
 * connection that is left open answers every call with no help from a timer.
 */
#include <algorithm>
#include <utility>

#include "traffic.hpp"

namespace
{

constexpr u32 largest = 3 * RDMAXX_PAGE_SIZE;

/* A call that has had no reply. Its data is its XID, repeated. */
struct Pending {
	enum Kind { small, write, read, long_both, malformed };

	u32 xid;
	Kind kind;
	u32 size;

	Data data() const
	{
		return Data(size, xid);
	}

	/* As nfsd must see it. */
	Data call() const
	{
		if (kind == write || kind == long_both)
			return client::rpc_call(xid) + client::opaque(data());
		return client::rpc_call(xid);
	}
};

class Client {
public:
	explicit Client(const Options &options) : nfsd(options)
	{
	}

	void act(u8 event, u8 argument);
	/* Returns whether there was anything to do. */
	bool catch_up();
	void check_end() const;

	FakeNfsd nfsd;

private:
	bool may_send();
	void call(Pending::Kind kind, u32 size);
	void reply(size_t index);
	void drop();
	void take_replies();
	std::vector<Pending>::iterator find(u32 xid);

	std::vector<Pending> pending_;
	u32 last_xid_ = 0;
	bool may_close_ = false;
};

std::vector<Pending>::iterator Client::find(u32 xid)
{
	const auto found =
		std::find_if(pending_.begin(), pending_.end(),
			     [&](const Pending &p) { return p.xid == xid; });

	REQUIRE(found != pending_.end());
	return found;
}

/* It keeps to its credits, which count only what has been polled. */
bool Client::may_send()
{
	const FakeDevice &device = nfsd.device;

	return device.running && !device.errored &&
	       !nfsd.device.receives().empty() &&
	       nfsd.free_credits() > size_t(std::ranges::count(
					     device.rq->completions, &device,
					     &rdmaxx_rq::Completion::from));
}

void Client::call(Pending::Kind kind, u32 size)
{
	NfsPeer &device = nfsd.device;
	const Pending p = { ++last_xid_, kind, size };
	client::Message message = { .xid = p.xid };

	if (!may_send())
		return;
	if (kind == Pending::long_both) {
		message.procedure = client::rdma_nomsg;
		message.reads = { { 0, device.expose(p.call()) } };
		message.reply = device.expose(Data(size + 32));
	} else {
		message.body =
			client::rpc_call(p.xid + (kind == Pending::malformed));
	}
	if (kind == Pending::write) {
		message.body = counted(message.body, p.data());
		message.reads = {
			{ 44, device.expose(p.data(),
					    { size / 2, size - size / 2 }) }
		};
	}
	if (kind == Pending::read)
		message.writes = { device.expose(Data(size)) };
	pending_.push_back(p);
	device.deliver(encode(message));
}

void Client::reply(size_t index)
{
	const Request request = nfsd.requests[index];
	const Data bytes = request.bytes();
	const Pending p = *find(bytes.at(3));

	REQUIRE(bytes == p.call());
	nfsd.requests.erase(nfsd.requests.begin() + static_cast<long>(index));
	if (p.kind == Pending::small || p.kind == Pending::write) {
		nfsd.reply(request.call, Reply(rpc_reply(p.xid)));
		return;
	}
	nfsd.mark(request.call, 28, p.size);
	nfsd.reply(request.call, Reply(counted(rpc_reply(p.xid), p.data()),
				       client::padded(p.data())));
}

void Client::drop()
{
	const Request request = nfsd.requests.front();

	pending_.erase(find(request.bytes().at(3)));
	nfsd.requests.pop_front();
	svcrdma_drop(nfsd.engine, request.call);
}

void Client::take_replies()
{
	while (const auto message = nfsd.take_sent()) {
		if (!message->xid) /* a callback */
			continue;

		const auto p = find(message->xid);

		REQUIRE((message->procedure == client::rdma_error) ==
			(p->kind == Pending::malformed));
		if (p->kind == Pending::read)
			REQUIRE(nfsd.device.contents(message->writes.at(0)) ==
				p->data());
		if (p->kind == Pending::long_both)
			REQUIRE(message->body +
					nfsd.device.contents(*message->reply) ==
				rpc_reply(p->xid) + client::opaque(p->data()));
		pending_.erase(p);
	}
}

void Client::act(u8 event, u8 argument)
{
	switch (event) {
	case Pending::small... Pending::malformed:
		call(static_cast<Pending::Kind>(event),
		     1 + argument * argument / 8);
		break;
	case 5:
	case 6:
		nfsd.device.run(event == 5);
		break;
	case 7:
		nfsd.dispatch(argument % 5);
		break;
	case 8:
	case 9:
		if (!nfsd.requests.empty())
			reply(argument % nfsd.requests.size());
		break;
	case 10:
		nfsd.tick(argument * 200);
		break;
	case 11:
		svcrdma_shrink(nfsd.engine);
		break;
	case 12:
		if (nfsd.callbacks.insert(0).second)
			svcrdma_callback(nfsd.engine, 0,
					 Reply(client::rpc_call(0)).xdr());
		else if (may_send())
			nfsd.device.deliver(client::encode(
				{ .xid = 0, .body = rpc_reply(0) }));
		break;
	case 13:
		kernel.fail_call(1 + argument % 16);
		break;
	case 14:
		may_close_ = true;
		/* The fake flushes only Receives, so there must be one. */
		if (argument & 1 && !nfsd.device.receives().empty())
			nfsd.device.flush();
		else if (!nfsd.requests.empty())
			drop();
		break;
	default:
		if (nfsd.closed)
			svcrdma_shutdown(nfsd.engine);
	}
	may_close_ |= kernel.failed && !is_shortage(kernel.failed);
	take_replies();
}

bool Client::catch_up()
{
	nfsd.interrupt();

	const bool busy =
		nfsd.device.event || !nfsd.requests.empty() ||
		(!nfsd.device.posted.empty() && !nfsd.device.errored) ||
		(nfsd.closed && nfsd.device.running);

	if (nfsd.closed)
		svcrdma_shutdown(nfsd.engine);
	nfsd.settle();
	while (!nfsd.requests.empty())
		reply(0);
	take_replies();
	return busy;
}

void Client::check_end() const
{
	if (nfsd.closed)
		REQUIRE(may_close_ ||
			nfsd.cause.find("stalled") != nfsd.cause.npos);
	else
		REQUIRE(pending_.empty());
}

void check_held_limit(const FakeServer &server, const Client (&clients)[2])
{
	const u64 first = clients[0].nfsd.counters[svcrdma_stat_held_bytes];
	const u64 second = clients[1].nfsd.counters[svcrdma_stat_held_bytes];

	/* Only a call that goes alone may pass it. */
	REQUIRE(first + second <= server.max_held_bytes ||
		(!(first && second) && first + second <= 2ULL * largest));
}

void finish(FakeServer &server, Client (&clients)[2])
{
	kernel.fail_call(0);
	for (bool busy = true; busy;) {
		busy = std::exchange(server.ticks_hastened, false);
		for (Client &each : clients) {
			if (busy)
				each.nfsd.tick(0);
		}
		for (Client &each : clients)
			busy |= each.catch_up();
		busy |= server.ticks_hastened || clients[0].nfsd.device.event;
	}
	for (const Client &each : clients)
		each.check_end();
}

void play(const u8 *input, size_t size)
{
	const u32 sges = 1 + (input[0] & 1) * 2,
		  depth = 4 + (input[0] >> 1 & 3);
	Profile limits = limits_of(depth, 64, sges, sges, 1, sges,
				   (input[0] & 8) != 0, true);
	FakeServer server;
	ib_device card;

	limits.vectors = 1;
	limits.driver = RDMAXX_DRIVER_MLX5;
	limits.srq_depth = 64;
	server.max_shared_receives = input[1] & 3;

	const Options options = {
		.limits = limits,
		.needs_aligned_writes = (input[0] & 16) != 0,
		.may_share_receives = server.max_shared_receives != 0,
		.regions = 1U + (input[0] >> 5 & 1),
		.credits = 2U + (input[0] >> 6),
		.inline_size = 1024,
		.callback_credits = 1,
		.server = &server,
		.ib = &card,
	};
	Client clients[] = { Client(options), Client(options) };

	server.max_held_bytes = 4096 + input[1] * 256;
	for (size_t at = 2; at + 2 <= size; at += 2) {
		clients[input[at] >> 7].act(input[at] & 15, input[at + 1]);
		check_held_limit(server, clients);
	}
	finish(server, clients);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const u8 *input, size_t size)
{
	/* An XID must fit in a byte. */
	Data padded(input, input + std::min<size_t>(size, 500));

	padded.resize(std::max<size_t>(padded.size(), 2));
	play(padded.data(), padded.size());
	REQUIRE(!kernel.held);
	return 0;
}
