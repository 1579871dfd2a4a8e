/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Connections that share one buffer and one completion queue, and sleep on it. */
#pragma once

#include <err.h>
#include <rdma/rdma_cma.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>

namespace bench
{

inline void require(bool good, const char *what)
{
	if (!good)
		err(1, "%s", what);
}

inline long positive(const char *text)
{
	char *end = nullptr;
	const long number = std::strtol(text, &end, 10);

	if (number < 1 || *end)
		errx(2, "'%s' is not a number from 1 up", text);
	return number;
}

/* Resolved or, with RAI_PASSIVE, bound. It has no queue pair yet. */
inline rdma_cm_id *endpoint(const char *address, const char *port, int flags)
{
	rdma_addrinfo hints{}, *found = nullptr;
	rdma_cm_id *id = nullptr;

	hints.ai_flags = flags;
	hints.ai_port_space = RDMA_PS_TCP;
	require(!rdma_getaddrinfo(address, port, &hints, &found), address);
	require(!rdma_create_ep(&id, found, nullptr, nullptr), address);
	rdma_freeaddrinfo(found);
	return id;
}

inline rdma_conn_param connection_parameters()
{
	rdma_conn_param parameters{};

	parameters.responder_resources = parameters.initiator_depth = 16;
	parameters.retry_count = 6;
	return parameters;
}

/* Lasts until the process ends. */
class Verbs {
public:
	static constexpr unsigned message_size = 256;

	Verbs(ibv_context *device, size_t bytes, int completions)
		: pd_(ibv_alloc_pd(device)),
		  channel_(ibv_create_comp_channel(device))
	{
		void *memory = nullptr;

		require(pd_ && channel_ &&
				!posix_memalign(&memory, 4096, bytes),
			"opening the device");
		cq_ = ibv_create_cq(device, completions, nullptr, channel_, 0);
		mr_ = ibv_reg_mr(pd_, std::memset(memory, 0, bytes), bytes,
				 IBV_ACCESS_LOCAL_WRITE |
					 IBV_ACCESS_REMOTE_READ |
					 IBV_ACCESS_REMOTE_WRITE);
		require(cq_ && mr_ && !ibv_req_notify_cq(cq_, 0),
			"making a queue and a region");
	}

	void add_queue_pair(rdma_cm_id *id, unsigned sends, unsigned receives)
	{
		ibv_qp_init_attr attr{};

		attr.send_cq = attr.recv_cq = cq_;
		attr.cap = { sends, receives, 1, 1, 0 };
		attr.qp_type = IBV_QPT_RC;
		require(!rdma_create_qp(id, pd_, &attr), "rdma_create_qp");
	}

	template <typename T> T *at(size_t offset) const
	{
		return reinterpret_cast<T *>(static_cast<char *>(mr_->addr) +
					     offset);
	}

	ibv_sge piece(size_t offset, uint32_t length) const
	{
		return { reinterpret_cast<uintptr_t>(at<char>(offset)), length,
			 mr_->lkey };
	}

	uint32_t key() const
	{
		return mr_->rkey;
	}

	void post_receive(rdma_cm_id *id, size_t offset) const
	{
		ibv_sge sge = piece(offset, message_size);
		ibv_recv_wr wr = { offset, nullptr, &sge, 1 }, *bad;

		require(!ibv_post_recv(id->qp, &wr, &bad), "ibv_post_recv");
	}

	/* The offset of the next message that arrives. */
	size_t receive()
	{
		for (ibv_wc wc;;) {
			if (ibv_poll_cq(cq_, 1, &wc) < 1)
				sleep();
			else if (wc.status)
				errx(1, "%s", ibv_wc_status_str(wc.status));
			else if (wc.opcode == IBV_WC_RECV)
				return wc.wr_id;
		}
	}

private:
	/* Arms first, and sleeps only if another poll has found nothing. */
	void sleep()
	{
		ibv_cq *cq;
		void *context;

		armed_ = !armed_;
		if (armed_) {
			require(!ibv_req_notify_cq(cq_, 0), "arming");
			return;
		}
		require(!ibv_get_cq_event(channel_, &cq, &context), "waiting");
		ibv_ack_cq_events(cq, 1);
	}

	ibv_pd *pd_;
	ibv_comp_channel *channel_;
	ibv_cq *cq_;
	ibv_mr *mr_;
	bool armed_ = true;
};

} // namespace bench
