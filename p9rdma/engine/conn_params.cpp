// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "conn_params.hpp"

#include <rdmaxx/send_queue.hpp>

#include "credits.hpp"

namespace p9rdma
{
namespace
{

constexpr u32 max_depth = 65535;
/* Data that starts part-way into a page ends in one more. */
constexpr u32 max_region_pages = P9RDMA_MAX_DATA / RDMAXX_PAGE_SIZE + 1;
/* For Sends that are done, and that no completion has yet said so of. */
constexpr u32 spare_send_slots = 16;

/* Fabrics pad private data, and a legacy server may send any of its own. */
Result<Greeting> read_answer(ConstBytes answer)
{
	const Greeting greeting = TRY(decode<Greeting>(answer));

	if (greeting.magic.get() != Greeting::answer)
		return Error::version;
	return greeting;
}

} // namespace

Error check_options(const p9rdma_options &options)
{
	if (!options.port)
		return Error::bad_port;
	if (!min(options.sq_depth, options.rq_depth) ||
	    max(options.sq_depth, options.rq_depth) > max_depth)
		return Error::bad_depth;
	return options.timeout_ms ? Error::none : Error::bad_timeout;
}

Result<Terms> propose_terms(const p9rdma_options &options,
			    const rdmaxx_device_limits &device)
{
	const u32 depth = min(device.queue_depth, device.completions / 2);
	Terms terms;

	if (depth < SendQueue<SendQueueEntry>::min_depth)
		return Error::device_too_small;
	terms.window = min(min(options.sq_depth, options.rq_depth),
			   min<u32>(P9RDMA_MAX_REQUESTS, depth / 2));
	/* A request can be followed by its Tflush, and have a region. */
	terms.queues = {
		.send_depth = min(2 * terms.window + spare_send_slots, depth),
		.recv_depth = 2 * terms.window,
		.send_sges = 1,
	};
	if (device.can_invalidate)
		terms.region_pages = min(device.region_pages, max_region_pages);
	terms.iwarp = device.read_needs_region;
	return terms;
}

Error settle_terms(Terms &terms, const p9rdma_options &options,
		   ConstBytes answer)
{
	Result<Greeting> greeting = read_answer(answer);

	terms.extended = terms.region_pages && greeting.error() == Error::none;
	if (!terms.extended) {
		terms.credits = options.legacy_requests;
		terms.msize = min(options.msize, options.legacy_msize);
		terms.buffer_size = terms.msize;
		return Error::none;
	}

	const Greeting agreed = greeting.value();

	terms.credits = agreed.credits.get();
	terms.msize = min<u32>(options.msize, P9RDMA_MAX_MSIZE);
	terms.buffer_size = inline_size;
	if (agreed.version != Greeting::current ||
	    terms.credits < Gates::min_credits)
		return Error::bad_terms;
	return Error::none;
}

Error reason_for_rejection(ConstBytes answer)
{
	switch (read_answer(answer).value().refusal) {
	case Greeting::none:
		return Error::refused;
	case Greeting::address:
		return Error::not_allowed;
	case Greeting::port:
		return Error::needs_privport;
	case Greeting::full:
		return Error::server_full;
	default:
		return Error::server_failed;
	}
}

} // namespace p9rdma
