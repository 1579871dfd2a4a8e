/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * One side of a program that rpma-pair runs. Both sides go through the same
 * code, and keep in step with meet(). $SERVER is the address of an RDMA device.
 * This is built against Debian's header and library, whichever it runs on.
 */
#pragma once

#include <librpma.h>
#include <memory>
#include <string>
#include <vector>

/* Throws unless the call returns 0. */
#define MUST(call) must(call, #call)
void must(int code, const char *call);

bool is_server();
bool is_client();
const char *address();
/* A new one each time, and the same on both sides. */
std::string next_port();
/* Returns once the other side has called it as often. */
void meet();

template <typename T, int (*Delete)(T **)> class Held {
public:
	Held() = default;
	Held(const Held &) = delete;

	~Held()
	{
		if (Delete(&object_))
			abort();
	}

	operator T *() const
	{
		return object_;
	}

	T **out()
	{
		return &object_;
	}

private:
	T *object_ = nullptr;
};

using Request = Held<rpma_conn_req, rpma_conn_req_delete>;
using PeerConfig = Held<rpma_peer_cfg, rpma_peer_cfg_delete>;
using Srq = Held<rpma_srq, rpma_srq_delete>;
using SrqConfig = Held<rpma_srq_cfg, rpma_srq_cfg_delete>;
using Local = Held<rpma_mr_local, rpma_mr_dereg>;
using Remote = Held<rpma_mr_remote, rpma_mr_remote_delete>;

inline constexpr int always = RPMA_F_COMPLETION_ALWAYS;
inline constexpr int on_error = RPMA_F_COMPLETION_ON_ERROR;
inline constexpr int any_usage = 0xff;

/* A peer, one region, and on the server an endpoint. */
struct Side {
	explicit Side(size_t size, int usage = any_usage);

	/* Made by the client, and taken from the endpoint by the server. */
	void request(Request &req);

	bool is_iwarp() const
	{
		return device->device->transport_type == IBV_TRANSPORT_IWARP;
	}

	const std::string port = next_port();
	std::vector<uint8_t> bytes;
	ibv_context *device = nullptr;
	Held<rpma_peer, rpma_peer_delete> peer;
	Held<rpma_conn_cfg, rpma_conn_cfg_delete> cfg;
	Held<rpma_ep, rpma_ep_shutdown> ep;
	Local mr;
};

/* An established connection, and the other side's region. */
struct Link {
	explicit Link(Side &side);
	Link(Side &side, Request &req);

	/* The client disconnects, and the server follows. */
	void hang_up();

	Held<rpma_conn, rpma_conn_delete> conn;
	Remote remote;
	rpma_cq *cq = nullptr;
	rpma_cq *rcq = nullptr;

private:
	void establish(Side &side, Request &req);
};

rpma_conn_event next_event(rpma_conn *conn);
/* Sleeps until there is one. */
ibv_wc next_completion(rpma_cq *cq);
/* The same, but throws unless it is a success. */
ibv_wc next_success(rpma_cq *cq);

/* Throws unless the library that rpma-pair asked for is the one in use. */
void check_library();
