// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The fake device's queue pair: making it, posting to it, and polling it. */
#include <algorithm>
#include <cstring>
#include <utility>

#include "device.hpp"

namespace
{

using Entry = FakeDevice::Entry;

void check_rdma(const FakeDevice &device, const rdmaxx_rw &rw)
{
	const size_t sges = rw.registered ? 1 : rw.fragments;

	REQUIRE(rw.mapped && sges <= device.size.send_sges);
	REQUIRE(!rw.remote.read || sges <= device.limits.read_sges);
	REQUIRE(!!rw.registered ==
		(rw.remote.read && device.limits.read_needs_region));
}

/* After a refusal, the entries before it have been posted. */
bool ring(FakeDevice &device)
{
	REQUIRE(device.running);
	device.doorbells++;
	for (Entry &entry : std::exchange(device.chain, {})) {
		if (kernel.fails("post_send"))
			return false;
		if (entry.kind == Entry::close &&
		    device.limits.refuses_local_invalidate) {
			device.refusals++;
			return false;
		}
		if (entry.rw) {
			check_rdma(device, *entry.rw);
			entry.rw->in_flight = true;
		}
		device.slots_used += entry.slots;
		device.work_requests += entry.slots;
		REQUIRE(device.slots_used <= device.size.send_depth);
		device.posted.push_back(std::move(entry));
	}
	return true;
}

/* As ib_req_notify_cq(), when asked to report missed events. */
int ask_driver_to_arm(FakeDevice &device)
{
	if (device.runs_before_arming)
		device.run();

	const Profile::Missed way = device.limits.on_missed;
	const bool missed = !device.queue.entries.empty();

	device.queue.interrupt.is_armed |= !missed ||
					   way != Profile::reports_only;
	if (!missed || way != Profile::interrupts)
		return missed;
	device.event |= device.queue.interrupt.raise();
	return 0;
}

/* The device keeps the entries. The engine only asks whether there are any. */
void append(rdmaxx_chain *chain, FakeDevice &device, const Entry &entry)
{
	if (!chain->first)
		device.chain.clear();
	device.chain.push_back(entry);
	chain->first = reinterpret_cast<ib_send_wr *>(&device.chain);
}

} // namespace

void rdmaxx_query_device(const rdmaxx_endpoint *device,
			 rdmaxx_device_limits *limits)
{
	*limits = device->limits;
}

ib_device *rdmaxx_device_of(const rdmaxx_endpoint *device)
{
	return device->ib;
}

ib_pd *rdmaxx_pd_create(ib_device *device)
{
	kernel.may_sleep();
	if (kernel.fails("create_pd"))
		return nullptr;
	device->domains++;
	return new ib_pd{ *device };
}

void rdmaxx_pd_destroy(ib_pd *pd)
{
	kernel.may_sleep();
	REQUIRE(!pd->queues && pd->mappings.empty());
	pd->device.domains--;
	delete pd;
}

rdmaxx_qp *rdmaxx_qp_create(rdmaxx_endpoint *device, ib_pd *pd,
			    const rdmaxx_qp_size *size, u32 vector,
			    rdmaxx_rq *rq)
{
	const Profile &limits = device->limits;

	kernel.may_sleep();
	REQUIRE(&pd->device == device->ib && vector < limits.vectors);
	REQUIRE(!rq || &rq->pd == pd);
	REQUIRE(!rq || !rq->attr.shared || !limits.breaks_on_shared_receives);
	REQUIRE(size->send_sges <= limits.send_sges);
	REQUIRE(std::max(size->send_depth, size->recv_depth) <=
		limits.queue_depth);
	REQUIRE(size->send_depth + size->recv_depth <= limits.completions);
	if (size->send_sges > device->real_sges || kernel.fails("create_qp"))
		return nullptr;
	pd->queues++;
	device->acquire();
	device->pd = pd;
	device->vector = vector;
	device->size = *size;
	device->rq = rq;
	device->running = true;

	auto *qp = new rdmaxx_qp{ *device };

	REQUIRE(rq || rdmaxx_qp_arm(qp));
	return qp;
}

bool rdmaxx_qp_accept(rdmaxx_qp *qp, const rdmaxx_conn_param *param)
{
	qp->device.take_param(*param);
	qp->device.accepted = !kernel.fails("accept");
	qp->device.established = qp->device.accepted;
	return qp->device.accepted;
}

void rdmaxx_qp_abort(rdmaxx_qp *qp)
{
	kernel.may_sleep();
	qp->device.aborted = true;
	if (qp->device.rq)
		qp->device.flush();
}

bool rdmaxx_qp_await_last_wqe(rdmaxx_qp *qp, u32 timeout_ms)
{
	kernel.may_sleep();
	if (!qp->device.reached_last_wqe)
		qp->device.waited_ms += timeout_ms;
	return qp->device.reached_last_wqe;
}

void rdmaxx_qp_stop(rdmaxx_qp *qp)
{
	FakeDevice &device = qp->device;

	kernel.may_sleep();
	REQUIRE(device.aborted || !device.established ||
		!device.limits.close_waits_for_peer);
	device.running = false;
	device.posted.clear();
	REQUIRE(!device.rq || !device.rq->owners.count(&device));
	for (const auto &receive : std::exchange(device.own_receives, {}))
		device.pd->mappings.at(receive.first).posted = false;
	for (rdmaxx_region *region : device.regions)
		region->mr->valid = false;
}

void rdmaxx_qp_destroy(rdmaxx_qp *qp)
{
	rdmaxx_qp_stop(qp);
	qp->device.pd->queues--;
	qp->device.rq = nullptr;
	qp->device.release();
	REQUIRE(!qp->device.resources);
	delete qp;
}

u32 rdmaxx_qp_poll(rdmaxx_qp *qp, rdmaxx_completion *out)
{
	FakeDevice &device = qp->device;
	auto &entries = device.queue.entries;
	u32 count = 0;

	REQUIRE(device.running);
	for (; count < RDMAXX_POLL_BATCH && !entries.empty(); count++) {
		out[count] = entries.front().seen;
		device.slots_used -= entries.front().slots;
		entries.pop_front();
	}
	rdmaxx_note_polled(&device.queue.interrupt.arming, count);
	return count;
}

bool rdmaxx_qp_arm(rdmaxx_qp *qp)
{
	rdmaxx_arming *arming = &qp->device.queue.interrupt.arming;

	if (rdmaxx_is_armed(arming))
		return true;
	rdmaxx_begin_arming(arming);
	return rdmaxx_end_arming(arming, ask_driver_to_arm(qp->device));
}

rdmaxx_interrupt rdmaxx_qp_check_interrupt(rdmaxx_qp *qp, u32 now_ms)
{
	return rdmaxx_check_interrupt(&qp->device.queue.interrupt.arming,
				      now_ms);
}

bool rdmaxx_post_recv(rdmaxx_qp *qp, const rdmaxx_dma *dma, void *cookie)
{
	FakeDevice &device = qp->device;
	ib_pd::Mapping &mapping = device.pd->mappings.at(dma->address);

	REQUIRE(device.running && !dma->to_device && !mapping.posted);
	REQUIRE(!device.rq || !device.rq->attr.shared);
	REQUIRE(device.own_receives.size() < device.size.recv_depth);
	if (kernel.fails("post_recv"))
		return false;
	/* Whoever still reads the last message will notice. */
	std::memset(mapping.cpu, 0xdd, dma->length);
	mapping.posted = true;
	device.own_receives.emplace_back(dma->address, cookie);
	return true;
}

void rdmaxx_chain_add(rdmaxx_chain *chain, rdmaxx_rw *rw, void *cookie)
{
	append(chain, rw->device,
	       { .kind = Entry::rdma,
		 .cookie = cookie,
		 .rw = rw,
		 .is_read = rw->remote.read,
		 .slots = rw->registered ? 2U : 1 });
}

void rdmaxx_chain_fence(rdmaxx_chain *chain, rdmaxx_region *region)
{
	append(chain, region->mr->device, { .kind = Entry::fence });
}

void rdmaxx_chain_register(rdmaxx_chain *chain, rdmaxx_region *region,
			   void *cookie)
{
	FakeDevice &device = region->mr->device;

	REQUIRE(device.limits.driver != RDMAXX_DRIVER_RXE ||
		(chain->first && device.chain.back().kind == Entry::fence));
	append(chain, device,
	       { .kind = Entry::open, .cookie = cookie, .region = region });
}

void rdmaxx_chain_invalidate(rdmaxx_chain *chain, rdmaxx_region *region,
			     void *cookie)
{
	append(chain, region->mr->device,
	       { .kind = Entry::close, .cookie = cookie, .region = region });
}

bool rdmaxx_post_chain(rdmaxx_qp *qp, rdmaxx_chain *chain,
		       const rdmaxx_send *send)
{
	FakeDevice &device = qp->device;

	if (send && !send->dma) {
		append(chain, device,
		       { .kind = Entry::send, .cookie = send->cookie });
	} else if (send) {
		ib_pd::Mapping &mapping =
			device.pd->mappings.at(send->dma->address);

		REQUIRE(send->dma->to_device &&
			send->length <= send->dma->length);
		std::memcpy(mapping.device.data(), mapping.cpu, send->length);
		append(chain, device,
		       { .kind = Entry::send,
			 .cookie = send->cookie,
			 .buffer = send->dma->address,
			 .sent = { { mapping.cpu, mapping.cpu + send->length },
				   send->invalidate ? std::optional(send->key) :
						      std::nullopt,
				   device.receives().size() } });
	}
	*chain = {};
	return ring(device);
}

bool rdmaxx_post_probe(rdmaxx_qp *qp, bool read, void *cookie)
{
	FakeDevice &device = qp->device;

	REQUIRE(!read || (device.limits.read_needs_region && device.may_read));
	device.chain = {
		{ .kind = Entry::probe, .cookie = cookie, .is_read = read }
	};
	return ring(device);
}
