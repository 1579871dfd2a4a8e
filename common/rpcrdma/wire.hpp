/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* RPC-over-RDMA version 1 on the wire: RFC 8166 section 4, and RFC 8797. */
#pragma once

#include <rdmaxx/endian.hpp>

namespace rdmaxx::rpcrdma::wire
{

constexpr u32 version = 1;
constexpr u32 unit = 4;

enum Procedure : u32 { rdma_msg, rdma_nomsg, rdma_msgp, rdma_done, rdma_error };
enum ErrorCode : u32 { err_vers = 1, err_chunk };
enum Marker : u32 { absent, present };
enum Direction : u32 { rpc_call, rpc_reply };

/* The zero bytes that follow an XDR item of this length. */
constexpr u32 padding(u32 length)
{
	return -length % unit;
}

struct Fixed {
	Be32 xid;
	Be32 version;
	Be32 credits;
	Be32 procedure;
};

struct Segment {
	Be32 handle;
	Be32 length;
	Be64 offset;
};

/* Comes before each Segment in a Read list. */
struct ReadPrefix {
	Be32 marker;
	Be32 position;
};

/* The smallest header: the fixed fields, and three absent lists. */
struct Short {
	Fixed fixed;
	Be32 read_list;
	Be32 write_list;
	Be32 reply_chunk;
};

static_assert(sizeof(Short) == 28);

struct VersionRange {
	Be32 low;
	Be32 high;
};

/* RFC 5531: how any RPC message starts, and how a call goes on. */
struct RpcStart {
	Be32 xid;
	Be32 direction;
};

struct RpcTarget {
	Be32 rpc_version;
	Be32 program;
	Be32 version;
	Be32 procedure;
};

struct RpcAuth {
	Be32 flavor;
	Be32 length;
};

struct PrivateData {
	static constexpr u32 identifier = 0xf6ab0e18;
	static constexpr u8 known_version = 1;
	static constexpr u8 remote_invalidation = 1;
	static constexpr u32 size_unit = 1024;

	Be32 format;
	u8 version;
	u8 flags;
	u8 send_size; /* in size_units, less one */
	u8 receive_size;
};

} // namespace rdmaxx::rpcrdma::wire
