/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A queue pair for the test peers, which wait for each thing that they post. */
#pragma once

#include <rdma/rdma_verbs.h>

#include <cstring>
#include <optional>
#include <stdexcept>

#include <tests/p9rdma/message.hpp>

using namespace ninep;

inline void require(bool good, const std::string &what)
{
	if (!good)
		throw std::runtime_error(what + ": " + std::strerror(errno));
}

class Link {
public:
	static constexpr unsigned depth = 32;
	static constexpr unsigned buffer_size = 65536;

	explicit Link(rdma_cm_id *id) : id_(id)
	{
		ibv_qp_init_attr attr{};

		attr.cap = { depth, depth, 1, 1, 0 };
		attr.qp_type = IBV_QPT_RC;
		attr.sq_sig_all = 1;
		require(!rdma_create_qp(id, nullptr, &attr), "rdma_create_qp");
		region_ = rdma_reg_write(id, memory_.data(), memory_.size());
		require(region_, "rdma_reg_write");
		ibv_req_notify_cq(id->recv_cq, 0);
	}

	Link(const Link &) = delete;

	~Link()
	{
		rdma_disconnect(id_);
		rdma_destroy_qp(id_);
		rdma_dereg_mr(region_);
	}

	void post_receives()
	{
		for (unsigned i = 0; i < depth; i++)
			post_receive(buffer(i));
	}

	/* Readable after a Receive has completed; then call rearm(). */
	int fd() const
	{
		return id_->recv_cq_channel->fd;
	}

	void rearm()
	{
		ibv_cq *cq;
		void *context;

		require(!ibv_get_cq_event(id_->recv_cq_channel, &cq, &context),
			"ibv_get_cq_event");
		ibv_ack_cq_events(cq, 1);
		ibv_req_notify_cq(cq, 0);
	}

	std::optional<Message> poll()
	{
		ibv_wc wc;

		if (ibv_poll_cq(id_->recv_cq, 1, &wc) != 1)
			return {};
		check(wc);

		const uint8_t *bytes = &memory_.at(wc.wr_id);
		Message message(Data(bytes, bytes + wc.byte_len));

		post_receive(&memory_.at(wc.wr_id));
		return message;
	}

	void send(const Data &bytes, std::optional<uint32_t> invalidate = {})
	{
		ibv_send_wr wr{};

		wr.opcode = invalidate ? IBV_WR_SEND_WITH_INV : IBV_WR_SEND;
		wr.invalidate_rkey = wr.wr.rdma.rkey = invalidate.value_or(0);
		perform(wr, bytes);
	}

	/* To or from the memory that a placed @request names. */
	Data move(ibv_wr_opcode opcode, const Message &request,
		  const Data &bytes)
	{
		ibv_send_wr wr{};

		wr.opcode = opcode;
		wr.wr.rdma.remote_addr = request.address();
		wr.wr.rdma.rkey = request.key();
		perform(wr, bytes);
		return { buffer(depth), buffer(depth) + bytes.size() };
	}

private:
	static void check(const ibv_wc &wc)
	{
		if (wc.status)
			throw std::runtime_error(ibv_wc_status_str(wc.status));
	}

	uint8_t *buffer(size_t index)
	{
		return &memory_.at(index * buffer_size);
	}

	void post_receive(uint8_t *bytes)
	{
		ibv_sge sge = { reinterpret_cast<uintptr_t>(bytes), buffer_size,
				region_->lkey };
		ibv_recv_wr wr = { static_cast<uint64_t>(bytes -
							 memory_.data()),
				   nullptr, &sge, 1 };
		ibv_recv_wr *bad;

		require(!ibv_post_recv(id_->qp, &wr, &bad), "ibv_post_recv");
	}

	void perform(ibv_send_wr &wr, const Data &bytes)
	{
		ibv_sge sge = { reinterpret_cast<uintptr_t>(buffer(depth)),
				static_cast<uint32_t>(bytes.size()),
				region_->lkey };
		ibv_send_wr *bad;
		ibv_wc wc;

		std::copy(bytes.begin(), bytes.end(), buffer(depth));
		wr.sg_list = &sge;
		wr.num_sge = 1;
		require(!ibv_post_send(id_->qp, &wr, &bad), "ibv_post_send");
		require(rdma_get_send_comp(id_, &wc) == 1,
			"rdma_get_send_comp");
		check(wc);
	}

	rdma_cm_id *id_;
	Data memory_ = Data(size_t{ depth + 2 } * buffer_size);
	ibv_mr *region_;
};
