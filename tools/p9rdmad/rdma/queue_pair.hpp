/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* One client's queue pair, and the memory registered for it. */
#pragma once

#include <rdma/rdma_cma.h>

#include <list>

#include <rdmaxx/arming.h>
#include <tools/p9rdmad/base/limit.hpp>
#include <tools/p9rdmad/base/system.hpp>
#include <tools/p9rdmad/protocol/dispatcher.hpp>

namespace p9rdmad
{

using CmId = Owned<rdma_cm_id, rdma_destroy_id>;
using CmChannel = Owned<rdma_event_channel, rdma_destroy_event_channel>;

/* What a mount locks for as long as it lasts, in bytes, at most. */
u64 memory_per_mount(u32 legacy_msize);

/* For one thread at a time, and only one that has never changed its credentials. */
class QueuePair final : public Fabric {
public:
	/* Bounce buffers are charged to @bounce_bytes. */
	QueuePair(rdma_cm_id *id, u32 buffer_size, Limit &bounce_bytes,
		  std::string peer);

	Bytes buffer(u16 call) override;
	BounceBuffer make_bounce_buffer(u32 size) override;
	void free_bounce_buffer(BounceBuffer buffer) override;
	void receive(u16 call) override;
	void send(u16 call, Bytes message,
		  std::optional<u32> invalidate) override;
	void move(u16 call, bool to_client, BounceBuffer data,
		  Remote remote) override;
	void note(const std::string &text) override;

	/* The RDMA Reads that the device can have in flight. */
	int most_reads() const
	{
		return most_reads_;
	}

	/*
	 * Those to grant a client that has @asked. One on iWARP probes with a Read,
	 * and not every driver there passes its request on.
	 */
	int reads_to_answer(int asked) const
	{
		return asked || is_iwarp_;
	}

	/* Readable when poll() has something to do. */
	int fd() const;
	/* These are false once the connection has ended, and throw if it failed. */
	bool poll(Dispatcher &dispatcher);
	/* After anything else that may have changed what @dispatcher awaits. */
	bool watch_send_queue(Dispatcher &dispatcher);
	/* Now and then, after poll(). Logs a loss; the next poll() makes up for it. */
	rdmaxx_interrupt check_interrupts(u32 now_ms);
	/* As the connection ends: whether a Send of no bytes is among those unread. */
	bool has_goodbye();
	/* Fails the connection, in time, if the client's machine has gone. */
	void probe();
	/* Leaves only the memory, which a job may still be using. */
	void leave_device();

private:
	enum Operation : u8 { receiving, sending, moving, probing };

	struct Unmapper {
		size_t size;
		void operator()(u8 *bytes) const;
	};

	/* Declared so that the region goes before its memory. */
	struct Memory {
		Charge charge;
		std::unique_ptr<u8, Unmapper> bytes;
		Owned<ibv_mr, ibv_dereg_mr> region;
	};

	struct CompletionQueue {
		Owned<ibv_cq, ibv_destroy_cq> cq;
		rdmaxx_arming arming{};

		bool is_armed() const
		{
			return rdmaxx_is_armed(&arming);
		}
	};

	Memory allocate(size_t size, int access);
	/* 0, or an errno. */
	int try_post(ibv_send_wr &wr, Operation operation, u16 call);
	void post(ibv_send_wr &wr, Operation operation, u16 call);
	static void ask_to_arm(const CompletionQueue &queue);
	bool complete(const ibv_wc &wc, Dispatcher &dispatcher);
	bool drain(CompletionQueue &queue, Dispatcher &dispatcher);
	bool arm_and_drain(CompletionQueue &queue, Dispatcher &dispatcher);

	const u32 buffer_size_;
	const std::string peer_;
	MountLimit bounce_bytes_;
	int most_reads_ = 0;
	bool is_iwarp_;
	bool can_invalidate_ = false;
	bool probing_ = false;
	u32 unreaped_ = 0; /* of the Send Queue */
	Owned<ibv_pd, ibv_dealloc_pd> pd_;
	Owned<ibv_comp_channel, ibv_destroy_comp_channel> channel_;
	CompletionQueue sends_, receives_;
	Memory buffers_;
	std::list<Memory> bounce_buffers_;
	Owned<rdma_cm_id, rdma_destroy_qp> id_; /* owns its queue pair alone */
};

} // namespace p9rdmad
