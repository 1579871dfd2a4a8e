// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "fake_nfsd.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include <svcrdma/engine/connection.hpp>
#include <tests/fakes/errors.hpp>

namespace
{

constexpr u32 page_size = RDMAXX_PAGE_SIZE;

FakeServer *current;

/* Meanwhile, allocations are neither failed nor counted. */
struct Unobserved {
	~Unobserved()
	{
		kernel.countdown = countdown;
		kernel.allocations = allocations;
	}

	long countdown = std::exchange(kernel.countdown, 0);
	long allocations = kernel.allocations;
};

Data flatten(const xdr_buf &xdr)
{
	const u32 end = xdr.page_base + xdr.page_len;
	Data data(xdr.head.iov_base, xdr.head.iov_base + xdr.head.iov_len);

	for (u32 at = xdr.page_base; at < end;) {
		const u8 *from =
			rdmaxx_page_address(xdr.pages[at / page_size]) +
			at % page_size;
		const u32 part = std::min(end - at, page_size - at % page_size);

		data.insert(data.end(), from, from + part);
		at += part;
	}
	data.insert(data.end(), xdr.tail.iov_base,
		    xdr.tail.iov_base + xdr.tail.iov_len);
	return data;
}

u8 byte_at(const xdr_buf &xdr, size_t at)
{
	if (at < xdr.head.iov_len)
		return xdr.head.iov_base[at];
	at -= xdr.head.iov_len;
	if (at >= xdr.page_len)
		return xdr.tail.iov_base[at - xdr.page_len];
	at += xdr.page_base;
	return rdmaxx_page_address(xdr.pages[at / page_size])[at % page_size];
}

std::string logged(rdmaxx_error cause)
{
	file_of(cause, { SVCRDMA_ERRORS(ERROR_FILE) });
	return rdmaxx::describe(cause);
}

} // namespace

client::Chunk NfsPeer::expose(const Data &data, std::vector<u32> lengths)
{
	client::Chunk chunk;
	size_t at = 0;

	if (lengths.empty())
		lengths.push_back(data.size());
	for (const u32 length : lengths) {
		const u32 handle = 0x100 + memory.size();

		memory[handle] = client::part(data, at, length);
		chunk.push_back({ handle, length, peer_base });
		at += length;
	}
	return chunk;
}

Data NfsPeer::contents(const client::Chunk &chunk)
{
	Data data;

	for (const client::Segment &s : chunk)
		data = std::move(data) + client::part(memory.at(s.handle),
						      s.offset - peer_base,
						      s.length);
	return data;
}

Reply::Reply(const Data &head, const Data &paged, const Data &tail,
	     u32 page_base)
	: pages_(1 + (page_base + paged.size() + page_size - 1) / page_size)
{
	const Unobserved unobserved;

	for (page *&each : pages_)
		REQUIRE(rdmaxx_pages_alloc(&each, 1, RDMAXX_ANY_NODE));

	u8 *first = rdmaxx_page_address(pages_[0]);

	REQUIRE(head.size() + tail.size() <= page_size);
	std::copy(head.begin(), head.end(), first);
	std::copy(tail.begin(), tail.end(), first + head.size());
	for (size_t done = 0; done < paged.size();) {
		const size_t at = page_base + done;
		const size_t part = std::min(paged.size() - done,
					     page_size - at % page_size);

		std::memcpy(rdmaxx_page_address(pages_[1 + at / page_size]) +
				    at % page_size,
			    &paged[done], part);
		done += part;
	}
	xdr_.head = { first, head.size() };
	xdr_.tail = { first + head.size(), tail.size() };
	xdr_.pages = pages_.data() + 1;
	xdr_.page_base = page_base;
	xdr_.page_len = paged.size();
}

Reply::~Reply()
{
	for (page *each : pages_)
		rdmaxx_page_put(each);
}

Data Request::bytes() const
{
	xdr_buf xdr{};

	xdr.head = { message.head, message.head_len };
	xdr.pages = message.pages;
	xdr.page_len = message.page_len;
	return flatten(xdr);
}

FakeServer::FakeServer()
{
	const Unobserved unobserved;

	engine = svcrdma_server_create();
	current = this;
}

FakeServer::~FakeServer()
{
	svcrdma_server_destroy(engine);
	REQUIRE(!counters[svcrdma_stat_memory_bytes] &&
		!counters[svcrdma_stat_shared_receives]);
}

svcrdma_xprt::svcrdma_xprt(const Options &options)
	: own_server(options.server ? nullptr : new FakeServer),
	  server(options.server ? *options.server : *own_server),
	  engine(svcrdma_create(this, server.engine))
{
	const svcrdma_request request = {
		.private_data = options.private_data.data(),
		.max_message = options.max_message,
		.credits = options.credits,
		.inline_size = options.inline_size,
		.now_ms = server.now_ms,
		.callback_credits = options.callback_credits,
		.private_data_len =
			static_cast<u8>(options.private_data.size()),
		.reads_in_flight = 16,
		.may_share_receives = options.may_share_receives,
		.needs_aligned_writes = options.needs_aligned_writes,
	};

	device.limits = options.limits;
	if (options.ib)
		device.ib = options.ib;
	device.real_sges = options.real_sges;
	device.regions_left = options.regions;
	device.engine = engine;
	closed = !engine;
	if (engine)
		svcrdma_accept(engine, &device, &request, &params);
	if (!closed)
		interrupt();
}

svcrdma_xprt::~svcrdma_xprt()
{
	if (!engine)
		return;
	svcrdma_shutdown(engine);
	REQUIRE(!device.resources && !device.own_device.domains);

	/* The last reference can be dropped under a spinlock. */
	kernel.locked = true;
	svcrdma_destroy(engine);
	kernel.locked = false;
#define GAUGE_IS_ZERO(name) REQUIRE(!counters[svcrdma_stat_##name]);
	SVCRDMA_GAUGES(GAUGE_IS_ZERO)
}

void svcrdma_xprt::interrupt()
{
	if (!device.rq)
		return;
	device.rq->poll();
	device.rq->work();
}

void svcrdma_xprt::dispatch(long most)
{
	for (interrupt(); most-- && std::exchange(device.event, false);
	     interrupt()) {
		bool more;

		busy = true;

		Request request = { svcrdma_next(engine, &more), {} };

		svcrdma_end_busy(this, more);
		dispatches++;
		if (request.call && svcrdma_process(engine, request.call,
						    &thread, &request.message))
			requests.push_back(request);
	}
}

void svcrdma_xprt::settle(bool reads)
{
	interrupt();
	for (device.run(reads); device.event; device.run(reads))
		dispatch();
}

void svcrdma_xprt::tick(u32 after_ms)
{
	server.now_ms += after_ms;
	if (device.rq) {
		device.rq->watch(server.now_ms);
		device.rq->work(after_ms);
	}
	if (std::exchange(tick_due, false))
		svcrdma_tick(engine, server.now_ms);
}

int svcrdma_xprt::mark(svcrdma_call *call, u32 offset, u32 length, u32 flavor)
{
	const svcrdma_result result = { offset, length, flavor, false };

	return svcrdma_mark_result(engine, call, &result);
}

int svcrdma_xprt::reply(svcrdma_call *call, const Reply &reply)
{
	return svcrdma_reply(engine, call, reply.xdr(), nullptr);
}

std::optional<Request> svcrdma_xprt::send(const client::Message &message)
{
	const size_t before = requests.size();

	device.deliver(encode(message));
	settle();
	if (requests.size() == before)
		return {};

	const Request request = requests.back();

	requests.pop_back();
	return request;
}

std::optional<client::Message> svcrdma_xprt::answer(const Request &request,
						    const Reply &reply)
{
	reply_status = this->reply(request.call, reply);
	settle();
	return take_sent();
}

std::optional<client::Message> svcrdma_xprt::take_sent()
{
	if (device.sent.empty())
		return {};

	client::Message message = client::decode(device.sent[0].data);

	device.sent.pop_front();
	return message;
}

size_t svcrdma_xprt::free_credits()
{
	const size_t free = std::ranges::count(engine->credits.span(), nullptr,
					       &svcrdma::Credit::call);
	const bool shares = device.rq && device.rq->attr.shared;
	const bool is_closing = closed || (kernel.failed &&
					   !strcmp(kernel.failed, "post_recv"));

	/* Each has a Receive, unless those are shared. */
	REQUIRE(shares || is_closing || device.errored || device.rq->poll_due ||
		free == device.receives().size());
	return free;
}

void svcrdma_close(svcrdma_xprt *xprt, rdmaxx_error cause, u32 status)
{
	if (std::exchange(xprt->closed, true) || cause == rdmaxx_error::none)
		return;
	xprt->cause = logged(cause);
	xprt->status = status;
}

void svcrdma_log_refusal(svcrdma_xprt *xprt, u32, rdmaxx_error cause)
{
	xprt->refusal = logged(cause);
}

void svcrdma_wake(svcrdma_xprt *xprt)
{
	xprt->device.event = true;
}

/* A transport is also busy while it waits for a thread. */
bool svcrdma_try_busy(svcrdma_xprt *xprt)
{
	return !xprt->device.event && !std::exchange(xprt->busy, true);
}

void svcrdma_end_busy(svcrdma_xprt *xprt, bool more)
{
	REQUIRE(std::exchange(xprt->busy, false));
	xprt->device.event |= more;
}

void svcrdma_tick_later(svcrdma_xprt *xprt)
{
	xprt->tick_due = true;
}

bool svcrdma_wait_for_memory(svcrdma_xprt *xprt)
{
	kernel.may_sleep();
	xprt->meanwhile();
	return !xprt->closed;
}

u8 *svcrdma_flat_get(u32 length)
{
	return static_cast<u8 *>(rdmaxx_alloc(length));
}

void svcrdma_flat_put(u8 *buffer)
{
	rdmaxx_free(buffer);
}

void svcrdma_tick_all()
{
	current->ticks_hastened = true;
}

void svcrdma_count(svcrdma_xprt *xprt, svcrdma_counter counter, long amount)
{
	auto &counters = xprt ? xprt->counters : current->counters;

	REQUIRE(static_cast<long>(counters.at(counter) += amount) >= 0);
}

void svcrdma_time(svcrdma_xprt *xprt, rdmaxx_stage stage, u64 us)
{
	REQUIRE(us <= kernel.now_us);
	xprt->times_us.at(stage).push_back(us);
}

bool svcrdma_is_tracing()
{
	return current->is_tracing;
}

void svcrdma_trace(svcrdma_xprt *xprt, svcrdma_step step, u32, u64 value)
{
	xprt->trace.emplace_back(step, value);
}

u32 svcrdma_max_connections()
{
	return current->max_connections;
}

u32 svcrdma_max_shared_receives()
{
	return current->max_shared_receives;
}

u64 svcrdma_max_held_bytes()
{
	return current->max_held_bytes;
}

u32 svcrdma_stall_timeout_ms()
{
	return current->stall_timeout_ms;
}

bool rdmaxx_xdr_copy(const xdr_buf *xdr, u32 offset, u32 length, void *to)
{
	if (u64{ offset } + length >
	    xdr->head.iov_len + xdr->page_len + xdr->tail.iov_len)
		return false;
	for (u32 i = 0; i < length; i++)
		static_cast<u8 *>(to)[i] = byte_at(*xdr, offset + i);
	return true;
}

rpc_rqst *svcrdma_callback_fill(svcrdma_xprt *xprt, u32 xid, const u8 *reply,
				u32 length)
{
	if (!xprt->callbacks.erase(xid))
		return nullptr;
	xprt->callback_reply.assign(reply, reply + length);
	return reinterpret_cast<rpc_rqst *>(xprt);
}

void svcrdma_callback_complete(rpc_rqst *rqst, u32, u32 credits)
{
	auto *xprt = reinterpret_cast<svcrdma_xprt *>(rqst);

	xprt->callback_credits = credits;
	xprt->free_at_callback_completion = xprt->free_credits();
}
