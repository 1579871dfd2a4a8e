/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * The host's fake of rdmaxx/verbs.h: one connection on an RDMA device. It aborts
 * if the engine passes a limit or breaks a rule of DMA, and it carries out what
 * is posted only when run() is called.
 *
 * verbs.cpp, rq.cpp and memory.cpp have the engine's side, and device.cpp the test's.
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
	/* A mapping is a bounce buffer, so a missing sync shows as wrong bytes. */
	struct Mapping {
		u8 *cpu;
		std::vector<u8> device;
		bool posted = false; /* as a Receive */
	};

	ib_device &device;
	long queues = 0;
	std::map<u64, Mapping> mappings{};
	std::set<void *> local_buffers{}; /* on its node, and not yet mapped */
};

/* Each is a mapping's address and a cookie. */
using PostedReceives = std::deque<std::pair<u64, void *>>;

/* A completion queue's interrupt, as the device and the adaptor each see it. */
struct Interrupt {
	/* For a completion. Returns whether the interrupt comes. */
	bool raise();

	rdmaxx_arming arming{};
	bool is_armed = false; /* in the device */
	u32 to_lose = 0; /* for the test to set */
};

/* Whoever polls or works for it does so only when the test says. */
struct rdmaxx_rq {
	struct Completion {
		rdmaxx_received seen;
		const rdmaxx_endpoint *from;
	};

	/* The soft interrupt, if one is due. */
	void poll();
	/* Passes on what has completed, and leaves the arming as it is. */
	void drain();
	/* What the adaptor does every two seconds. */
	void watch(u32 now_ms);
	/* The work, if it is due within that time. */
	void work(u32 within_ms = 0);

	ib_pd &pd;
	rdmaxx_rq_attr attr;
	PostedReceives receives{}; /* if it is shared */
	std::deque<Completion> completions{};
	std::map<const rdmaxx_endpoint *, void *> owners{};
	Interrupt interrupt{};
	bool poll_due = false, failed = false;
	std::optional<u32> work_due_ms{};
	long posts = 0;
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
		Interrupt interrupt;
	};

	rdmaxx_endpoint() = default;
	rdmaxx_endpoint(const rdmaxx_endpoint &) = delete;
	virtual ~rdmaxx_endpoint() = default;

	/* Carries out what is posted; with @reads false, holds the Reads back. */
	void run(bool reads = true);
	/* The peer sends. There must be a Receive. */
	void deliver(const Data &data, std::optional<u32> invalidate = {});
	/* It sends only the start of a message, which takes a Receive. */
	void begin_message(const Data &data);
	/* Those that the peer's next Sends can fill. */
	PostedReceives &receives();
	/* The peer reads or writes a region. False if that is refused. */
	bool access(const rdmaxx_remote &remote, Data &data);
	/* Fails the queue pair, which flushes a Receive or raises an event. */
	void flush();
	/* Makes it fit for another queue pair. */
	void forget_link();
	virtual void on_sent(Sent sent) = 0;

	virtual void on_last_wqe()
	{
	}

	/* These are for the test to set. */
	Profile limits = profiles::rxe;
	ib_device own_device, *ib = &own_device;
	u32 real_sges = ~0U; /* a queue pair with more cannot be created */
	u32 regions_left = ~0U;
	bool reports_last_wqe = true;
	bool may_read = true; /* the peer answers Reads */
	bool runs_before_arming =
		false; /* what is posted completes just then */
	bool silent = false; /* nothing that is posted gets anywhere */
	std::map<u32, Data> memory; /* the peer's, by key */
	u64 peer_base = 0x7f0000000000; /* so that a lost upper half shows */

	rdmaxx_qp_size size{};
	ib_pd *pd = nullptr;
	rdmaxx_rq *rq = nullptr;
	u32 vector = 0;
	rdmaxx_conn_param param{};
	Data private_data;
	bool accepted = false; /* by us */
	bool established = false; /* by either side */
	bool aborted = false;
	bool running = false;
	bool event = false; /* a completion queue has raised one */
	bool errored = false;
	bool reached_last_wqe = false;
	long waited_ms = 0; /* for that */
	long resources = 0; /* whatever must be given back */
	long doorbells = 0, work_requests = 0, completions = 0;
	long probes = 0, read_probes = 0;
	long fences = 0, local_invalidations = 0, refusals = 0;
	u32 slots_used = 0;
	u32 last_index = 0; /* of a region */

	std::set<rdmaxx_region *> regions;
	PostedReceives own_receives;
	void *half_filled = nullptr; /* that Receive's cookie */
	std::deque<Entry> chain, posted;
	CompletionQueue queue;

	/* For an accept, or a request to connect. */
	void take_param(const rdmaxx_conn_param &given);
	void acquire();
	void release();

private:
	void complete(const Completion &completion);
	void complete_receive(const rdmaxx_completion &seen);
	std::pair<Data *, void *> take_receive();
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
