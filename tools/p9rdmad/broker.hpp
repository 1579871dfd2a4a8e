/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * All that the front end can say to the supervisor: that it is listening, and
 * that it wants a socket to a back end.
 */
#pragma once

#include <mutex>

#include "system.hpp"

namespace p9rdmad
{

enum class Ask : char { nothing, listening, backend };

/* The front end's side. */
class Broker {
public:
	explicit Broker(Fd socket) : socket_(std::move(socket))
	{
	}

	void report_listening();
	/* From any thread. */
	Fd open_backend();

private:
	Fd socket_;
	std::mutex mutex_;
};

/* The supervisor's side. Ask::nothing if the front end has gone. */
Ask take_ask(const Fd &socket);
/* An empty @backend says that there is none to be had. */
void give_backend(const Fd &socket, const Fd &backend);

} // namespace p9rdmad
