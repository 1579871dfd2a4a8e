/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* RFC 8797: what each side tells the other on connecting. */
#pragma once

#include "wire.hpp"

namespace rdmaxx::rpcrdma
{

struct PrivateData {
	/* In bytes: multiples of 1 KiB, from 1 to 256 KiB. */
	u32 send_size;
	u32 receive_size;
	bool remote_invalidation;
};

/* RFC 8797 5.2: it may lie at any offset. Without it, all fields are zero. */
inline wire::PrivateData find_private_data(ConstBytes bytes)
{
	while (bytes.size() >= sizeof(wire::PrivateData)) {
		ConstBytes rest = bytes;
		const auto data = decode<wire::PrivateData>(rest).value();

		if (data.format.get() == wire::PrivateData::identifier &&
		    data.version == wire::PrivateData::known_version)
			return data;
		(void)bytes.take_front(1);
	}
	return {};
}

/* A peer that sent none, or nonsense, has 1 KiB each way and no invalidation. */
inline PrivateData decode_private_data(ConstBytes bytes)
{
	const wire::PrivateData data = find_private_data(bytes);

	return {
		.send_size = (data.send_size + 1) * data.size_unit,
		.receive_size = (data.receive_size + 1) * data.size_unit,
		.remote_invalidation =
			!!(data.flags & data.remote_invalidation),
	};
}

inline wire::PrivateData encode_private_data(const PrivateData &ours)
{
	using Wire = wire::PrivateData;

	return {
		.format = Wire::identifier,
		.version = Wire::known_version,
		.flags = ours.remote_invalidation ? Wire::remote_invalidation :
						    u8{},
		.send_size =
			static_cast<u8>(ours.send_size / Wire::size_unit - 1),
		.receive_size = static_cast<u8>(
			ours.receive_size / Wire::size_unit - 1),
	};
}

} // namespace rdmaxx::rpcrdma
