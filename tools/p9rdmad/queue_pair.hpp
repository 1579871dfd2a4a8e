/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* One client's queue pair, and the memory registered for it. */
#pragma once

#include <rdma/rdma_cma.h>

#include "relay.hpp"
#include "system.hpp"

namespace p9rdmad
{

using CmId = Owned<rdma_cm_id, rdma_destroy_id>;
using CmChannel = Owned<rdma_event_channel, rdma_destroy_event_channel>;

/* The most that a mount can lock, in bytes. */
u64 memory_per_mount(u32 legacy_msize);

class QueuePair final : public Fabric {
public:
	QueuePair(rdma_cm_id *id, u32 buffer_size, std::string peer);
	~QueuePair();

	Bytes buffer(u16 call) override;
	Stage make_stage(u32 size) override;
	void receive(u16 call) override;
	void send(u16 call, u32 length, std::optional<u32> invalidate) override;
	void move(u16 call, bool to_client, Stage piece,
		  Remote remote) override;
	void note(const std::string &text) override;

	/* The RDMA Reads that the device can have in flight. */
	int most_reads() const
	{
		return most_reads_;
	}

	/* Readable when poll() has something to do. */
	int fd() const;
	/* False once the connection has ended. Throws if it failed. */
	bool poll(Relay &relay);
	/* Fails the connection, in time, if the client's machine has gone. */
	void probe();

private:
	enum Operation : u8 { receiving, sending, moving, probing };

	/* Declared so that the region goes before its memory. */
	struct Memory {
		Owned<u8, free> bytes;
		Owned<ibv_mr, ibv_dereg_mr> region;
	};

	Memory allocate(size_t size, int access);
	void post(ibv_send_wr &wr, Operation operation, u16 call);
	bool complete(const ibv_wc &wc, Relay &relay);

	rdma_cm_id *id_;
	const u32 buffer_size_;
	const std::string peer_;
	int most_reads_ = 0;
	bool can_invalidate_ = false;
	bool probing_ = false;
	Owned<ibv_pd, ibv_dealloc_pd> pd_;
	Owned<ibv_comp_channel, ibv_destroy_comp_channel> channel_;
	Owned<ibv_cq, ibv_destroy_cq> cq_;
	Memory buffers_;
	std::vector<Memory> stages_;
};

} // namespace p9rdmad
