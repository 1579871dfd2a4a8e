/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * The host's fake of rdmaxx/verbs.h: one connection on an RDMA device. It aborts
 * if the engine passes a limit or breaks a rule of DMA, and it carries out what
 * is posted only when run() is called.
 *
 * verbs.cpp and memory.cpp have the engine's side, and device.cpp the test's.
 */
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "kernel.hpp"
#include "profiles.hpp"

/* The statuses that it reports. */
enum : u32 { remote_access_error = 1, local_length_error, qp_fatal_error };

/* Connections that share one are on the same device. */
struct ib_device {
	long domains = 0;
};

struct ib_pd {
	ib_device &device;
	long queue_pairs = 0;
};

struct rdmaxx_endpoint {
	using Data = std::vector<u8>;

	/* What the peer got. */
	struct Sent {
		Data data;
		std::optional<u32> invalidated;
		size_t receives_posted; /* when the Send was */
	};

	/* One work request on the Send Queue. */
	struct Entry {
		enum Kind { send, rdma, open, close, probe, fence };

		Kind kind;
		void *cookie = nullptr;
		rdmaxx_rw *rw = nullptr;
		rdmaxx_region *region = nullptr;
		u64 buffer = 0; /* a Send's mapping */
		Sent sent{};
		bool is_read = false;
		u32 slots = 1;
	};

	struct Completion {
		rdmaxx_completion seen;
		u32 slots; /* freed by polling it */
	};

	struct CompletionQueue {
		std::deque<Completion> entries;
		bool armed = false;
	};

	/* A mapping is a bounce buffer, so a missing sync shows as wrong bytes. */
	struct Mapping {
		u8 *cpu;
		Data device;
	};

	rdmaxx_endpoint() = default;
	rdmaxx_endpoint(const rdmaxx_endpoint &) = delete;
	virtual ~rdmaxx_endpoint() = default;

	/* Carries out what is posted; with @reads false, holds the Reads back. */
	void run(bool reads = true);
	/* The peer sends. There must be a Receive. */
	void deliver(const Data &data, std::optional<u32> invalidate = {});
	/* The peer reads or writes a region. False if that is refused. */
	bool access(const rdmaxx_remote &remote, Data &data);
	/* Fails the queue pair, which flushes a Receive. */
	void flush();
	virtual void on_sent(Sent sent) = 0;

	/* These are for the test to set. */
	Profile limits = profiles::rxe;
	ib_device own_device, *ib = &own_device;
	u32 real_sges = ~0U; /* a queue pair with more cannot be created */
	u32 regions_left = ~0U;
	bool may_read = true; /* the peer answers Reads */
	bool silent = false; /* nothing that is posted gets anywhere */
	std::map<u32, Data> memory; /* the peer's, by key */
	u64 peer_base = 0x7f0000000000; /* so that a lost upper half shows */

	rdmaxx_qp_size size{};
	ib_pd *pd = nullptr;
	u32 vector = 0;
	rdmaxx_conn_param param{};
	Data private_data;
	bool accepted = false; /* by us */
	bool established = false; /* by either side */
	bool aborted = false;
	bool running = false;
	bool event = false; /* a completion queue has raised one */
	bool errored = false;
	long resources = 0; /* whatever must be given back */
	long doorbells = 0, work_requests = 0, completions = 0;
	long probes = 0, read_probes = 0;
	long fences = 0, local_invalidations = 0, refusals = 0;
	u32 slots_used = 0;
	u32 last_index = 0; /* of a region */

	std::map<u64, Mapping> mappings;
	std::set<rdmaxx_region *> regions;
	std::set<void *> local_buffers; /* on its node, and not yet mapped */
	std::deque<std::pair<u64, void *>> receives; /* mapping and cookie */
	std::deque<Entry> chain, posted;
	CompletionQueue receive_queue, send_queue;

	/* For an accept, or a request to connect. */
	void take_param(const rdmaxx_conn_param &given);
	void acquire();
	void release();

private:
	void complete(CompletionQueue &queue, const Completion &completion);
	bool transfer(rdmaxx_rw &rw);
	bool execute(Entry &entry);

	u32 unreported_slots_[2] = {}; /* of the Reads, and of the others */
};

using FakeDevice = rdmaxx_endpoint;

struct rdmaxx_qp {
	FakeDevice &device;
};

struct ib_mr {
	FakeDevice &device;
	u32 pages;
	bool valid = false;
	bool revoked = false;
};

struct rdmaxx_rw {
	struct Piece {
		page *where;
		u32 offset, length;
		bool held;
	};

	FakeDevice &device;
	std::vector<Piece> pieces{}; /* one for each page */
	u32 fragments = 0;
	rdmaxx_remote remote{};
	ib_mr *registered = nullptr;
	bool mapped = false, in_flight = false;
};

struct rdmaxx_region {
	ib_mr *mr;
	u32 index;
	std::vector<u8 *> bytes{}; /* the start of each page, while mapped */
	u32 offset = 0, length = 0;
	rdmaxx_remote remote{};
};
