/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Fills one Write chunk or Reply chunk, from its start. */
#pragma once

#include "protocol/reply_plan.hpp"
#include "rdma_builder.hpp"

namespace svcrdma
{

/* This is the @data of svc_rdma_xb_write(). */
class ChunkWriter {
public:
	ChunkWriter(RdmaBuilder &builder, const Chunk &chunk)
		: builder_(builder), cursor_(chunk), room_(chunk.length)
	{
	}

	/* Appends @range of @xdr, by way of svc_rdma_xb_write(). */
	Error append(const xdr_buf &xdr, Range range);

private:
	friend int ::svc_rdma_xb_write(const xdr_buf *xdr, void *data);

	Error append_all(const xdr_buf &xdr);

	RdmaBuilder &builder_;
	ChunkCursor cursor_;
	u32 room_;
	Error error_ = Error::none; /* the cause behind the last errno */
};

} // namespace svcrdma
