/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A 9P server that is already running. */
#pragma once

#include <sys/socket.h>

#include <tools/p9rdmad/base/system.hpp>

namespace p9rdmad
{

class Backend {
public:
	/* /SOCKET or HOST:PORT. Resolves it once, and checks that it answers. */
	explicit Backend(const std::string &address);

	/* Does not wait: a failure may show only when the socket is used. */
	Fd connect() const;

private:
	std::string name_;
	sockaddr_storage address_{};
	socklen_t length_ = 0;
};

} // namespace p9rdmad
