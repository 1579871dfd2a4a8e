/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * The Receives that the connections on one interrupt vector share. A queue for
 * each vector keeps cores apart: drivers lock an SRQ for every completion.
 *
 * A client can keep a Receive that it has filled, and one that it is filling.
 * The first kind is replaced at once, and of the second, one is posted for each
 * connection. So no client can leave another without.
 */
#pragma once

#include <rdmaxx/atomic_list.hpp>
#include <rdmaxx/pool.hpp>

#include "memory/call_set.hpp"

namespace svcrdma
{

class Device;

/* Only what says so may sleep. */
class SharedReceives : Immovable {
public:
	/* Connections that agree on these may share. */
	struct Kind {
		u32 vector;
		u32 buffer_size;

		bool operator==(const Kind &) const = default;
	};

	/* The most that are posted at once, if the device allows. */
	static constexpr u32 max_depth = SVCRDMA_MAX_SHARED_RECEIVES;

	/* Both may sleep. */
	~SharedReceives();
	Error init(Device &device, const Kind &kind);
	/* May sleep. Posts enough for a connection that may send @burst at once. */
	Error provide(u32 burst);
	/* Takes back a call that has been emptied, and wipes it. */
	void recycle(Call &call);
	/* May sleep. Gets back the Receives that @qp has taken, and forgets it. */
	void detach(rdmaxx_qp *qp, bool was_accepted);
	/* May sleep. Drops a connection's reference. */
	static void put(SharedReceives *shared);

	rdmaxx_rq *rq() const
	{
		return rq_;
	}

	SharedReceives *next = nullptr;

private:
	friend Device;

	struct State {
		Pool<Call> spares;
		u32 least_headroom = 0; /* the largest burst that is allowed */
		u32 headroom = 0; /* beyond one for each connection */
		bool was_busy = false; /* since the last trim */
		rdmaxx_receive batch[RDMAXX_POLL_BATCH]{};
	};

	static void on_received(void *context, const rdmaxx_received *batch,
				u32 count);
	static void on_work(void *context);

	bool has_room_for(const Kind &kind) const;
	u32 target(const State &state) const;
	void note_busy();
	Error post_spares(State &state, u32 count);
	Result<u32> refill(State &state);
	void refill_or_grow();
	Error grow();
	bool trim();

	Device *device_ = nullptr;
	Kind kind_{};
	u32 depth_ = 0;
	u32 connections_ = 0; /* written under the device's lock */
	u32 lost_ = 0; /* at most, with queue pairs that are gone; atomic */
	u32 posted_ = 0; /* and not yet polled; atomic */
	u32 run_ = 0; /* the poller's: completions since it last ran out */
	/* These three are written under the lock. */
	u32 low_ = 0; /* with no more than this posted, it is time to refill */
	u32 busy_run_ = 0; /* a longer run asks for more headroom */
	bool is_short_ = false; /* a refill found too few */
	AtomicList<Call> recycled_;
	CallSet calls_;
	Locked<State> state_;
	rdmaxx_rq *rq_ =
		nullptr; /* which its work uses until it is destroyed */
};

using SharedReference = Handle<SharedReceives, SharedReceives::put>;

} // namespace svcrdma
