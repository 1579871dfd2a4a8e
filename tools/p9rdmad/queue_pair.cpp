// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "queue_pair.hpp"

#include <atomic>

#include "log.hpp"

namespace p9rdmad
{
namespace
{

/* Each call may have two pieces and a reply under way; and one probe. */
constexpr u32 send_depth = 3 * Relay::calls + 1;
constexpr unsigned operation_shift = 16;

u64 address_of(Bytes bytes)
{
	return reinterpret_cast<uintptr_t>(bytes.data());
}

} // namespace

u64 memory_per_mount(u32 legacy_msize)
{
	return std::max(u64{ Relay::calls } * legacy_msize,
			u64{ Relay::calls } * inline_size + Relay::max_staged);
}

QueuePair::QueuePair(rdma_cm_id *id, u32 buffer_size, std::string peer)
	: id_(id), buffer_size_(buffer_size), peer_(std::move(peer))
{
	static std::atomic<unsigned> turn;
	ibv_context *device = id->verbs;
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
	cq_.reset(
		check(ibv_create_cq(device, send_depth + Relay::credits,
				    nullptr, channel_.get(),
				    static_cast<int>(turn++ %
						     device->num_comp_vectors)),
		      "cannot make a completion queue"));
	if (const int error = ibv_req_notify_cq(cq_.get(), 0))
		fail("cannot arm a completion queue", error);
	buffers_ = allocate(size_t{ Relay::calls } * buffer_size,
			    IBV_ACCESS_LOCAL_WRITE);

	attr.send_cq = attr.recv_cq = cq_.get();
	attr.cap = { send_depth, Relay::credits, 1, 1, 0 };
	attr.qp_type = IBV_QPT_RC;
	/* Without a completion, siw would send from a buffer after its reuse. */
	attr.sq_sig_all = 1;
	check(rdma_create_qp(id, pd_.get(), &attr), "cannot make a queue pair");
}

QueuePair::~QueuePair()
{
	rdma_destroy_qp(id_);
}

/* Cleared, so that no mount ever sees the bytes of an earlier one. */
QueuePair::Memory QueuePair::allocate(size_t size, int access)
{
	const size_t page = sysconf(_SC_PAGESIZE);
	Memory memory;

	size = (size + page - 1) / page * page;
	memory.bytes.reset(static_cast<u8 *>(
		check(std::aligned_alloc(page, size), "out of memory")));
	std::fill_n(memory.bytes.get(), size, 0);
	memory.region.reset(check(
		ibv_reg_mr(pd_.get(), memory.bytes.get(), size, access),
		"cannot register memory; is the memlock limit (ulimit -l) too low?"));
	return memory;
}

Bytes QueuePair::buffer(u16 call)
{
	return { buffers_.bytes.get() + size_t{ call } * buffer_size_,
		 buffer_size_ };
}

/* On iWARP, a Read's data comes back as a Write. */
Stage QueuePair::make_stage(u32 size)
{
	const bool iwarp = id_->verbs->device->transport_type ==
			   IBV_TRANSPORT_IWARP;

	try {
		stages_.push_back(allocate(
			size, IBV_ACCESS_LOCAL_WRITE |
				      (iwarp ? IBV_ACCESS_REMOTE_WRITE : 0)));
	} catch (const std::system_error &error) {
		note(error.what());
		return {};
	}
	return { { stages_.back().bytes.get(), size },
		 stages_.back().region->lkey };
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

void QueuePair::post(ibv_send_wr &wr, Operation operation, u16 call)
{
	ibv_send_wr *bad;

	wr.wr_id = operation << operation_shift | call;
	wr.send_flags = IBV_SEND_SIGNALED;
	wr.num_sge = wr.sg_list != nullptr;
	if (const int error = ibv_post_send(id_->qp, &wr, &bad))
		fail("cannot post to the Send Queue", std::abs(error));
}

void QueuePair::send(u16 call, u32 length, std::optional<u32> invalidate)
{
	ibv_sge sge = { address_of(buffer(call)), length,
			buffers_.region->lkey };
	ibv_send_wr wr{};

	wr.sg_list = &sge;
	wr.opcode = invalidate && can_invalidate_ ? IBV_WR_SEND_WITH_INV :
						    IBV_WR_SEND;
	/* siw's library looks for the key where an RDMA Write has it. */
	wr.invalidate_rkey = wr.wr.rdma.rkey = invalidate.value_or(0);
	post(wr, sending, call);
}

void QueuePair::move(u16 call, bool to_client, Stage piece, Remote remote)
{
	ibv_sge sge = { address_of(piece.bytes),
			static_cast<u32>(piece.bytes.size()), piece.key };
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
	if (!std::exchange(probing_, true))
		post(wr, probing, 0);
}

int QueuePair::fd() const
{
	return channel_->fd;
}

bool QueuePair::complete(const ibv_wc &wc, Relay &relay)
{
	const u16 call = wc.wr_id;

	/* Only on iWARP does a client's disconnect flush the queues. */
	if (wc.status == IBV_WC_WR_FLUSH_ERR &&
	    id_->verbs->device->transport_type == IBV_TRANSPORT_IWARP)
		return false;
	if (wc.status == IBV_WC_WR_FLUSH_ERR)
		throw std::runtime_error("the device failed it");
	if (wc.status != IBV_WC_SUCCESS)
		throw std::runtime_error(ibv_wc_status_str(wc.status));
	switch (wc.wr_id >> operation_shift) {
	case receiving:
		relay.on_received(call, wc.byte_len);
		break;
	case sending:
		relay.on_sent(call);
		break;
	case moving:
		relay.on_moved(call);
		break;
	default:
		probing_ = false;
	}
	return true;
}

bool QueuePair::poll(Relay &relay)
{
	ibv_wc batch[16];
	ibv_cq *cq;
	void *context;
	int count;

	if (!ibv_get_cq_event(channel_.get(), &cq, &context))
		ibv_ack_cq_events(cq, 1);
	if (const int error = ibv_req_notify_cq(cq_.get(), 0))
		fail("cannot arm a completion queue", error);
	do {
		count = check(ibv_poll_cq(cq_.get(), std::size(batch), batch),
			      "cannot poll a completion queue");
		for (const ibv_wc &wc : std::span(batch, count)) {
			if (!complete(wc, relay))
				return false;
		}
	} while (count == std::size(batch));
	return true;
}

} // namespace p9rdmad
