// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "region.hpp"

namespace rdmaxx::client
{
namespace
{

/* Where a region starts, as the server sees it. It learns no real address. */
constexpr u64 region_base = 1ULL << 32;
constexpr u32 key_generation = 0xff;

} // namespace

RegionRules RegionRules::of(const rdmaxx_device_limits &device)
{
	RegionRules rules;

	/* ocrdma would misplace the data of a region whose address we chose. */
	if (device.can_invalidate && device.driver != RDMAXX_DRIVER_OCRDMA)
		rules.max_pages = device.region_pages;
	/*
	 * When rxe resends after a loss, it repeats any registration queued behind
	 * the lost packet, and fails the queue pair because the region is in use.
	 */
	rules.fences = device.driver == RDMAXX_DRIVER_RXE;
	/* hns claims the operation, and refuses it with a kernel warning. */
	rules.invalidates_locally = device.driver != RDMAXX_DRIVER_HNS;
	return rules;
}

Error Region::create(rdmaxx_qp *qp, u32 max_pages)
{
	region_.reset(rdmaxx_region_create(qp, max_pages));
	if (!region_)
		return Error::no_region;
	remote_.key = rdmaxx_region_key(region_.get());
	return Error::none;
}

Error Region::map(const rdmaxx_extent &extent, bool server_reads)
{
	remote_ = { .address = region_base + extent.offset,
		    .key = (remote_.key & ~key_generation) |
			   ((remote_.key + 1) & key_generation),
		    .read = server_reads };
	is_mapped_ = rdmaxx_region_map(region_.get(), &extent, &remote_);
	return is_mapped_ ? Error::none : Error::registration;
}

void Region::chain_open(rdmaxx_chain &chain, const RegionRules &rules) const
{
	if (rules.fences)
		rdmaxx_chain_fence(&chain, region_.get());
	rdmaxx_chain_register(&chain, region_.get(), nullptr);
}

/*
 * Without a Local Invalidate, an empty Write takes its place. Its completion says
 * that the registration is behind us, so that the region can be given up.
 */
[[gnu::noinline]] bool Region::post_close(rdmaxx_qp *qp, RegionRules &rules,
					  void *cookie)
{
	rdmaxx_chain chain{};

	if (rules.invalidates_locally) {
		rdmaxx_chain_invalidate(&chain, region_.get(), cookie);
		if (rdmaxx_post_chain(qp, &chain, nullptr))
			return true;
		rules.invalidates_locally = false;
	}
	access_ = Access::to_be_revoked;
	return rdmaxx_post_probe(qp, false, cookie);
}

Error Region::end_closing()
{
	if (access_ == Access::to_be_revoked) {
		if (!rdmaxx_region_revoke(region_.get()))
			return Error::registration;
		unmap();
		destroy();
	}
	access_ = Access::closed;
	return Error::none;
}

} // namespace rdmaxx::client
