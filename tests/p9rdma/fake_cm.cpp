// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The connection manager of a FakeMount. */
#include <cerrno>
#include <utility>

#include "fake_mount.hpp"

namespace
{

FakeMount *&the = FakeMount::current;

int begin_step(rdmaxx_cm_kind success)
{
	REQUIRE(!the->locked);
	if (kernel.fails("step"))
		return -ENOMEM;
	if (the->on_connect && success == RDMAXX_CM_ESTABLISHED) {
		the->on_connect();
	} else if (the->on_connect) {
		the->raise(success);
	} else if (!the->steps.empty()) {
		const auto [kind, status] = the->steps.front();

		the->steps.pop_front();
		the->raise(kind, status);
	}
	return 0;
}

} // namespace

bool rdmaxx_cm_set_address(rdmaxx_cm *, const char *, u16)
{
	return true;
}

rdmaxx_endpoint *rdmaxx_cm_create_id(rdmaxx_cm *)
{
	if (kernel.fails("id"))
		return nullptr;
	REQUIRE(!std::exchange(the->has_id, true));
	the->device.forget_link();
	return &the->device;
}

void rdmaxx_cm_destroy_id(rdmaxx_endpoint *cm_id)
{
	REQUIRE(!the->locked && !cm_id->resources && !cm_id->ib->domains);
	the->has_id = false;
}

bool rdmaxx_cm_tcp_has_port(rdmaxx_cm *, u16 port)
{
	return the->tcp_ports.contains(port);
}

int rdmaxx_cm_bind(rdmaxx_cm *, u16 port)
{
	if (the->rdma_ports.contains(port))
		return -EADDRINUSE;
	if (kernel.fails("bind"))
		return -EACCES;
	the->local_port = port;
	return 0;
}

u32 rdmaxx_random_below(u32 bound)
{
	return bound / 2;
}

void rdmaxx_random_bytes(void *bytes, u32 length)
{
	std::fill_n(static_cast<u8 *>(bytes), length, 0x5e);
}

int rdmaxx_cm_resolve_addr(rdmaxx_cm *, u32)
{
	return begin_step(RDMAXX_CM_ADDR_RESOLVED);
}

int rdmaxx_cm_resolve_route(rdmaxx_cm *, u32)
{
	return begin_step(RDMAXX_CM_ROUTE_RESOLVED);
}

int rdmaxx_qp_connect(rdmaxx_qp *qp, const rdmaxx_conn_param *param)
{
	qp->device.take_param(*param);

	Data offer = qp->device.private_data;
	const bool resumes = the->reconnect_timeout_ms ||
			     the->options.needs_handles;
	const int version = resumes ? 2 + the->options.offers_folding : 1;

	the->attempts++;
	if (qp->device.limits.can_invalidate) {
		REQUIRE(offer.size() == (resumes ? 28 : 8));
		offer.resize(8);
	}
	REQUIRE(offer == (qp->device.limits.can_invalidate ?
				  greeting('?', 0, 0, version) :
				  Data()));
	return begin_step(RDMAXX_CM_ESTABLISHED);
}

int rdmaxx_cm_wait(rdmaxx_cm *, u32 timeout_ms)
{
	if (std::exchange(the->completed, false))
		return 0;
	the->now_ms += timeout_ms;
	return -ETIMEDOUT;
}

void rdmaxx_cm_complete(rdmaxx_cm *)
{
	the->completed = true;
}

void rdmaxx_cm_reinit(rdmaxx_cm *)
{
	the->completed = false;
}
