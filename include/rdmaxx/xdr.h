/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* sunrpc's xdr_buf, for an engine to read. Valid as C and as C++. */
#ifndef RDMAXX_XDR_H
#define RDMAXX_XDR_H

#include <rdmaxx.h>

#ifdef __cplusplus
extern "C" {
#endif

struct rdmaxx_kvec {
	u8 *iov_base;
	size_t iov_len;
};

/* How the kernel lays out an xdr_buf. common/kernel/xdr.c asserts it. */
struct rdmaxx_xdr {
	struct rdmaxx_kvec head;
	struct rdmaxx_kvec tail;
	void *bvec;
	struct page **pages;
	u32 page_base;
	u32 page_len;
	u32 flags;
	u32 buflen;
	u32 len;
};

#ifdef __cplusplus
struct xdr_buf : rdmaxx_xdr {};
#else
struct xdr_buf;
#endif

/* Any context. False unless the bytes lie within @xdr. */
RDMAXX_MUST_CHECK bool rdmaxx_xdr_copy(const struct xdr_buf *xdr, u32 offset,
				       u32 length, void *to);

#ifdef __cplusplus
}
#endif

#endif /* RDMAXX_XDR_H */
