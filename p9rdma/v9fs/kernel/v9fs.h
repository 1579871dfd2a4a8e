/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What the files that face the kernel's 9P client share. */
#ifndef P9RDMA_V9FS_H
#define P9RDMA_V9FS_H

#include <compat/9p.h>
#include <p9rdma/kernel/adaptor.h>
#include <p9rdma/v9fs/boundary.h>

/* A p9_client's transport. */
struct p9rdma_transport {
	struct p9rdma_mount mount;
	struct p9rdma_v9fs *engine;
	struct p9_client *client;
	struct super_block *super; /* if it was found. It outlasts any open. */
	bool has_sought_super;
	bool has_acls; /* by that superblock */
	u32 fids_held_below; /* under the mount's lock */
};

#define p9rdma_transport_of(its_mount) \
	container_of(its_mount, struct p9rdma_transport, mount)

/* request.c */
int p9rdma_zc_request(struct p9_client *client, struct p9_req_t *req,
		      struct iov_iter *in, struct iov_iter *out, int in_length,
		      int out_length, int in_header_length);
void p9rdma_release_all_fids(struct p9rdma_transport *trans);

/* super.c */
void p9rdma_find_super(struct p9rdma_transport *trans);

#endif /* P9RDMA_V9FS_H */
