/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The messages that p9rdma.ko reads in place, by their layout. */
#pragma once

#include <rdmaxx/9p/wire.hpp>

namespace p9rdma
{

/* Whether, in a mount that resumes, its reply ends in a handle and its length. */
constexpr bool gives_handle(u8 type)
{
	return type == tattach || type == twalk || type == tlopen ||
	       type == tlcreate;
}

/* Tread, Treaddir and Twrite */
struct Transfer {
	Header header;
	Le32 fid;
	Le64 offset;
	Le32 count;
};

struct PlacedTransfer {
	Transfer transfer;
	Le32 key;
	Le64 address;
};

/* Rread, Rreaddir and Rwrite, with a count; Rlerror; Tclunk, with a fid. */
struct WordMessage {
	Header header;
	Le32 word;
};

struct Flush {
	Header header;
	Le16 old_tag;
};

/* Tlock, without the client's name that ends it. */
struct LockRequest {
	enum Type : u8 { shared, exclusive, unlocked };
	enum Status : u8 { granted, blocked };
	static constexpr u32 wait_flag = 1, reclaim_flag = 2;

	Header header;
	Le32 fid;
	u8 type;
	Le32 flags;
	Le64 start;
	Le64 length;
	Le32 process;
};

struct LockReply {
	Header header;
	u8 status;
};

/* Tgetlock, without the client's name that ends it. */
struct LockTest {
	Header header;
	Le32 fid;
	u8 type;
	Le64 start;
	Le64 length;
	Le32 process;
};

/* Trestore, without the handle that ends it. */
struct Restore {
	Header header;
	Le32 fid;
	u8 open;
	Le16 handle_length;
};

} // namespace p9rdma
