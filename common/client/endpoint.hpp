/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A client's end of one connection, from its ID to its last queue. */
#pragma once

#include <rdmaxx/cm.h>
#include <rdmaxx/handle.hpp>
#include <rdmaxx/span.hpp>

#include "states.hpp"

namespace rdmaxx::client
{

/* For the errno of the step that leaves @state, as a timeout's meaning varies. */
Error cause_of(int status, State state);

/* Whether a connection that ended for @cause may have no way to its server. */
constexpr bool may_be_cut_off(Error cause)
{
	return cause == Error::link_failed || cause == Error::link_silent ||
	       cause == Error::flushed || cause == Error::disconnected ||
	       cause == Error::device_removed;
}

/* Its owner has a mutex, which each function needs unless it says otherwise. */
class Endpoint : Immovable {
public:
	/* The last one on @cm must be closed. */
	explicit Endpoint(rdmaxx_cm *cm) : cm_(cm)
	{
		rdmaxx_cm_reinit(cm_);
	}

	State state() const
	{
		return state_;
	}

	bool is_up() const
	{
		return state_ == State::connected;
	}

	/* Why the state went to flushing. */
	Error cause() const
	{
		return cause_;
	}

	bool was_accepted() const
	{
		return was_accepted_;
	}

	ib_pd *pd() const
	{
		return pd_.get();
	}

	rdmaxx_qp *qp() const
	{
		return qp_.get();
	}

	/* These two are for the task that connects, without the mutex. */

	/* Of the device, once the route is resolved. */
	rdmaxx_device_limits limits() const;
	Error create_queue_pair(const rdmaxx_qp_size &size);

	/*
	 * Returns the cause, if @event ends the connection. If it is the server's
	 * acceptance, @settle() first reads the terms in it, and may fail.
	 */
	template <typename Settle>
	Error on_event(const rdmaxx_cm_event &event, Settle settle)
	{
		if (event.kind == RDMAXX_CM_ESTABLISHED &&
		    state_ == State::route_resolved) {
			was_accepted_ = true;
			CHECK(settle());
		}
		return follow(event);
	}

	/* Nothing more is to be posted. Only the first cause counts. */
	void fail(Error cause);
	/* Wakes the task that connects, if the state changes. */
	void step(Event event);

	/* These two run without the mutex, once the state is flushing. */

	/* The device touches none of our memory afterwards. */
	void stop();
	/* Every mapping and region must be gone. */
	void release();

private:
	friend class Connector;

	Error follow(const rdmaxx_cm_event &event);

	rdmaxx_cm *const cm_;
	State state_ = State::init;
	Error cause_ = Error::none;
	bool was_accepted_ = false;
	bool is_iwarp_ = false;

	/* These three are gone once the state is closed. */
	Handle<rdmaxx_endpoint, rdmaxx_cm_destroy_id> cm_id_;
	Handle<ib_pd, rdmaxx_pd_destroy> pd_;
	Handle<rdmaxx_qp, rdmaxx_qp_destroy> qp_;
};

} // namespace rdmaxx::client
