/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* An RPC message as sunrpc lays it out: a head, then some pages, then a tail. */
#pragma once

#include <rdmaxx/arithmetic.hpp>
#include <rdmaxx/result.hpp>
#include <rdmaxx/xdr.h>

namespace rdmaxx::rpcrdma
{

/* A part of the message. */
struct Range {
	u32 offset;
	u32 length;
};

inline u32 length_of(const xdr_buf &xdr)
{
	return xdr.head.iov_len + xdr.page_len + xdr.tail.iov_len;
}

/* False unless the bytes lie within @xdr. Most are in its head. */
inline bool copy_from(const xdr_buf &xdr, Range range, void *to)
{
	if (!fits(range.offset, range.length, xdr.head.iov_len))
		return rdmaxx_xdr_copy(&xdr, range.offset, range.length, to);
	__builtin_memcpy(to, xdr.head.iov_base + range.offset, range.length);
	return true;
}

/* The same memory, cut to @range, which must lie within it. */
Result<xdr_buf> subsegment(const xdr_buf &xdr, Range range);

} // namespace rdmaxx::rpcrdma
