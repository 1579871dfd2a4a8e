// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "server.hpp"

using namespace svcrdma;

svcrdma_server *svcrdma_server_create(void)
{
	Box<svcrdma_server> server = make_box<svcrdma_server>().value();

	if (!server || server->held_limit.init() != Error::none ||
	    server->devices.init() != Error::none)
		return nullptr;
	return server.leak();
}

void svcrdma_server_destroy(svcrdma_server *server)
{
	destroy(server);
}

bool svcrdma_admit(u32 connections)
{
	return connections <= svcrdma_max_connections();
}
