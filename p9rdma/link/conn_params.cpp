// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "conn_params.hpp"

#include <common/client/watchdog.hpp>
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

ConstBytes private_data_of(const rdmaxx_cm_event &event)
{
	return { event.private_data,
		 event.private_data ? event.private_data_len : 0U };
}

/* Fabrics pad private data, and a plain 9P server may send its own. */
Result<PrivateData> read_answer(const rdmaxx_cm_event &event)
{
	ConstBytes answer = private_data_of(event);
	const PrivateData data = TRY(decode<PrivateData>(answer));

	if (data.magic.get() != PrivateData::answer)
		return Error::version;
	return data;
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

Result<ConnParams> propose_params(const p9rdma_options &options,
				  const rdmaxx_device_limits &device)
{
	const u32 depth = min(device.queue_depth, device.completions / 2);
	ConnParams params;

	if (depth < SendQueue<SendQueueEntry>::min_depth)
		return Error::device_too_small;
	params.window = min(min(options.sq_depth, options.rq_depth),
			    min<u32>(P9RDMA_MAX_REQUESTS, depth / 2));
	/* A request can be followed by its Tflush, and have a region. */
	params.queues = {
		.send_depth = min(2 * params.window + spare_send_slots, depth),
		.recv_depth = 2 * params.window,
		.send_sges = 1,
	};
	params.regions = RegionRules::of(device);
	params.regions.max_pages =
		min(params.regions.max_pages, max_region_pages);
	params.driver = device.driver;
	params.iwarp = device.read_needs_region;
	return params;
}

Error settle_params(ConnParams &params, const p9rdma_options &options,
		    const rdmaxx_cm_event &established)
{
	Result<PrivateData> data = read_answer(established);

	params.may_read = params.iwarp &&
			  grants_reads(params.driver, established);
	params.extended = params.regions.max_pages &&
			  data.error() == Error::none;
	if (!params.extended) {
		params.credits = options.legacy_requests;
		params.msize = min(options.msize, options.legacy_msize);
		params.buffer_size = params.msize;
		return Error::none;
	}

	const PrivateData agreed = data.value();

	params.credits = agreed.credits.get();
	params.msize = min<u32>(options.msize, P9RDMA_MAX_MSIZE);
	params.buffer_size = inline_size;
	params.folds = params.offers_resuming && options.offers_folding &&
		       agreed.version == PrivateData::folding;
	params.resumes = params.folds ||
			 (params.offers_resuming &&
			  agreed.version == PrivateData::resuming);
	if ((!params.resumes && agreed.version != PrivateData::placing) ||
	    params.credits < Credits::min_credits)
		return Error::bad_terms;
	if (!params.resumes)
		return Error::none;

	ConstBytes answer = private_data_of(established);

	params.server = decode<ResumeAnswer>(answer).value().state;
	return params.server.cache.get() && params.server.instance.get() ?
		       Error::none :
		       Error::bad_terms;
}

Error reason_for_rejection(const rdmaxx_cm_event &rejected)
{
	switch (read_answer(rejected).value().refusal) {
	case PrivateData::none:
		return Error::refused;
	case PrivateData::address:
		return Error::not_allowed;
	case PrivateData::port:
		return Error::needs_privport;
	case PrivateData::full:
		return Error::server_full;
	case PrivateData::busy:
		return Error::server_busy;
	default:
		return Error::server_failed;
	}
}

} // namespace p9rdma
