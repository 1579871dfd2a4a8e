// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What crosses the wire: descriptions of a region and of a peer. */
#include <cstring>
#include <endian.h>

#include "config.hpp"
#include "region.hpp"

using namespace rpma;

namespace
{

/* Little-endian. */
struct [[gnu::packed]] RegionDescriptor {
	uint64_t address;
	uint64_t size;
	uint32_t rkey;
	uint8_t usage;
};

struct PeerDescriptor {
	uint8_t direct_write_to_pmem;
};

static_assert(sizeof(RegionDescriptor) == 21 && sizeof(PeerDescriptor) == 1);

/* More bytes than it needs are fine: a fabric may pad private data. */
template <typename Descriptor>
int decode(const void *bytes, size_t size, Descriptor &descriptor)
{
	if (size < sizeof(descriptor))
		return FAIL(INVAL, "a descriptor has %zu bytes, but needs %zu",
			    size, sizeof(descriptor));
	memcpy(&descriptor, bytes, sizeof(descriptor));
	return 0;
}

template <typename Descriptor> int size_of(const void *object, size_t *size)
{
	if (!object || !size)
		return RPMA_E_INVAL;
	*size = sizeof(Descriptor);
	return 0;
}

} // namespace

int rpma_mr_get_descriptor_size(const rpma_mr_local *mr, size_t *desc_size)
{
	return size_of<RegionDescriptor>(mr, desc_size);
}

int rpma_mr_get_descriptor(const rpma_mr_local *mr, void *desc)
{
	if (!mr || !desc)
		return RPMA_E_INVAL;

	const RegionDescriptor wire = { htole64(mr->address), htole64(mr->size),
					htole32(mr->mr->rkey), mr->usage };

	memcpy(desc, &wire, sizeof(wire));
	return 0;
}

int rpma_mr_remote_from_descriptor(const void *desc, size_t desc_size,
				   rpma_mr_remote **mr_ptr)
{
	RegionDescriptor wire;

	if (!desc || !mr_ptr)
		return RPMA_E_INVAL;
	PASS_ON(decode(desc, desc_size, wire));

	const uint64_t address = le64toh(wire.address);
	const uint64_t size = le64toh(wire.size);

	if (!wire.usage || !size)
		return FAIL(INVAL,
			    "a descriptor's region has no usage or size");
	if (rdmaxx::sum_overflows(address, size))
		return FAIL(INVAL, "a descriptor's region wraps around");

	/* A 32-bit program can name only the start of a larger region. */
	const size_t reach = rdmaxx::min<uint64_t>(size, SIZE_MAX);
	const Extent extent = { address, reach, le32toh(wire.rkey) };

	return hand_over(make<rpma_mr_remote>(extent, wire.usage), mr_ptr);
}

int rpma_mr_remote_delete(rpma_mr_remote **mr_ptr)
{
	return dispose(mr_ptr);
}

int rpma_mr_remote_get_size(const rpma_mr_remote *mr, size_t *size)
{
	return get<Extent>(mr, &Extent::size, size);
}

int rpma_mr_remote_get_flush_type(const rpma_mr_remote *mr, int *flush_usage)
{
	return get(mr, &rpma_mr_remote::flush_usage, flush_usage);
}

int rpma_peer_cfg_get_descriptor_size(const rpma_peer_cfg *cfg,
				      size_t *desc_size)
{
	return size_of<PeerDescriptor>(cfg, desc_size);
}

int rpma_peer_cfg_get_descriptor(const rpma_peer_cfg *cfg, void *desc)
{
	if (!cfg || !desc)
		return RPMA_E_INVAL;

	const PeerDescriptor wire = { cfg->direct_write_to_pmem };

	memcpy(desc, &wire, sizeof(wire));
	return 0;
}

int rpma_peer_cfg_from_descriptor(const void *desc, size_t desc_size,
				  rpma_peer_cfg **cfg_ptr)
{
	PeerDescriptor wire;

	if (!desc || !cfg_ptr)
		return RPMA_E_INVAL;
	PASS_ON(decode(desc, desc_size, wire));

	const bool direct = wire.direct_write_to_pmem;

	return hand_over(make<rpma_peer_cfg>(direct), cfg_ptr);
}
