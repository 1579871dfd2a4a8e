/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* One attempt to connect, in a task that waits for each step of it. */
#pragma once

#include "endpoint.hpp"

namespace rdmaxx::client
{

enum class SourcePort : u8 { any, privileged_if_free, privileged };

/* Each function runs without the endpoint's mutex. */
class Connector {
public:
	/* @timeout_ms is for all the steps together. */
	Connector(Endpoint &endpoint, mutex *lock, u32 timeout_ms)
		: endpoint_(endpoint), cm_(endpoint.cm_), lock_(lock),
		  deadline_ms_(rdmaxx_now_ms() + timeout_ms)
	{
	}

	/*
	 * Finds the device and the route. A server may know a client by its kind of
	 * port, so @port becomes the kind that it got, for the next time.
	 */
	Error resolve(SourcePort &port);
	/* Once the endpoint has a queue pair. */
	Error connect(ConstBytes private_data);

private:
	Error bind(SourcePort &port);
	Error bind_privileged();
	Error resolve_address();
	Error await(State from, int status);
	u32 left_ms() const;

	Endpoint &endpoint_;
	rdmaxx_cm *const cm_;
	mutex *const lock_;
	const u64 deadline_ms_;
};

} // namespace rdmaxx::client
