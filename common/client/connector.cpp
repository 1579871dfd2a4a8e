// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "connector.hpp"

#include <rdmaxx/lock.hpp>

namespace rdmaxx::client
{
namespace
{

constexpr u8 most_peer_reads = 16;
/* To rxe, 7 would mean for ever. */
constexpr u8 transport_retries = 6;
/* It does mean that here. A slow server may have no Receive for a while. */
constexpr u8 rnr_retries = 7;

} // namespace

Error Connector::resolve(SourcePort &port)
{
	endpoint_.cm_id_.reset(rdmaxx_cm_create_id(cm_));
	if (!endpoint_.cm_id_)
		return Error::no_memory;
	CHECK(bind(port));
	CHECK(resolve_address());
	return await(State::addr_resolved,
		     rdmaxx_cm_resolve_route(cm_, left_ms()));
}

Error Connector::connect(ConstBytes private_data)
{
	const rdmaxx_conn_param param = {
		.private_data = private_data.data(),
		.private_data_len = static_cast<u8>(private_data.size()),
		.responder_resources = static_cast<u8>(min<u32>(
			endpoint_.limits().peer_reads, most_peer_reads)),
		/* For the Watchdog's probe, which on iWARP must be a Read. */
		.initiator_depth = endpoint_.is_iwarp_,
		.retry_count = transport_retries,
		.rnr_retry_count = rnr_retries,
	};

	return await(State::route_resolved,
		     rdmaxx_qp_connect(endpoint_.qp(), &param));
}

Error Connector::bind(SourcePort &port)
{
	if (port == SourcePort::any)
		return Error::none;

	const Error error = bind_privileged();

	if (error == Error::none)
		port = SourcePort::privileged;
	if (port == SourcePort::privileged ||
	    (error != Error::privport_denied && error != Error::privport_taken))
		return error;
	port = SourcePort::any;
	return Error::none;
}

/*
 * siw binds the same port in TCP, where it may be in use or lingering from an
 * earlier mount. So the first pass leaves those out.
 */
Error Connector::bind_privileged()
{
	constexpr u32 first = 665, ports = 1024 - first;
	const u32 start = rdmaxx_random_below(ports);

	for (u32 i = 0; i < 2 * ports; i++) {
		const u16 port = first + (start + i) % ports;

		if (i < ports && rdmaxx_cm_tcp_has_port(cm_, port))
			continue;

		const int status = rdmaxx_cm_bind(cm_, port);

		if (status != -RDMAXX_EADDRINUSE)
			return cause_of(status, State::init);
	}
	return Error::privport_taken;
}

/* The kernel can miss a quick ARP reply until its timeout, so ask often. */
Error Connector::resolve_address()
{
	constexpr u32 attempt_ms = 250;

	do {
		CHECK(await(State::init,
			    rdmaxx_cm_resolve_addr(cm_, min(left_ms(),
							    attempt_ms))));

		const MutexGuard guard(lock_);

		if (endpoint_.state() != State::init)
			return endpoint_.cause();
	} while (rdmaxx_now_ms() < deadline_ms_);
	return Error::no_neighbour;
}

/* Waits for the step that leaves @from, which began with @status. */
Error Connector::await(State from, int status)
{
	if (!status)
		status = rdmaxx_cm_wait(cm_, left_ms());
	CHECK(cause_of(status, from));

	const MutexGuard guard(lock_);

	return endpoint_.cause();
}

u32 Connector::left_ms() const
{
	const u64 now = rdmaxx_now_ms();

	return now < deadline_ms_ ? deadline_ms_ - now : 1;
}

} // namespace rdmaxx::client
