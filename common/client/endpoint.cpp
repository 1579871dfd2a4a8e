// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "endpoint.hpp"

#include <rdmaxx/device.hpp>

namespace rdmaxx::client
{
namespace
{

u32 connections_made; /* atomic */

} // namespace

Error cause_of(int status, State state)
{
	switch (-status) {
	case 0:
		return Error::none;
	case RDMAXX_ETIMEDOUT:
		return state == State::init ? Error::no_neighbour :
					      Error::no_answer;
	case RDMAXX_ENETUNREACH:
		return Error::no_route;
	case RDMAXX_ENODEV:
		return Error::no_device;
	case RDMAXX_ECONNREFUSED:
		return Error::refused;
	case RDMAXX_EACCES:
		return Error::privport_denied;
	case RDMAXX_EADDRINUSE:
		return Error::privport_taken;
	case RDMAXX_ENOMEM:
		return Error::no_memory;
	case RDMAXX_EINTR:
		return Error::interrupted;
	default:
		return Error::unreachable;
	}
}

rdmaxx_device_limits Endpoint::limits() const
{
	rdmaxx_device_limits limits;

	rdmaxx_query_device(cm_id_.get(), &limits);
	return limits;
}

Error Endpoint::create_queue_pair(const rdmaxx_qp_size &size)
{
	const rdmaxx_device_limits device = limits();
	const u32 nth =
		__atomic_fetch_add(&connections_made, 1, __ATOMIC_RELAXED);

	is_iwarp_ = device.read_needs_region;
	pd_.reset(rdmaxx_pd_create(rdmaxx_device_of(cm_id_.get())));
	if (pd_)
		qp_.reset(rdmaxx_qp_create(cm_id_.get(), pd_.get(), &size,
					   choose_vector(device, nth),
					   nullptr));
	return qp_ ? Error::none : Error::queue_pair;
}

Error Endpoint::follow(const rdmaxx_cm_event &event)
{
	switch (event.kind) {
	case RDMAXX_CM_ADDR_RESOLVED:
		step(Event::addr_resolved);
		break;
	case RDMAXX_CM_ROUTE_RESOLVED:
		step(Event::route_resolved);
		break;
	case RDMAXX_CM_ESTABLISHED:
		step(Event::established);
		break;
	case RDMAXX_CM_REJECTED:
		return Error::refused;
	case RDMAXX_CM_ERROR:
		if (state_ != State::init || event.status != -RDMAXX_ETIMEDOUT)
			return event.status ? cause_of(event.status, state_) :
					      Error::unreachable;
		rdmaxx_cm_complete(cm_); /* to try again */
		break;
	case RDMAXX_CM_DISCONNECTED:
		return Error::disconnected;
	case RDMAXX_CM_DEVICE_REMOVED:
		return Error::device_removed;
	}
	return Error::none;
}

void Endpoint::fail(Error cause)
{
	if (cause_ == Error::none)
		cause_ = cause;
	step(Event::failed);
}

void Endpoint::step(Event event)
{
	const State next = next_state(state_, event);

	if (next == state_)
		return;
	state_ = next;
	rdmaxx_cm_complete(cm_);
}

void Endpoint::stop()
{
	if (was_accepted_ && is_iwarp_)
		rdmaxx_qp_abort(qp_.get());
	if (qp_)
		rdmaxx_qp_stop(qp_.get());
}

void Endpoint::release()
{
	qp_.reset();
	pd_.reset();
	cm_id_.reset();
}

} // namespace rdmaxx::client
