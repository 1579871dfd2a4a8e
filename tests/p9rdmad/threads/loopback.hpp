/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * libibverbs and librdmacm for a server with threads, whose clients are in the same
 * process. A work request completes at once. Each link has a lock of its own, so
 * that this orders no more of the server's threads than a device would.
 */
#pragma once

#include <rdma/rdma_cma.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

#include <tests/p9rdma/message.hpp>

/* One connection, with a device to itself. It must outlast the server. */
struct Link : ibv_context {
	/* The client's side. A key's address is an offset in @memory. */
	explicit Link(ninep::Data &memory);
	/* These two wait. False if it is rejected. */
	bool connect(const ninep::Data &private_data);
	/* Nothing once the server has closed it. */
	std::optional<ninep::Message> receive();
	void send(const ninep::Data &message);
	/* From now on the server's work requests have no effect. */
	void cut();

	/* The server's side. */
	struct Queue : ibv_cq {
		std::deque<ibv_wc> completions;
		bool is_armed = false;
	};

	enum State { connecting, up, down };

	void complete(Queue &queue, uint64_t id, size_t length);
	void set_state(State next);

	std::mutex mutex;
	std::condition_variable changed;
	State state = connecting;
	ninep::Data &memory;
	ibv_device own_device{};
	rdma_cm_id id{};
	ibv_pd pd{};
	ibv_qp qp{};
	ibv_comp_channel channel{};
	std::deque<Queue> queues; /* for Sends, and for Receives */
	std::deque<Queue *> events;
	std::deque<std::pair<uint64_t, ibv_sge>> receives;
	std::deque<ninep::Message> replies;
};
