// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* For name_to_handle_at() and open_by_handle_at(). A handle is the server's. */
#include <linux/exportfs.h>

#include "fs.h"

/* A p9rdma_handle, padded to a word. The kernel's own types do not include it. */
#define FILEID_P9RDMA 0x9b

static size_t size_of(const struct p9rdma_handle *handle)
{
	return offsetof(struct p9rdma_handle, bytes) + handle->length;
}

static int p9rdma_encode_fh(struct inode *inode, u32 *words, int *nr_words,
			    struct inode *parent)
{
	const struct p9rdma_handle *handle = &p9rdma_i(inode)->handle;
	const int room = *nr_words;

	*nr_words = DIV_ROUND_UP(size_of(handle), sizeof(*words));
	if (parent || room < *nr_words)
		return FILEID_INVALID;
	words[*nr_words - 1] = 0;
	memcpy(words, handle, size_of(handle));
	return FILEID_P9RDMA;
}

static struct dentry *p9rdma_fh_to_dentry(struct super_block *sb,
					  struct fid *fid, int nr_words,
					  int type)
{
	const struct p9rdma_handle *given = (const void *)fid;
	struct p9rdma_entry entry = {};
	struct p9rdma_ask ask;
	int err;

	if (type != FILEID_P9RDMA || nr_words < 1 ||
	    given->length > P9RDMA_MAX_HANDLE ||
	    size_of(given) > nr_words * sizeof(u32))
		return ERR_PTR(-ESTALE);
	memcpy(&entry.handle, given, size_of(given));
	p9rdma_begin_for(&ask, p9rdma_sb(sb));
	ask.op.handle = &entry.handle;
	err = p9rdma_end(&ask, p9rdma_fs_find(&ask.op, &entry.status));
	if (err)
		return ERR_PTR(err);
	return d_obtain_alias(p9rdma_iget(sb, &entry, ask.stamp));
}

static struct dentry *p9rdma_get_parent(struct dentry *child)
{
	struct p9rdma_entry entry;
	struct p9rdma_ask ask;
	const int err = p9rdma_ask(&ask, d_inode(child), NULL, p9rdma_fs_lookup,
				   (struct p9rdma_text){}, &entry);

	if (err)
		return ERR_PTR(err);
	return d_obtain_alias(p9rdma_iget(child->d_sb, &entry, ask.stamp));
}

const struct export_operations p9rdma_export_ops = {
	.encode_fh = p9rdma_encode_fh,
	.fh_to_dentry = p9rdma_fh_to_dentry,
	.get_parent = p9rdma_get_parent,
	.flags = EXPORT_OP_NOWCC | EXPORT_OP_NOSUBTREECHK |
		 EXPORT_OP_REMOTE_FS | EXPORT_OP_NOATOMIC_ATTR,
};
