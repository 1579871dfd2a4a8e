// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The fake device's view of our memory: mappings, and regions. */
#include <algorithm>
#include <cstring>

#include "device.hpp"

namespace
{

constexpr u32 page_size = RDMAXX_PAGE_SIZE;

/* A bounce buffer for part of a page starts where it will. */
bool leaves_gap(const FakeDevice &device, size_t pages, u32 start, u32 end)
{
	return device.limits.mapping_bounces && pages > 1 &&
	       (start || end % page_size);
}

} // namespace

void *rdmaxx_dma_alloc(ib_pd *pd, u32 size)
{
	void *buffer = rdmaxx_alloc(size);

	pd->local_buffers.insert(buffer);
	return buffer ? std::memset(buffer, 0, size) : nullptr;
}

bool rdmaxx_dma_map(ib_pd *pd, rdmaxx_dma *dma, void *buffer)
{
	REQUIRE(pd->queues && pd->local_buffers.erase(buffer));
	if (kernel.fails("map"))
		return false;
	kernel.held++;
	dma->address = ~reinterpret_cast<u64>(buffer);
	pd->mappings[dma->address] = { static_cast<u8 *>(buffer),
				       FakeDevice::Data(dma->length) };
	return true;
}

void rdmaxx_dma_unmap(ib_pd *pd, const rdmaxx_dma *dma)
{
	REQUIRE(!pd->mappings.at(dma->address).posted);
	pd->mappings.erase(dma->address);
	kernel.held--;
}

void rdmaxx_dma_for_cpu(ib_pd *pd, const rdmaxx_dma *dma, u32 length)
{
	const ib_pd::Mapping &mapping = pd->mappings.at(dma->address);

	if (!dma->to_device)
		std::memcpy(mapping.cpu, mapping.device.data(), length);
}

rdmaxx_rw *rdmaxx_rw_create(rdmaxx_qp *qp)
{
	kernel.may_sleep();
	if (kernel.fails("alloc"))
		return nullptr;
	qp->device.acquire();
	return new rdmaxx_rw{ qp->device };
}

void rdmaxx_rw_destroy(rdmaxx_rw *rw)
{
	rdmaxx_rw_reset(rw);
	rw->device.release();
	delete rw;
}

u32 rdmaxx_rw_add(rdmaxx_rw *rw, const rdmaxx_extent *extent, u32 most,
		  bool hold)
{
	u32 offset = extent->offset, left = extent->length;

	REQUIRE(!rw->mapped && left && offset < page_size);
	REQUIRE(most <= RDMAXX_RW_FRAGMENTS);
	for (page **page = extent->pages; left; page++, offset = 0) {
		const u32 length = std::min(left, page_size - offset);

		if (hold || page == extent->pages ||
		    !FakeKernel::in_one_run(page[-1], *page)) {
			if (rw->fragments == most)
				break;
			rw->fragments++;
		}
		if (hold)
			kernel.get_page(*page);
		FakeKernel::count_mappings(*page, 1);
		rw->pieces.push_back({ *page, offset, length, hold });
		left -= length;
	}
	return extent->length - left;
}

bool rdmaxx_rw_map(rdmaxx_rw *rw, const rdmaxx_remote *remote)
{
	REQUIRE(!rw->mapped && rw->fragments);
	rw->remote = *remote;
	rw->mapped = !kernel.fails("map");
	return rw->mapped;
}

ib_mr *rdmaxx_mr_create(rdmaxx_qp *qp, u32 pages)
{
	kernel.may_sleep();
	REQUIRE(qp->device.running && pages <= qp->device.limits.region_pages);
	if (!qp->device.regions_left || kernel.fails("region"))
		return nullptr;
	qp->device.regions_left--;
	qp->device.acquire();
	return new ib_mr{ qp->device, pages };
}

void rdmaxx_mr_destroy(ib_mr *mr)
{
	kernel.may_sleep();
	REQUIRE(!mr->valid || !mr->device.running);
	mr->device.regions_left++;
	mr->device.release();
	delete mr;
}

bool rdmaxx_rw_register(rdmaxx_rw *rw, ib_mr *mr)
{
	const auto &parts = rw->pieces;

	REQUIRE(rw->mapped && !mr->valid && parts.size() <= mr->pages);
	for (size_t i = 1; i < parts.size(); i++)
		REQUIRE(!parts[i].offset &&
			parts[i - 1].offset + parts[i - 1].length == page_size);
	if (kernel.fails("register") ||
	    leaves_gap(mr->device, parts.size(), parts.front().offset,
		       parts.back().length))
		return false;
	rw->registered = mr;
	mr->valid = true;
	return true;
}

void rdmaxx_rw_reset(rdmaxx_rw *rw)
{
	REQUIRE(!rw->in_flight || !rw->device.running);
	for (const auto &piece : rw->pieces) {
		FakeKernel::count_mappings(piece.where, -1);
		if (piece.held)
			rdmaxx_page_put(piece.where);
	}
	rw->pieces.clear();
	rw->fragments = 0;
	rw->mapped = false;
	rw->registered = nullptr;
}

rdmaxx_region *rdmaxx_region_create(rdmaxx_qp *qp, u32 pages)
{
	std::set<rdmaxx_region *> &regions = qp->device.regions;
	ib_mr *mr = rdmaxx_mr_create(qp, pages);

	if (!mr)
		return nullptr;
	return *regions.insert(new rdmaxx_region{ mr, ++qp->device.last_index })
			.first;
}

void rdmaxx_region_destroy(rdmaxx_region *region)
{
	REQUIRE(region->bytes.empty() &&
		region->mr->device.regions.erase(region));
	rdmaxx_mr_destroy(region->mr);
	delete region;
}

u32 rdmaxx_region_key(const rdmaxx_region *region)
{
	return region->index << 8;
}

bool rdmaxx_region_map(rdmaxx_region *region, const rdmaxx_extent *extent,
		       const rdmaxx_remote *remote)
{
	const ib_mr &mr = *region->mr;
	const u32 pages =
		(extent->offset + extent->length + page_size - 1) / page_size;

	REQUIRE(mr.device.running && !mr.valid && region->bytes.empty());
	REQUIRE(pages && pages <= mr.pages &&
		remote->key >> 8 == region->index);
	REQUIRE(remote->address % page_size == extent->offset);
	if (kernel.fails("map") ||
	    leaves_gap(mr.device, pages, extent->offset, extent->length))
		return false;
	for (u32 i = 0; i < pages; i++)
		region->bytes.push_back(rdmaxx_page_address(extent->pages[i]));
	region->offset = extent->offset;
	region->length = extent->length;
	region->remote = *remote;
	return true;
}

bool rdmaxx_region_revoke(rdmaxx_region *region)
{
	kernel.may_sleep();
	if (kernel.fails("revoke"))
		return false;
	region->mr->valid = false;
	region->mr->revoked = true;
	return true;
}

/* Nor may a registration be on its way. */
void rdmaxx_region_unmap(rdmaxx_region *region)
{
	REQUIRE(!region->mr->valid && !region->bytes.empty());
	REQUIRE(!std::ranges::count(region->mr->device.posted, region,
				    &FakeDevice::Entry::region));
	region->bytes.clear();
}
