// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "fake_device.hpp"

#include <algorithm>
#include <utility>

namespace
{

constexpr u32 page_size = RDMAXX_PAGE_SIZE;

rdmaxx_completion completion(rdmaxx_outcome outcome, void *cookie,
			     size_t bytes = 0)
{
	return { cookie, nullptr, static_cast<u32>(bytes), outcome, 0, false };
}

bool ring(FakeDevice &device)
{
	REQUIRE(device.running);
	if (kernel.fails("post")) {
		device.chain.clear();
		return false;
	}
	device.doorbells++;
	device.slots_used += device.chain.size();
	REQUIRE(device.slots_used <= device.size.send_depth);
	for (FakeDevice::Entry &entry : std::exchange(device.chain, {}))
		device.posted.push_back(std::move(entry));
	return true;
}

} // namespace

void FakeDevice::complete(const rdmaxx_completion &completion, u32 slots)
{
	completions.emplace_back(completion, slots);
	signalled |= std::exchange(armed, false);
}

void FakeDevice::run()
{
	for (; running && !silent && !posted.empty(); posted.pop_front()) {
		const Entry &entry = posted.front();

		if (entry.kind == Entry::send)
			inbox.emplace_back(entry.bytes);
		if (entry.kind == Entry::open)
			REQUIRE(!entry.region->valid &&
				!entry.region->bytes.empty());
		if (entry.region)
			entry.region->valid = entry.kind == Entry::open;
		probes += entry.kind == Entry::probe;
		local_invalidations += entry.kind == Entry::close;
		slots_unreported++;
		if (entry.cookie)
			complete(completion(RDMAXX_SENT, entry.cookie),
				 std::exchange(slots_unreported, 0));
	}
}

void FakeDevice::send(const Data &bytes, std::optional<u32> invalidate)
{
	REQUIRE(running && !receives.empty());

	const auto [address, cookie] = receives.front();
	Data &bounce = mappings.at(address).bounce;
	rdmaxx_completion done =
		completion(RDMAXX_RECEIVED, cookie, bytes.size());

	receives.pop_front();
	if (bytes.size() > bounce.size()) {
		done.outcome = RDMAXX_FAILED;
		done.failure = "local length error";
		return complete(done);
	}
	std::ranges::copy(bytes, bounce.begin());
	for (rdmaxx_region *region : regions) {
		if (region->remote.key == invalidate)
			region->valid = false;
	}
	done.invalidated = invalidate.has_value();
	done.key = invalidate.value_or(0);
	complete(done);
}

bool FakeDevice::move(const Message &request, Data &bytes, bool read)
{
	for (rdmaxx_region *region : regions) {
		if (!running || !region->valid ||
		    region->remote.key != request.key() ||
		    region->remote.address != request.address() ||
		    region->remote.read != read ||
		    region->length < bytes.size())
			continue;
		for (size_t i = 0, at = region->offset; i < bytes.size();
		     i++, at++) {
			u8 &byte = region->bytes.at(at /
						    page_size)[at % page_size];

			(read ? bytes[i] : byte) = read ? byte : bytes[i];
		}
		return true;
	}
	return false;
}

void rdmaxx_query_device(const rdmaxx_endpoint *endpoint,
			 rdmaxx_device_limits *limits)
{
	*limits = endpoint->limits;
}

rdmaxx_qp *rdmaxx_qp_create(rdmaxx_endpoint *endpoint,
			    const rdmaxx_qp_size *size)
{
	if (kernel.fails("qp"))
		return nullptr;
	REQUIRE(std::max(size->send_depth, size->recv_depth) <=
		endpoint->limits.queue_depth);
	endpoint->size = *size;
	endpoint->running = true;
	endpoint->resources++;
	return new rdmaxx_qp{ *endpoint };
}

void rdmaxx_qp_stop(rdmaxx_qp *qp)
{
	qp->device.running = false;
	for (rdmaxx_region *region : qp->device.regions)
		region->valid = false;
}

void rdmaxx_qp_destroy(rdmaxx_qp *qp)
{
	REQUIRE(qp->device.regions.empty() && qp->device.mappings.empty());
	qp->device.resources--;
	delete qp;
}

bool rdmaxx_qp_may_read(rdmaxx_qp *qp)
{
	return qp->device.may_read;
}

u32 rdmaxx_qp_poll(rdmaxx_qp *qp, rdmaxx_completion *out)
{
	FakeDevice &device = qp->device;
	u32 count = 0;

	REQUIRE(device.running);
	for (; count < RDMAXX_POLL_BATCH && !device.completions.empty();
	     count++) {
		out[count] = device.completions.front().first;
		device.slots_used -= device.completions.front().second;
		device.completions.pop_front();
	}
	return count;
}

bool rdmaxx_qp_arm(rdmaxx_qp *qp)
{
	qp->device.armed = true;
	return qp->device.completions.empty();
}

bool rdmaxx_dma_map(rdmaxx_qp *qp, rdmaxx_dma *dma, void *buffer)
{
	REQUIRE(qp->device.running);
	if (kernel.fails("map"))
		return false;
	dma->address = reinterpret_cast<u64>(buffer);
	qp->device.mappings[dma->address] = { static_cast<u8 *>(buffer),
					      Data(dma->length) };
	return true;
}

void rdmaxx_dma_unmap(rdmaxx_qp *qp, const rdmaxx_dma *dma)
{
	REQUIRE(qp->device.mappings.erase(dma->address));
}

void rdmaxx_dma_for_cpu(rdmaxx_qp *qp, const rdmaxx_dma *dma, u32 length)
{
	FakeDevice::Mapping &mapping = qp->device.mappings.at(dma->address);

	if (!dma->to_device)
		std::copy_n(mapping.bounce.data(), length, mapping.memory);
}

bool rdmaxx_post_recv(rdmaxx_qp *qp, const rdmaxx_dma *dma, void *cookie)
{
	FakeDevice &device = qp->device;

	REQUIRE(device.running &&
		device.receives.size() < device.size.recv_depth);
	if (kernel.fails("post"))
		return false;
	device.receives.emplace_back(dma->address, cookie);
	return true;
}

bool rdmaxx_post_chain(rdmaxx_qp *qp, rdmaxx_chain *, const rdmaxx_send *send)
{
	if (send) {
		const u8 *bytes =
			qp->device.mappings.at(send->dma->address).memory;

		qp->device.chain.push_back(
			{ FakeDevice::Entry::send, send->cookie, nullptr,
			  Data(bytes, bytes + send->length) });
	}
	return ring(qp->device);
}

bool rdmaxx_post_probe(rdmaxx_qp *qp, bool read, void *cookie)
{
	FakeDevice &device = qp->device;

	REQUIRE(read == (device.limits.read_needs_region && device.may_read));
	device.chain.push_back(
		{ FakeDevice::Entry::probe, cookie, nullptr, {} });
	return ring(device);
}

rdmaxx_region *rdmaxx_region_create(rdmaxx_qp *qp, u32 pages)
{
	FakeDevice &device = qp->device;
	const u32 index = device.regions.size() + 1;

	REQUIRE(device.running && pages <= device.limits.region_pages);
	if (kernel.fails("region"))
		return nullptr;
	return *device.regions
			.insert(new rdmaxx_region{ &device, index, pages, {} })
			.first;
}

void rdmaxx_region_destroy(rdmaxx_region *region)
{
	REQUIRE(region->bytes.empty() && region->device->regions.erase(region));
	delete region;
}

u32 rdmaxx_region_key(const rdmaxx_region *region)
{
	return region->index << 8;
}

bool rdmaxx_region_map(rdmaxx_region *region, const rdmaxx_extent *extent,
		       const rdmaxx_remote *remote)
{
	const u32 pages =
		(extent->offset + extent->length + page_size - 1) / page_size;

	REQUIRE(region->device->running && !region->valid &&
		region->bytes.empty());
	REQUIRE(pages && pages <= region->most_pages &&
		remote->key >> 8 == region->index);
	REQUIRE(remote->address % page_size == extent->offset);
	if (kernel.fails("map"))
		return false;
	for (u32 i = 0; i < pages; i++)
		region->bytes.push_back(rdmaxx_page_address(extent->pages[i]));
	region->offset = extent->offset;
	region->length = extent->length;
	region->remote = *remote;
	return true;
}

/* Nor may a registration be on its way. */
void rdmaxx_region_unmap(rdmaxx_region *region)
{
	const FakeDevice &device = *region->device;

	REQUIRE(!region->valid && !region->bytes.empty());
	REQUIRE(!device.running ||
		!std::ranges::count(device.posted, region,
				    &FakeDevice::Entry::region));
	region->bytes.clear();
}

u32 rdmaxx_registration_slots(const rdmaxx_qp *qp)
{
	return qp->device.registration_slots;
}

void rdmaxx_chain_register(rdmaxx_chain *, rdmaxx_region *region, void *cookie)
{
	region->device->chain.resize(
		region->device->registration_slots - 1,
		{ FakeDevice::Entry::fence, nullptr, nullptr, {} });
	region->device->chain.push_back(
		{ FakeDevice::Entry::open, cookie, region, {} });
}

void rdmaxx_chain_invalidate(rdmaxx_chain *, rdmaxx_region *region,
			     void *cookie)
{
	region->device->chain.push_back(
		{ FakeDevice::Entry::close, cookie, region, {} });
}
