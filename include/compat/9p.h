/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* How the 9P client differs between kernels. See scripts/probes/. */
#ifndef RDMAXX_COMPAT_9P_H
#define RDMAXX_COMPAT_9P_H

#include <linux/fs_context.h>
#include <linux/module.h>
#include <linux/nsproxy.h>
#include <linux/uio.h>
#include <linux/version.h>
#include <net/9p/9p.h>
#include <net/9p/client.h>
#include <net/9p/transport.h>

#include "probes.h"

struct compat_9p_mount {
	const char *source;
	struct net *net;
	u32 sq_depth;
	u32 rq_depth;
	u32 timeout_ms;
	u16 port;
	bool privport;
	bool caches_writes; /* and writes them back through any open fid */
};

/* In a number given to cache=, as the kernel's documentation of 9P has it. */
#define COMPAT_9P_CACHE_WRITEBACK 0b100

#if HAVE_9P_FS_CONTEXT

static inline struct compat_9p_mount compat_9p_mount(struct fs_context *fc)
{
	const struct v9fs_context *context = fc->fs_private;

	return (struct compat_9p_mount){
		.source = fc->source,
		.net = fc->net_ns,
		.sq_depth = context->rdma_opts.sq_depth,
		.rq_depth = context->rdma_opts.rq_depth,
		.timeout_ms = context->rdma_opts.timeout,
		.port = context->rdma_opts.port,
		.privport = context->rdma_opts.privport,
		.caches_writes = context->session_opts.cache &
				 COMPAT_9P_CACHE_WRITEBACK,
	};
}

/* What a transport's create() takes after the client, for the above. */
#define COMPAT_9P_CREATE_PARAMETERS struct fs_context *fc
#define COMPAT_9P_CREATE_ARGUMENTS fc

#else

#define P9_RDMA_PORT 5640
#define P9_RDMA_SQ_DEPTH 32
#define P9_RDMA_RQ_DEPTH 32
#define P9_RDMA_TIMEOUT 30000

/* What follows @name in the last option that starts with it, or NULL. */
static inline const char *compat_9p_option(const char *list, const char *name)
{
	const char *found = NULL;

	for (; list; list = strchr(list, ',')) {
		list += *list == ',';
		if (str_has_prefix(list, name))
			found = list + strlen(name);
	}
	return found;
}

/* 0, which no option allows, if it is malformed or above @most. */
static inline u32 compat_9p_number(const char *list, const char *name,
				   u32 usual, u32 most)
{
	const char *text = compat_9p_option(list, name);
	char digits[16] = "";
	u32 value;

	if (!text)
		return usual;
	if (strcspn(text, ",") < sizeof(digits))
		memcpy(digits, text, strcspn(text, ","));
	return kstrtou32(digits, 0, &value) || value > most ? 0 : value;
}

static inline bool compat_9p_caches_writes(const char *list)
{
	const char *mode = compat_9p_option(list, "cache=") ?: "none";

	if (!HAVE_9P_SHARED_WRITEBACK_FID)
		return false;
	return str_has_prefix(mode, "mmap") || str_has_prefix(mode, "loose") ||
	       str_has_prefix(mode, "fscache") ||
	       compat_9p_number(list, "cache=", 0, ~0) &
		       COMPAT_9P_CACHE_WRITEBACK;
}

static inline struct compat_9p_mount compat_9p_mount(const char *source,
						     const char *list)
{
	const char *privport = compat_9p_option(list, "privport");

	return (struct compat_9p_mount){
		.source = source,
		.net = current->nsproxy->net_ns,
		.sq_depth = compat_9p_number(list, "sq=", P9_RDMA_SQ_DEPTH, ~0),
		.rq_depth = compat_9p_number(list, "rq=", P9_RDMA_RQ_DEPTH, ~0),
		.timeout_ms =
			compat_9p_number(list, "timeout=", P9_RDMA_TIMEOUT, ~0),
		.port = compat_9p_number(list, "port=", P9_RDMA_PORT, U16_MAX),
		.privport = privport && !strcspn(privport, ","),
		.caches_writes = compat_9p_caches_writes(list),
	};
}

#define COMPAT_9P_CREATE_PARAMETERS const char *source, char *list
#define COMPAT_9P_CREATE_ARGUMENTS source, list

#endif

/*
 * When a write is cut short and then fails, as on a full disk, netfs has 9P
 * write the rest again at the first offset, and reports success. Linux 7.3 gets
 * an unbuffered write right, which no probe can see. A small write has no @data
 * to tell by.
 */
static inline bool compat_9p_garbles_short_write(const struct iov_iter *data)
{
	return KERNEL_VERSION(7, 3, 0) > LINUX_VERSION_CODE || !data ||
	       !iov_iter_is_bvec(data);
}

/* An inode's number is its qid's path plus 2. */
static inline u64 compat_9p_ino_of(const struct p9_qid *qid)
{
	return qid->path + 2;
}

static inline u64 compat_9p_path_of(const struct inode *inode)
{
	return inode->i_ino - 2;
}

#endif /* RDMAXX_COMPAT_9P_H */
