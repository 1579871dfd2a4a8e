// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "conn_params.hpp"

#include <rdmaxx/send_queue.hpp>

namespace svcrdma
{
namespace
{

/*
 * Room for four replies of 1 MiB in scattered pages, each with its Send. More
 * wait their turn, so this bounds nothing but memory. Drivers add one entry to a
 * completion queue, and then round up to a power of two.
 */
u32 send_depth_for(u32 sges)
{
	constexpr u32 least = 63, most = 511, pages = (1 << 20) / page_size;

	return min(max(4 * (divide_up(pages, sges) + 1), least), most);
}

Result<rdmaxx_qp_size> size_queues(const rdmaxx_device_limits &device,
				   u32 receives)
{
	const u32 depth = min(device.queue_depth, device.completions / 2);
	const u32 sges = min<u32>(device.send_sges, RDMAXX_RW_FRAGMENTS);

	if (depth < SendQueue<SendQueueEntry>::min_depth || !sges)
		return Error::device_too_small;
	return rdmaxx_qp_size{
		.send_depth = min(depth, send_depth_for(sges)),
		.recv_depth = min(depth, receives),
		.send_sges = sges,
	};
}

u32 read_fragments(const rdmaxx_device_limits &device, u32 send_sges)
{
	if (device.read_needs_region)
		return min<u32>(device.region_pages, RDMAXX_RW_FRAGMENTS);

	/* Some drivers leave the limit for Reads unset. */
	const u32 most = device.read_sges ? min(device.read_sges, send_sges) :
					    send_sges;

	if (!device.fast_read_sges || device.mapping_merges)
		return most;
	return min(most, device.fast_read_sges);
}

/*
 * The kernel's own NFS server shares no Receives, and some drivers crash when we
 * do. Add one only after reading all of its path. rxe's peers are rxe too, which
 * fails a registration that is queued behind a Send that finds no Receive.
 */
bool is_known_to_share(rdmaxx_driver driver)
{
	return driver == RDMAXX_DRIVER_MLX5 || driver == RDMAXX_DRIVER_MLX4 ||
	       driver == RDMAXX_DRIVER_HFI1;
}

/* On iWARP, a Send that finds no Receive ends its connection. */
bool can_share_receives(const rdmaxx_device_limits &device)
{
	constexpr u32 least_depth = 64;

	return is_known_to_share(device.driver) && !device.read_needs_region &&
	       min(device.srq_depth, device.completions) >= least_depth;
}

} // namespace

Result<ConnParams> negotiate(const rdmaxx_device_limits &device,
			     const svcrdma_request &request)
{
	const rdmaxx_qp_size qp = TRY(size_queues(
		device, request.credits + request.callback_credits));
	/* Of a queue that is too short for both, calls get at least half. */
	const u32 callbacks = min<u32>(
		request.callback_credits,
		max(qp.recv_depth / 2,
		    qp.recv_depth - min(qp.recv_depth, request.credits)));
	const PrivateData peer = decode_private_data(
		{ request.private_data, request.private_data_len });
	const u32 fragments = read_fragments(device, qp.send_sges);
	const u32 reads =
		min<u32>(device.reads_in_flight, request.reads_in_flight);

	return ConnParams{
		.info = {
			.credits = qp.recv_depth - callbacks,
			.callback_credits = callbacks,
			.call_inline = request.inline_size,
			.reply_inline = min(request.inline_size, peer.receive_size),
			.shares_receives = request.may_share_receives &&
					   can_share_receives(device),
		},
		.max_message = request.max_message,
		.write_fragments = qp.send_sges,
		.read_fragments = fragments,
		.qp = qp,
		.reads_in_flight = static_cast<u8>(fragments ? reads : 0),
		.read_needs_region = device.read_needs_region,
		.partial_pages_apart =
			device.read_needs_region && device.mapping_bounces,
		.offer_invalidation = device.can_invalidate,
		.invalidate = device.can_invalidate &&
			      peer.remote_invalidation,
		.needs_aligned_writes = request.needs_aligned_writes,
	};
}

wire::PrivateData our_private_data(const ConnParams &params)
{
	return encode_private_data({
		.send_size = params.info.call_inline,
		.receive_size = params.info.call_inline,
		.remote_invalidation = params.offer_invalidation,
	});
}

} // namespace svcrdma
