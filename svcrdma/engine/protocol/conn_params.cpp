// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "conn_params.hpp"

#include <rdmaxx/send_queue.hpp>

namespace svcrdma
{
namespace
{

using wire::PrivateData;

/* Longer replies wait their turn, so this bounds nothing but memory. */
constexpr u32 send_depth = 128;

/* RFC 8797 5.2: it may lie at any offset. Without it, all fields are zero. */
PrivateData find_private_data(ConstBytes bytes)
{
	while (bytes.size() >= sizeof(PrivateData)) {
		ConstBytes rest = bytes;
		const PrivateData data = decode<PrivateData>(rest).value();

		if (data.format.get() == PrivateData::identifier &&
		    data.version == PrivateData::known_version)
			return data;
		(void)bytes.take_front(1);
	}
	return {};
}

Result<rdmaxx_qp_size> size_queues(const rdmaxx_device_limits &device,
				   u32 receives)
{
	const u32 depth = min(device.queue_depth, device.completions / 2);

	if (depth < SendQueue<SendQueueEntry>::min_depth || !device.send_sges)
		return Error::device_too_small;
	return rdmaxx_qp_size{
		.send_depth = min(depth, send_depth),
		.recv_depth = min(depth, receives),
		.send_sges = min<u32>(device.send_sges, RDMAXX_RW_FRAGMENTS),
		.split = true,
	};
}

u32 read_fragments(const rdmaxx_device_limits &device, u32 send_sges)
{
	if (device.read_needs_region)
		return min<u32>(device.region_pages, RDMAXX_RW_FRAGMENTS);
	/* Some drivers leave the limit for Reads unset. */
	return device.read_sges ? min(device.read_sges, send_sges) : send_sges;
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
	const PrivateData peer = find_private_data(
		{ request.private_data, request.private_data_len });
	const u32 peer_inline =
		(peer.receive_size + 1) * PrivateData::size_unit;
	const u32 fragments = read_fragments(device, qp.send_sges);
	const u32 reads =
		min<u32>(device.reads_in_flight, request.reads_in_flight);

	return ConnParams{
		.info = {
			.credits = qp.recv_depth - callbacks,
			.callback_credits = callbacks,
			.call_inline = request.inline_size,
			.reply_inline = min(request.inline_size, peer_inline),
		},
		.max_message = request.max_message,
		.write_fragments = qp.send_sges,
		.read_fragments = fragments,
		.qp = qp,
		.reads_in_flight = static_cast<u8>(fragments ? reads : 0),
		.read_needs_region = device.read_needs_region,
		.offer_invalidation = device.can_invalidate,
		.invalidate = device.can_invalidate &&
			      (peer.flags & PrivateData::remote_invalidation),
		.needs_aligned_writes = request.needs_aligned_writes,
	};
}

PrivateData our_private_data(const ConnParams &params)
{
	const u8 size = params.info.call_inline / PrivateData::size_unit - 1;

	return {
		.format = PrivateData::identifier,
		.version = PrivateData::known_version,
		.flags = params.offer_invalidation ?
				 PrivateData::remote_invalidation :
				 u8{},
		.send_size = size,
		.receive_size = size,
	};
}

} // namespace svcrdma
