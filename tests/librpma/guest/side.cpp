// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "side.hpp"

#include <cstring>
#include <dlfcn.h>
#include <stdexcept>
#include <unistd.h>

static const char *setting(const char *name)
{
	const char *const value = getenv(name);

	if (!value)
		throw std::runtime_error(std::string(name) + " is not set");
	return value;
}

void must(int code, const char *call)
{
	if (code)
		throw std::runtime_error(std::string(call) + ": " +
					 rpma_err_2str(code));
}

bool is_server()
{
	static const bool server = !strcmp(setting("RPMA_ROLE"), "server");

	return server;
}

bool is_client()
{
	return !is_server();
}

const char *address()
{
	return setting("SERVER");
}

std::string next_port()
{
	static int port = 7200;

	return std::to_string(port++);
}

void meet()
{
	static const int partner = std::stoi(setting("RPMA_PARTNER"));
	char byte = 0;

	if (write(partner, &byte, 1) != 1 || read(partner, &byte, 1) != 1)
		throw std::runtime_error("the other side has gone");
}

void check_library()
{
	const std::string wanted = setting("LD_LIBRARY_PATH");
	void *const symbol = dlsym(RTLD_DEFAULT, "rpma_peer_new");
	Dl_info found;
	const std::string used =
		symbol && dladdr(symbol, &found) ? found.dli_fname : "built-in";

	if (used != wanted && used != wanted + "/librpma.so.0")
		throw std::runtime_error("running on " + used);
}

Side::Side(size_t size, int usage) : bytes(size)
{
	MUST(rpma_utils_get_ibv_context(address(),
					is_server() ?
						RPMA_UTIL_IBV_CONTEXT_LOCAL :
						RPMA_UTIL_IBV_CONTEXT_REMOTE,
					&device));
	MUST(rpma_peer_new(device, peer.out()));
	MUST(rpma_conn_cfg_new(cfg.out()));
	/* An emulated guest can stall for longer than the default. */
	MUST(rpma_conn_cfg_set_timeout(cfg, 20'000));
	MUST(rpma_mr_reg(peer, bytes.data(), size, usage, mr.out()));
	if (is_server())
		MUST(rpma_ep_listen(peer, address(), port.c_str(), ep.out()));
	meet();
}

void Side::request(Request &req)
{
	if (is_server())
		MUST(rpma_ep_next_conn_req(ep, cfg, req.out()));
	else
		MUST(rpma_conn_req_new(peer, address(), port.c_str(), cfg,
				       req.out()));
}

Link::Link(Side &side)
{
	Request req;

	side.request(req);
	establish(side, req);
}

Link::Link(Side &side, Request &req)
{
	establish(side, req);
}

void Link::establish(Side &side, Request &req)
{
	uint8_t descriptor[UINT8_MAX];
	size_t size;

	MUST(rpma_mr_get_descriptor_size(side.mr, &size));
	MUST(rpma_mr_get_descriptor(side.mr, descriptor));

	rpma_conn_private_data data = { descriptor,
					static_cast<uint8_t>(size) };

	MUST(rpma_conn_req_connect(req.out(), &data, conn.out()));
	if (const auto event = next_event(conn); event != RPMA_CONN_ESTABLISHED)
		throw std::runtime_error(rpma_utils_conn_event_2str(event));
	MUST(rpma_conn_get_private_data(conn, &data));
	MUST(rpma_mr_remote_from_descriptor(data.ptr, data.len, remote.out()));
	MUST(rpma_conn_get_cq(conn, &cq));
	MUST(rpma_conn_get_rcq(conn, &rcq));
	/* siw overlooks what arrives before its accept has returned. */
	if (side.is_iwarp())
		meet();
}

void Link::hang_up()
{
	meet();
	if (is_client())
		MUST(rpma_conn_disconnect(conn));
	if (const auto event = next_event(conn); event != RPMA_CONN_CLOSED)
		throw std::runtime_error(rpma_utils_conn_event_2str(event));
	if (is_server())
		MUST(rpma_conn_disconnect(conn));
}

rpma_conn_event next_event(rpma_conn *conn)
{
	rpma_conn_event event = RPMA_CONN_UNDEFINED;

	MUST(rpma_conn_next_event(conn, &event));
	return event;
}

ibv_wc next_completion(rpma_cq *cq)
{
	ibv_wc wc;
	int code;

	while ((code = rpma_cq_get_wc(cq, 1, &wc, nullptr)) ==
	       RPMA_E_NO_COMPLETION)
		MUST(rpma_cq_wait(cq));
	MUST(code);
	return wc;
}

ibv_wc next_success(rpma_cq *cq)
{
	const ibv_wc wc = next_completion(cq);

	if (wc.status != IBV_WC_SUCCESS)
		throw std::runtime_error(ibv_wc_status_str(wc.status));
	return wc;
}
