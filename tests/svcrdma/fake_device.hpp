/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * The host's stand-in for rdmaxx/verbs.h: a device, and the client's memory
 * behind it. It holds the engine to its limits and to the rules of DMA, and
 * moves bytes only when run() is called.
 */
#pragma once

#include <deque>
#include <map>

#include <rdmaxx/verbs.h>
#include <tests/fakes/kernel.hpp>

#include "wire/message.hpp"

constexpr rdmaxx_device_limits roce = { 16384, 65536, 32,    32,
					128,   512,   false, true };
constexpr rdmaxx_device_limits iwarp = { 16384, 65536, 6,    1,
					 128,	256,   true, true };

struct rdmaxx_endpoint {
	struct Sent {
		client::Data data;
		std::optional<u32> invalidated;
		size_t receives_posted; /* when the Send was */
	};

	struct Entry {
		rdmaxx_rw *rw;
		rdmaxx_send send;
		size_t receives_posted;
	};

	struct Completion {
		rdmaxx_completion seen;
		u32 slots; /* freed by polling it */
	};

	struct CompletionQueue {
		std::deque<Completion> entries;
		bool armed = false;
	};

	/* A chunk of client memory with @data, cut into these lengths. */
	client::Chunk expose(const client::Data &data,
			     std::vector<u32> lengths = {});
	client::Data contents(const client::Chunk &chunk);
	/* The client sends. There must be a Receive. */
	void deliver(const client::Data &data);
	/* Carries out what is posted; with @reads false, holds the Reads back. */
	void run(bool reads = true);
	void complete(CompletionQueue &queue, const Completion &completion);
	/* Fails the queue pair, which flushes a Receive. */
	void flush();

	rdmaxx_device_limits limits = roce;
	u64 client_base = 0x7f0000000000; /* so that a lost upper half shows */
	u32 real_sges = ~0U; /* a queue pair with more cannot be created */
	u32 regions_left = ~0U;

	rdmaxx_qp_size size{};
	client::Data private_data;
	bool accepted = false;
	bool running = false;
	bool event = false;
	bool errored = false;
	long resources = 0; /* the queue pair, mappings, rws and regions */
	u32 slots_used = 0;
	u32 silent_slots[2] = {}; /* for Reads, and for the others */
	long doorbells = 0, work_requests = 0, completions = 0;

	std::deque<std::pair<rdmaxx_dma, void *>> receives;
	std::deque<Entry> posted;
	CompletionQueue receive_queue, send_queue;
	std::deque<Sent> sent;
	std::map<u32, client::Data> memory;
};

using FakeDevice = rdmaxx_endpoint;
