// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The data path. Each operation is checked, and becomes one work request. */
#include <endian.h>

#include "conn.hpp"
#include "srq.hpp"

using namespace rpma;

namespace
{

/* Where an operation reads or writes. With no region, it must be empty. */
struct Place {
	const Extent *region;
	size_t offset;

	bool holds(size_t len) const
	{
		return region ? region->holds(offset, len) : !offset && !len;
	}

	int refuse(size_t len) const
	{
		return region ? region->refuse(offset, len) : RPMA_E_INVAL;
	}
};

struct Operation {
	ibv_wr_opcode opcode;
	Place local;
	Place remote;
	size_t len;
	int flags;
	const void *context;
	uint32_t imm = 0;
	bool fenced = false;
};

[[gnu::cold, gnu::noinline]] int post_failed(const char *verb, int error)
{
	failed(error);
	return FAIL(PROVIDER, "%s(): %m%s", verb,
		    errno == ENOMEM ? "; the queue is full" : "");
}

/* Points @wr at @place, through @segment. */
void attach(auto &wr, ibv_sge &segment, Place place, size_t len)
{
	wr.next = nullptr;
	wr.sg_list = &segment;
	wr.num_sge = place.region ? 1 : 0;
	if (place.region)
		segment = place.region->segment(place.offset, len);
}

/* @op has been checked. */
[[gnu::always_inline]] inline int post(const rpma_conn &conn,
				       const Operation &op)
{
	constexpr int on_success = RPMA_F_COMPLETION_ALWAYS &
				   ~RPMA_F_COMPLETION_ON_ERROR;
	const Extent *const remote = op.remote.region;
	/* Not cleared: most of it is for other kinds of queue pair. */
	ibv_send_wr wr, *bad;
	ibv_sge segment;

	attach(wr, segment, op.local, op.len);
	/* siw gives every Read one segment, if need be an earlier request's. */
	if (op.opcode == IBV_WR_RDMA_READ && !remote && conn.peer.is_iwarp()) {
		segment = {};
		wr.num_sge = 1;
	}
	wr.wr_id = reinterpret_cast<uintptr_t>(op.context);
	wr.opcode = op.opcode;
	wr.imm_data = htobe32(op.imm);
	wr.wr.rdma.remote_addr = remote ? remote->address + op.remote.offset :
					  0;
	wr.wr.rdma.rkey = remote ? remote->key : 0;
	wr.send_flags = op.flags & on_success ? IBV_SEND_SIGNALED : 0;
	if (op.fenced)
		wr.send_flags |= IBV_SEND_FENCE;
	if (op.opcode != IBV_WR_RDMA_READ && op.len &&
	    op.len <= conn.max_inline)
		wr.send_flags |= IBV_SEND_INLINE;

	const int error = ibv_post_send(conn.qp, &wr, &bad);

	return error ? post_failed("ibv_post_send", error) : 0;
}

[[gnu::always_inline]] inline int post_message(const rpma_conn *conn,
					       const Operation &op)
{
	if (!conn || !op.flags)
		return RPMA_E_INVAL;
	if (!op.local.holds(op.len))
		return op.local.refuse(op.len);
	return post(*conn, op);
}

[[gnu::always_inline]] inline int post_rdma(const rpma_conn *conn,
					    const Operation &op)
{
	if (!op.local.region != !op.remote.region)
		return RPMA_E_INVAL;
	if (!op.remote.holds(op.len))
		return op.remote.refuse(op.len);
	return post_message(conn, op);
}

template <auto Verb, typename Queue>
[[gnu::always_inline]] inline int post_receive(Queue *queue, const char *verb,
					       Place place, size_t len,
					       const void *context)
{
	ibv_recv_wr wr, *bad;
	ibv_sge segment;

	if (!place.holds(len))
		return place.refuse(len);
	attach(wr, segment, place, len);
	wr.wr_id = reinterpret_cast<uintptr_t>(context);

	int error = Verb(queue, &wr, &bad);

	/* siw takes an empty receive only as one empty segment. */
	if (error && !place.region) [[unlikely]] {
		segment = {};
		wr.num_sge = 1;
		error = Verb(queue, &wr, &bad);
	}
	return error ? post_failed(verb, error) : 0;
}

int check_flush(const rpma_conn &conn, const rpma_mr_remote &dst, int type)
{
	switch (type) {
	case RPMA_FLUSH_TYPE_VISIBILITY:
		if (dst.usage & RPMA_MR_USAGE_FLUSH_TYPE_VISIBILITY)
			return 0;
		break;
	case RPMA_FLUSH_TYPE_PERSISTENT:
		if (!conn.remote_is_persistent)
			return FAIL(
				NOSUPP,
				"the other side has not declared direct writes to persistent memory; see rpma_conn_apply_remote_peer_cfg()");
		if (dst.usage & RPMA_MR_USAGE_FLUSH_TYPE_PERSISTENT)
			return 0;
		break;
	default:
		return RPMA_E_INVAL;
	}
	return FAIL(NOSUPP, "the region's usage lacks that type of flush");
}

} // namespace

int rpma_read(rpma_conn *conn, rpma_mr_local *dst, size_t dst_offset,
	      const rpma_mr_remote *src, size_t src_offset, size_t len,
	      int flags, const void *op_context)
{
	return post_rdma(conn, { .opcode = IBV_WR_RDMA_READ,
				 .local = { dst, dst_offset },
				 .remote = { src, src_offset },
				 .len = len,
				 .flags = flags,
				 .context = op_context });
}

int rpma_write(rpma_conn *conn, rpma_mr_remote *dst, size_t dst_offset,
	       const rpma_mr_local *src, size_t src_offset, size_t len,
	       int flags, const void *op_context)
{
	return post_rdma(conn, { .opcode = IBV_WR_RDMA_WRITE,
				 .local = { src, src_offset },
				 .remote = { dst, dst_offset },
				 .len = len,
				 .flags = flags,
				 .context = op_context });
}

int rpma_write_with_imm(rpma_conn *conn, rpma_mr_remote *dst, size_t dst_offset,
			const rpma_mr_local *src, size_t src_offset, size_t len,
			int flags, uint32_t imm, const void *op_context)
{
	return post_rdma(conn, { .opcode = IBV_WR_RDMA_WRITE_WITH_IMM,
				 .local = { src, src_offset },
				 .remote = { dst, dst_offset },
				 .len = len,
				 .flags = flags,
				 .context = op_context,
				 .imm = imm });
}

/*
 * This and the flush use plain opcodes. The native ones end the connection if
 * the other side lacks them, and nothing on the wire says whether it does.
 */
int rpma_atomic_write(rpma_conn *conn, rpma_mr_remote *dst, size_t dst_offset,
		      const char src[8], int flags, const void *op_context)
{
	constexpr size_t len = RPMA_ATOMIC_WRITE_ALIGNMENT;
	/* Inline data needs no key. */
	const Extent word = { reinterpret_cast<uintptr_t>(src), len, 0 };
	/* The fence holds it back until earlier flushes have finished. */
	const auto write = [&](const Extent *from, size_t offset) {
		return post_rdma(conn, { .opcode = IBV_WR_RDMA_WRITE,
					 .local = { from, offset },
					 .remote = { dst, dst_offset },
					 .len = len,
					 .flags = flags,
					 .context = op_context,
					 .fenced = true });
	};

	if (!conn || !src || dst_offset % len)
		return RPMA_E_INVAL;
	if (conn->max_inline < len) [[unlikely]]
		return conn->words.with_copy(src, write);
	return write(&word, 0);
}

int rpma_flush(rpma_conn *conn, rpma_mr_remote *dst, size_t dst_offset,
	       size_t len, rpma_flush_type type, int flags,
	       const void *op_context)
{
	if (!conn || !dst || !flags)
		return RPMA_E_INVAL;
	PASS_ON(check_flush(*conn, *dst, as_int(type)));
	if (!rdmaxx::fits(dst_offset, len, dst->size))
		return dst->refuse(dst_offset, len);
	if (!conn->peer.sink) [[unlikely]]
		PASS_ON(conn->peer.make_sink());

	/* A Read cannot pass earlier Writes. Keep it inside the region. */
	const size_t probe = rdmaxx::min(flush_size, dst->size);
	const size_t offset = rdmaxx::min(dst_offset, dst->size - probe);

	return post(*conn, { .opcode = IBV_WR_RDMA_READ,
			     .local = { &conn->peer.sink.load()->region, 0 },
			     .remote = { dst, offset },
			     .len = probe,
			     .flags = flags,
			     .context = op_context });
}

int rpma_send(rpma_conn *conn, const rpma_mr_local *src, size_t offset,
	      size_t len, int flags, const void *op_context)
{
	return post_message(conn, { .opcode = IBV_WR_SEND,
				    .local = { src, offset },
				    .remote = {},
				    .len = len,
				    .flags = flags,
				    .context = op_context });
}

int rpma_send_with_imm(rpma_conn *conn, const rpma_mr_local *src, size_t offset,
		       size_t len, int flags, uint32_t imm,
		       const void *op_context)
{
	return post_message(conn, { .opcode = IBV_WR_SEND_WITH_IMM,
				    .local = { src, offset },
				    .remote = {},
				    .len = len,
				    .flags = flags,
				    .context = op_context,
				    .imm = imm });
}

int rpma_recv(rpma_conn *conn, rpma_mr_local *dst, size_t offset, size_t len,
	      const void *op_context)
{
	if (!conn)
		return RPMA_E_INVAL;
	return post_receive<ibv_post_recv>(conn->qp, "ibv_post_recv",
					   { dst, offset }, len, op_context);
}

int rpma_conn_req_recv(rpma_conn_req *req, rpma_mr_local *dst, size_t offset,
		       size_t len, const void *op_context)
{
	if (!req || !dst)
		return RPMA_E_INVAL;
	return rpma_recv(req->conn.get(), dst, offset, len, op_context);
}

int rpma_srq_recv(rpma_srq *srq, rpma_mr_local *dst, size_t offset, size_t len,
		  const void *op_context)
{
	if (!srq)
		return RPMA_E_INVAL;
	return post_receive<ibv_post_srq_recv>(srq->queue.get(),
					       "ibv_post_srq_recv",
					       { dst, offset }, len,
					       op_context);
}
