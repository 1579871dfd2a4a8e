// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* For a module that carries RPC: its side of rdmaxx/xdr.h. */
#include <linux/sunrpc/xdr.h>

#include <rdmaxx/xdr.h>

#define SAME_PLACE(member)                   \
	(offsetof(struct xdr_buf, member) == \
	 offsetof(struct rdmaxx_xdr, member))
static_assert(SAME_PLACE(head) && SAME_PLACE(tail) && SAME_PLACE(pages) &&
	      SAME_PLACE(page_base) && SAME_PLACE(page_len) && SAME_PLACE(len));
static_assert(sizeof(struct xdr_buf) == sizeof(struct rdmaxx_xdr));
static_assert(offsetof(struct kvec, iov_len) ==
	      offsetof(struct rdmaxx_kvec, iov_len));

bool rdmaxx_xdr_copy(const struct xdr_buf *xdr, u32 offset, u32 length,
		     void *to)
{
	return !read_bytes_from_xdr_buf(xdr, offset, to, length);
}
