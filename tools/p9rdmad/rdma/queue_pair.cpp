// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "queue_pair.hpp"

#include <sys/mman.h>

#include <span>

#include <tools/p9rdmad/base/log.hpp>

namespace p9rdmad
{
namespace
{

/* For each call, its data and its reply, or an error in their place. One probe. */
constexpr u32 send_depth = 2 * Fabric::calls + 1;
constexpr u32 buffers = Fabric::last_replies + 1;
constexpr unsigned operation_shift = 16;

u64 address_of(Bytes bytes)
{
	return reinterpret_cast<uintptr_t>(bytes.data());
}

std::string explain_registration(int error)
{
	return std::string("cannot register memory") +
	       (error == ENOMEM || error == EPERM ?
			"; is the memlock limit (ulimit -l) too low?" :
		error == EIO ?
			"; the device cannot map it, as under swiotlb=force" :
			"");
}

} // namespace

u64 memory_per_mount(u32 legacy_msize)
{
	constexpr u64 queues = 256 << 10;

	return queues +
	       max(u64{ buffers } * legacy_msize,
		   u64{ buffers } * inline_size + BounceBuffers::small_size);
}

QueuePair::QueuePair(rdma_cm_id *id, u32 buffer_size, Limit &bounce_bytes,
		     std::string peer)
	: buffer_size_(buffer_size), peer_(std::move(peer)),
	  bounce_bytes_(bounce_bytes),
	  is_iwarp_(id->verbs->device->transport_type == IBV_TRANSPORT_IWARP)
{
	static std::atomic<unsigned> turn;
	ibv_context *device = id->verbs;
	const int vector = static_cast<int>(turn++ % device->num_comp_vectors);
	const auto make_queue = [&](int depth) {
		return check(ibv_create_cq(device, depth, nullptr,
					   channel_.get(), vector),
			     "cannot make a completion queue");
	};
	ibv_device_attr limits;
	ibv_qp_init_attr attr{};

	if (const int error = ibv_query_device(device, &limits))
		fail("cannot query the device", error);
	most_reads_ = limits.max_qp_init_rd_atom;
	can_invalidate_ = limits.device_cap_flags &
			  IBV_DEVICE_MEM_MGT_EXTENSIONS;
	pd_.reset(
		check(ibv_alloc_pd(device), "cannot make a protection domain"));
	channel_.reset(check(ibv_create_comp_channel(device),
			     "cannot make a completion channel"));
	set_nonblocking(channel_->fd);
	sends_.cq.reset(make_queue(send_depth));
	receives_.cq.reset(make_queue(credits));
	ask_to_arm(receives_);
	rdmaxx_begin_arming(&receives_.arming);
	buffers_ = allocate(size_t{ buffers } * buffer_size,
			    IBV_ACCESS_LOCAL_WRITE);

	attr.send_cq = sends_.cq.get();
	attr.recv_cq = receives_.cq.get();
	attr.cap = { send_depth, credits, 1, 1, 0 };
	attr.qp_type = IBV_QPT_RC;
	/* Without a completion, siw would send from a buffer after its reuse. */
	attr.sq_sig_all = 1;
	check(rdma_create_qp(id, pd_.get(), &attr), "cannot make a queue pair");
	id_.reset(id);
}

void QueuePair::leave_device()
{
	id_.reset();
	for (Memory &memory : bounce_buffers_)
		memory.region.reset();
	buffers_.region.reset();
	sends_.cq.reset();
	receives_.cq.reset();
	channel_.reset();
	pd_.reset();
}

void QueuePair::Unmapper::operator()(u8 *bytes) const
{
	munmap(bytes, size);
}

/* Fresh pages, so that no mount ever sees the bytes of another. */
QueuePair::Memory QueuePair::allocate(size_t size, int access)
{
	void *bytes = mmap(nullptr, size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (bytes == MAP_FAILED)
		fail("cannot map memory");

	Memory memory = { {}, { static_cast<u8 *>(bytes), { size } }, {} };

	memory.region.reset(ibv_reg_mr(pd_.get(), bytes, size, access));
	if (const int error = errno; !memory.region)
		fail(explain_registration(error), error);
	return memory;
}

Bytes QueuePair::buffer(u16 call)
{
	return { buffers_.bytes.get() + size_t{ call } * buffer_size_,
		 buffer_size_ };
}

/* On iWARP, a Read's data comes back as a Write. */
BounceBuffer QueuePair::make_bounce_buffer(u32 size)
{
	Charge charge(bounce_bytes_, size);

	if (!charge)
		return {};
	try {
		Memory &memory = bounce_buffers_.emplace_back(allocate(
			size,
			IBV_ACCESS_LOCAL_WRITE |
				(is_iwarp_ ? IBV_ACCESS_REMOTE_WRITE : 0)));

		memory.charge = std::move(charge);
		return { { memory.bytes.get(), size }, memory.region->lkey };
	} catch (const std::exception &error) {
		note(error.what());
		return {};
	}
}

void QueuePair::free_bounce_buffer(BounceBuffer buffer)
{
	bounce_buffers_.remove_if([&](const Memory &memory) {
		return memory.bytes.get() == buffer.bytes.data();
	});
}

void QueuePair::note(const std::string &text)
{
	log_limited(peer_ + ": " + text);
}

void QueuePair::receive(u16 call)
{
	ibv_sge sge = { address_of(buffer(call)), buffer_size_,
			buffers_.region->lkey };
	ibv_recv_wr wr = { receiving << operation_shift | u64{ call }, nullptr,
			   &sge, 1 };
	ibv_recv_wr *bad;

	if (const int error = ibv_post_recv(id_->qp, &wr, &bad))
		fail("cannot post a Receive", std::abs(error));
}

int QueuePair::try_post(ibv_send_wr &wr, Operation operation, u16 call)
{
	ibv_send_wr *bad;

	wr.wr_id = operation << operation_shift | call;
	wr.send_flags = IBV_SEND_SIGNALED;
	wr.num_sge = wr.sg_list != nullptr;

	const int error = std::abs(ibv_post_send(id_->qp, &wr, &bad));

	unreaped_ += !error;
	return error;
}

void QueuePair::post(ibv_send_wr &wr, Operation operation, u16 call)
{
	if (const int error = try_post(wr, operation, call))
		fail("cannot post to the Send Queue", error);
}

void QueuePair::send(u16 call, Bytes message, std::optional<u32> invalidate)
{
	ibv_sge sge = { address_of(message), static_cast<u32>(message.size()),
			buffers_.region->lkey };
	ibv_send_wr wr{};

	wr.sg_list = &sge;
	if (invalidate && can_invalidate_) {
		wr.opcode = IBV_WR_SEND_WITH_INV;
		/* siw's library looks for the key where an RDMA Write has it. */
		wr.invalidate_rkey = wr.wr.rdma.rkey = *invalidate;
		/* Some libraries lack what their device claims. */
		can_invalidate_ = !try_post(wr, sending, call);
		if (can_invalidate_)
			return;
	}
	wr.opcode = IBV_WR_SEND;
	post(wr, sending, call);
}

void QueuePair::move(u16 call, bool to_client, BounceBuffer data, Remote remote)
{
	ibv_sge sge = { address_of(data.bytes),
			static_cast<u32>(data.bytes.size()), data.key };
	ibv_send_wr wr{};

	wr.sg_list = &sge;
	wr.opcode = to_client ? IBV_WR_RDMA_WRITE : IBV_WR_RDMA_READ;
	wr.wr.rdma.remote_addr = remote.address;
	wr.wr.rdma.rkey = remote.key;
	post(wr, moving, call);
}

void QueuePair::probe()
{
	ibv_send_wr wr{};

	wr.opcode = IBV_WR_RDMA_WRITE;
	/* It should go unchecked, but iWARP's drivers all avoid 0. */
	wr.wr.rdma.rkey = 1;
	if (!std::exchange(probing_, true))
		post(wr, probing, 0);
}

int QueuePair::fd() const
{
	return channel_->fd;
}

void QueuePair::ask_to_arm(const CompletionQueue &queue)
{
	if (const int error = ibv_req_notify_cq(queue.cq.get(), 0))
		fail("cannot arm a completion queue", error);
}

bool QueuePair::complete(const ibv_wc &wc, Dispatcher &dispatcher)
{
	const u16 call = wc.wr_id;
	const u64 operation = wc.wr_id >> operation_shift;

	/* Only on iWARP does a client's disconnect flush the queues. */
	if (wc.status == IBV_WC_WR_FLUSH_ERR && is_iwarp_)
		return false;
	if (wc.status == IBV_WC_WR_FLUSH_ERR)
		throw std::runtime_error("the device failed it");
	if (wc.status != IBV_WC_SUCCESS)
		throw std::runtime_error(ibv_wc_status_str(wc.status));
	unreaped_ -= operation != receiving;
	if (operation == receiving)
		dispatcher.on_received(call, wc.byte_len);
	else if (operation == sending)
		dispatcher.on_sent(call);
	else if (operation == moving)
		dispatcher.on_moved(call);
	else
		probing_ = false;
	return true;
}

bool QueuePair::drain(CompletionQueue &queue, Dispatcher &dispatcher)
{
	ibv_wc batch[16];
	int count;

	do {
		count = ibv_poll_cq(queue.cq.get(), std::size(batch), batch);
		if (count < 0)
			fail("cannot poll a completion queue");
		rdmaxx_note_polled(&queue.arming, count);
		for (const ibv_wc &wc : std::span(batch, count)) {
			if (!complete(wc, dispatcher))
				return false;
		}
	} while (count == std::size(batch));
	return true;
}

/* What this finds may be older than the arming, and so be owed no event. */
bool QueuePair::arm_and_drain(CompletionQueue &queue, Dispatcher &dispatcher)
{
	ask_to_arm(queue);
	if (!drain(queue, dispatcher))
		return false;
	rdmaxx_begin_arming(&queue.arming);
	return true;
}

bool QueuePair::poll(Dispatcher &dispatcher)
{
	ibv_cq *cq;
	void *context;

	/* Each arming brings one event. */
	while ((receives_.is_armed() || sends_.is_armed()) &&
	       !ibv_get_cq_event(channel_.get(), &cq, &context)) {
		ibv_ack_cq_events(cq, 1);
		rdmaxx_note_interrupt(cq == sends_.cq.get() ?
					      &sends_.arming :
					      &receives_.arming);
	}
	if (unreaped_ && !drain(sends_, dispatcher))
		return false;
	return receives_.is_armed() ? drain(receives_, dispatcher) :
				      arm_and_drain(receives_, dispatcher);
}

rdmaxx_interrupt QueuePair::check_interrupts(u32 now_ms)
{
	const rdmaxx_interrupt worst =
		std::max(rdmaxx_check_interrupt(&sends_.arming, now_ms),
			 rdmaxx_check_interrupt(&receives_.arming, now_ms));

	if (worst >= RDMAXX_INTERRUPT_LOST)
		note("an interrupt was lost");
	return worst;
}

bool QueuePair::has_goodbye()
{
	for (ibv_wc wc; ibv_poll_cq(receives_.cq.get(), 1, &wc) > 0;) {
		if (wc.status == IBV_WC_SUCCESS && !wc.byte_len)
			return true;
	}
	return false;
}

/* Most Sends need wake nobody: the next request finds that they are done. */
bool QueuePair::watch_send_queue(Dispatcher &dispatcher)
{
	return sends_.is_armed() || !dispatcher.awaits_send_queue() ||
	       arm_and_drain(sends_, dispatcher);
}

} // namespace p9rdmad
