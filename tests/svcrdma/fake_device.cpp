// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "fake_device.hpp"

#include <cstring>
#include <utility>

using client::Data;

struct rdmaxx_qp {
	FakeDevice &device;
};

struct ib_send_wr {
	ib_send_wr *next;
	rdmaxx_rw *rw;
	void *cookie;
};

struct ib_mr {
	FakeDevice &device;
	u32 pages;
	bool valid = false;
};

struct rdmaxx_rw {
	struct Piece {
		page *where;
		u32 offset, length;
		bool held;
	};

	FakeDevice &device;
	std::vector<Piece> pieces{}; /* one for each page */
	u32 fragments = 0;
	rdmaxx_remote remote{};
	ib_mr *registered = nullptr;
	bool mapped = false, in_flight = false;
	ib_send_wr wr{};
};

namespace
{

/* A mapping is a bounce buffer, so a missing sync shows as wrong bytes. */
struct Bounce {
	u8 *cpu;
	Data device;
};

Bounce &bounce_of(const rdmaxx_dma &dma)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	return *reinterpret_cast<Bounce *>(dma.address);
}

void acquire(FakeDevice &device)
{
	device.resources++;
	kernel.held++;
	kernel.allocations++;
}

void release(FakeDevice &device)
{
	device.resources--;
	kernel.held--;
}

bool is_read(const FakeDevice::Entry &entry)
{
	return entry.rw && entry.rw->remote.read;
}

u32 slots_of(const FakeDevice::Entry &entry)
{
	return entry.rw && entry.rw->registered ? 2 : 1;
}

bool transfer(FakeDevice &device, rdmaxx_rw &rw)
{
	Data &memory = device.memory[rw.remote.key];
	u64 at = rw.remote.address - device.client_base;

	for (const rdmaxx_rw::Piece &f : rw.pieces) {
		u8 *local = rdmaxx_page_address(f.where) + f.offset;

		if (at > memory.size() || f.length > memory.size() - at)
			return false;
		if (rw.remote.read)
			std::memcpy(local, &memory[at], f.length);
		else
			std::memcpy(&memory[at], local, f.length);
		at += f.length;
	}
	return true;
}

void execute(FakeDevice &device, const FakeDevice::Entry &entry)
{
	const rdmaxx_send &send = entry.send;
	u32 &silent = device.silent_slots[is_read(entry)];

	silent += slots_of(entry);
	if (!entry.rw) {
		device.sent.push_back(
			{ client::part(bounce_of(*send.dma).device, 0,
				       send.length),
			  send.invalidate ? std::optional(send.key) :
					    std::nullopt,
			  entry.receives_posted });
	} else if (transfer(device, *entry.rw)) {
		entry.rw->in_flight = false;
		if (entry.rw->registered)
			entry.rw->registered->valid = false;
	} else {
		device.complete(device.send_queue,
				{ { nullptr, "remote access error", 0,
				    RDMAXX_FAILED, 0, false },
				  0 });
		device.flush();
		return;
	}
	if (send.cookie)
		device.complete(
			device.send_queue,
			{ { send.cookie, nullptr, 0, RDMAXX_SENT, 0, false },
			  std::exchange(silent, 0) });
}

bool post(FakeDevice &device, const FakeDevice::Entry &entry)
{
	if (kernel.fails("post_send"))
		return false;
	if (entry.rw) {
		const rdmaxx_rw &rw = *entry.rw;
		const size_t sges = rw.registered ? 1 : rw.fragments;

		REQUIRE(rw.mapped && sges <= device.size.send_sges);
		REQUIRE(!is_read(entry) || sges <= device.limits.read_sges);
		REQUIRE(!!rw.registered ==
			(is_read(entry) && device.limits.read_needs_region));
		entry.rw->in_flight = true;
	}
	device.slots_used += slots_of(entry);
	device.work_requests += slots_of(entry);
	REQUIRE(device.slots_used <= device.size.send_depth);
	device.posted.push_back(entry);
	return true;
}

u32 poll(FakeDevice &device, FakeDevice::CompletionQueue &queue,
	 rdmaxx_completion *out)
{
	u32 count = 0;

	for (; count < RDMAXX_POLL_BATCH && !queue.entries.empty(); count++) {
		out[count] = queue.entries.front().seen;
		device.slots_used -= queue.entries.front().slots;
		queue.entries.pop_front();
	}
	return count;
}

bool arm(FakeDevice::CompletionQueue &queue)
{
	queue.armed = true;
	return queue.entries.empty();
}

} // namespace

client::Chunk FakeDevice::expose(const Data &data, std::vector<u32> lengths)
{
	client::Chunk chunk;
	size_t at = 0;

	if (lengths.empty())
		lengths.push_back(data.size());
	for (const u32 length : lengths) {
		const u32 handle = 0x100 + memory.size();

		memory[handle] = client::part(data, at, length);
		chunk.push_back({ handle, length, client_base });
		at += length;
	}
	return chunk;
}

Data FakeDevice::contents(const client::Chunk &chunk)
{
	using client::operator+;
	Data data;

	for (const client::Segment &s : chunk)
		data = std::move(data) + client::part(memory.at(s.handle),
						      s.offset - client_base,
						      s.length);
	return data;
}

void FakeDevice::deliver(const Data &data)
{
	REQUIRE(accepted && running && !receives.empty());

	const auto [dma, cookie] = receives.front();

	REQUIRE(data.size() <= dma.length);
	receives.pop_front();
	std::copy(data.begin(), data.end(), bounce_of(dma).device.begin());
	complete(receive_queue,
		 { { cookie, nullptr, static_cast<u32>(data.size()),
		     RDMAXX_RECEIVED, 0, false },
		   0 });
}

void FakeDevice::run(bool reads)
{
	for (size_t left = posted.size(); left; left--) {
		const Entry entry = posted.front();

		posted.pop_front();
		if (errored || (!reads && is_read(entry)))
			posted.push_back(entry);
		else
			execute(*this, entry);
	}
}

void FakeDevice::complete(CompletionQueue &queue, const Completion &completion)
{
	queue.entries.push_back(completion);
	completions++;
	event |= std::exchange(queue.armed, false);
}

void FakeDevice::flush()
{
	errored = true;
	complete(receive_queue,
		 { { nullptr, "flushed", 0, RDMAXX_FLUSHED, 0, false }, 0 });
}

void rdmaxx_query_device(const rdmaxx_endpoint *device,
			 rdmaxx_device_limits *limits)
{
	*limits = device->limits;
}

rdmaxx_qp *rdmaxx_qp_create_split(rdmaxx_endpoint *device,
				  const rdmaxx_qp_size *size)
{
	const rdmaxx_device_limits &limits = device->limits;

	kernel.may_sleep();
	REQUIRE(size->send_sges <= limits.send_sges);
	REQUIRE(std::max(size->send_depth, size->recv_depth) <=
		limits.queue_depth);
	REQUIRE(size->send_depth + size->recv_depth <= limits.completions);
	if (size->send_sges > device->real_sges || kernel.fails("create_qp"))
		return nullptr;
	acquire(*device);
	device->size = *size;
	device->running = device->receive_queue.armed = true;
	return new rdmaxx_qp{ *device };
}

bool rdmaxx_qp_accept(rdmaxx_qp *qp, u8 reads, const void *data, u8 length)
{
	const u8 *bytes = static_cast<const u8 *>(data);

	REQUIRE(reads <= qp->device.limits.reads_in_flight);
	qp->device.private_data.assign(bytes, bytes + length);
	qp->device.accepted = !kernel.fails("accept");
	return qp->device.accepted;
}

void rdmaxx_qp_stop(rdmaxx_qp *qp)
{
	kernel.may_sleep();
	qp->device.running = false;
	qp->device.posted.clear();
	qp->device.receives.clear();
}

void rdmaxx_qp_destroy(rdmaxx_qp *qp)
{
	rdmaxx_qp_stop(qp);
	release(qp->device);
	REQUIRE(!qp->device.resources);
	delete qp;
}

u32 rdmaxx_qp_poll(rdmaxx_qp *qp, rdmaxx_completion *out)
{
	return poll(qp->device, qp->device.receive_queue, out);
}

u32 rdmaxx_qp_poll_sends(rdmaxx_qp *qp, rdmaxx_completion *out)
{
	return poll(qp->device, qp->device.send_queue, out);
}

bool rdmaxx_qp_arm(rdmaxx_qp *qp)
{
	return arm(qp->device.receive_queue);
}

bool rdmaxx_qp_arm_sends(rdmaxx_qp *qp)
{
	return arm(qp->device.send_queue);
}

bool rdmaxx_dma_map(rdmaxx_qp *qp, rdmaxx_dma *dma, void *buffer)
{
	if (kernel.fails("map"))
		return false;
	acquire(qp->device);
	dma->address = reinterpret_cast<u64>(
		new Bounce{ static_cast<u8 *>(buffer), Data(dma->length) });
	return true;
}

void rdmaxx_dma_unmap(rdmaxx_qp *qp, const rdmaxx_dma *dma)
{
	for (const auto &receive : qp->device.receives)
		REQUIRE(receive.first.address != dma->address);
	release(qp->device);
	delete &bounce_of(*dma);
}

void rdmaxx_dma_for_cpu(rdmaxx_qp *, const rdmaxx_dma *dma, u32 length)
{
	if (!dma->to_device)
		std::memcpy(bounce_of(*dma).cpu, bounce_of(*dma).device.data(),
			    length);
}

bool rdmaxx_post_recv(rdmaxx_qp *qp, const rdmaxx_dma *dma, void *cookie)
{
	FakeDevice &device = qp->device;

	REQUIRE(device.running && !dma->to_device);
	REQUIRE(device.receives.size() < device.size.recv_depth);
	if (kernel.fails("post_recv"))
		return false;
	/* Whoever still reads the last message will notice. */
	std::memset(bounce_of(*dma).cpu, 0xdd, dma->length);
	device.receives.emplace_back(*dma, cookie);
	return true;
}

rdmaxx_rw *rdmaxx_rw_create(rdmaxx_qp *qp)
{
	kernel.may_sleep();
	if (kernel.fails("alloc"))
		return nullptr;
	acquire(qp->device);
	return new rdmaxx_rw{ qp->device };
}

void rdmaxx_rw_destroy(rdmaxx_rw *rw)
{
	rdmaxx_rw_reset(rw);
	release(rw->device);
	delete rw;
}

u32 rdmaxx_rw_add(rdmaxx_rw *rw, const rdmaxx_extent *extent, u32 most,
		  bool hold)
{
	u32 offset = extent->offset, left = extent->length;

	REQUIRE(!rw->mapped && left && offset < RDMAXX_PAGE_SIZE);
	REQUIRE(most <= RDMAXX_RW_FRAGMENTS);
	for (page **page = extent->pages; left; page++, offset = 0) {
		const u32 length = std::min(left, RDMAXX_PAGE_SIZE - offset);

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
	REQUIRE(pages <= qp->device.limits.region_pages);
	if (!qp->device.regions_left || kernel.fails("region"))
		return nullptr;
	qp->device.regions_left--;
	acquire(qp->device);
	return new ib_mr{ qp->device, pages };
}

void rdmaxx_mr_destroy(ib_mr *mr)
{
	kernel.may_sleep();
	REQUIRE(!mr->valid || !mr->device.running);
	mr->device.regions_left++;
	release(mr->device);
	delete mr;
}

bool rdmaxx_rw_register(rdmaxx_rw *rw, ib_mr *mr)
{
	const auto &parts = rw->pieces;

	REQUIRE(rw->mapped && !mr->valid && parts.size() <= mr->pages);
	for (size_t i = 1; i < parts.size(); i++)
		REQUIRE(!parts[i].offset &&
			parts[i - 1].offset + parts[i - 1].length ==
				RDMAXX_PAGE_SIZE);
	if (kernel.fails("register"))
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

void rdmaxx_chain_add(rdmaxx_chain *chain, rdmaxx_rw *rw, void *cookie)
{
	rw->wr = { nullptr, rw, cookie };
	(chain->last ? chain->last->next : chain->first) = &rw->wr;
	chain->last = &rw->wr;
}

bool rdmaxx_post_chain(rdmaxx_qp *qp, rdmaxx_chain *chain,
		       const rdmaxx_send *send)
{
	FakeDevice &device = qp->device;

	REQUIRE(device.running);
	device.doorbells++;
	for (ib_send_wr *wr = std::exchange(*chain, {}).first; wr;
	     wr = wr->next) {
		if (!post(device,
			  { wr->rw, { {}, wr->cookie, 0, 0, false }, 0 }))
			return false;
	}
	if (!send)
		return true;

	Bounce &bounce = bounce_of(*send->dma);

	REQUIRE(send->dma->to_device && send->length <= send->dma->length);
	std::memcpy(bounce.device.data(), bounce.cpu, send->length);
	return post(device, { nullptr, *send, device.receives.size() });
}
