/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A connection. It is complete, but for the handshake, inside its request. */
#pragma once

#include "cm_id.hpp"
#include "cq.hpp"
#include "peer.hpp"

namespace rpma
{

/* A copy of what the other side sent with its request or its answer. */
class PrivateData {
public:
	/* Does nothing if it holds some already. */
	void keep(const rdma_cm_event &event);
	rpma_conn_private_data view() const;

private:
	/* Programs cast it to their own structs. */
	alignas(max_align_t) uint8_t bytes_[UINT8_MAX];
	std::atomic<uint8_t> size_ = 0;
};

} // namespace rpma

struct rpma_conn : rdmaxx::Immovable {
	/* First: all that posting needs. */
	ibv_qp *qp = nullptr;
	uint32_t max_inline = 0;
	std::atomic<bool> remote_is_persistent = false;
	rpma_peer &peer;

	rpma::CmId cm;
	rpma::Owned<ibv_comp_channel> shared_channel;
	rpma_cq cq;
	rpma_cq rcq;
	rpma::PrivateData private_data;
	rpma::WordRing words; /* open only if max_inline is less than a word */

	explicit rpma_conn(rpma_peer &owner);
	~rpma_conn();

	/* Once @cm has a device. */
	int make_queues(const rpma_conn_cfg &cfg);
	int close();

private:
	int make_qp(const rpma_conn_cfg &cfg, const rpma_srq *srq);
};

struct rpma_conn_req {
	rpma::Box<rpma_conn> conn{};
	bool incoming = false;

	int close();
};
