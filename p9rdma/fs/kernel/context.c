// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* A mount's source and options. */
#include <linux/seq_file.h>

#include "fs.h"

struct context {
	struct p9rdma_options options;
	char *address;
	bool has_acls, has_xattrs, has_delegations;
	struct p9rdma_entry root;
};

static const struct p9rdma_options usual = {
	.sq_depth = 32,
	.rq_depth = 32,
	.timeout_ms = 30000,
	.msize = P9RDMA_MAX_MSIZE,
	.port = 5640,
	.needs_handles = true,
};

enum {
	OPT_ADDR,
	OPT_PORT,
	OPT_SQ,
	OPT_RQ,
	OPT_TIMEOUT,
	OPT_MSIZE,
	OPT_PRIVPORT,
	OPT_ACL,
	OPT_XATTR,
	OPT_DELEGATIONS,
	OPT_ID,
};

const struct fs_parameter_spec p9rdma_parameters[] = {
	fsparam_string("addr", OPT_ADDR),
	fsparam_u32("port", OPT_PORT),
	fsparam_u32("sq", OPT_SQ),
	fsparam_u32("rq", OPT_RQ),
	fsparam_u32("timeout", OPT_TIMEOUT),
	fsparam_u32("msize", OPT_MSIZE),
	fsparam_flag("privport", OPT_PRIVPORT),
	fsparam_flag_no("acl", OPT_ACL),
	fsparam_flag_no("xattr", OPT_XATTR),
	fsparam_flag_no("delegations", OPT_DELEGATIONS),
	/* It is listed with the others, and so comes back in a remount. */
	fsparam_u64("p9rdma_id", OPT_ID),
	{}
};

/* A task that waits for a lock keeps one request in flight, so the depths are 2. */
static const struct {
	u32 least, most;
} ranges[] = {
	[OPT_PORT] = { 1, U16_MAX },
	[OPT_SQ] = { 2, U16_MAX },
	[OPT_RQ] = { 2, U16_MAX },
	[OPT_TIMEOUT] = { 1, S32_MAX },
	[OPT_MSIZE] = { 4096, P9RDMA_MAX_MSIZE },
};

static int p9rdma_parse_param(struct fs_context *fc, struct fs_parameter *param)
{
	struct context *context = fc->fs_private;
	struct p9rdma_options *options = &context->options;
	struct fs_parse_result result;
	const int option = fs_parse(fc, p9rdma_parameters, param, &result);

	if (option < 0)
		return option;
	if (option < ARRAY_SIZE(ranges) && ranges[option].most &&
	    (result.uint_32 < ranges[option].least ||
	     result.uint_32 > ranges[option].most))
		return invalfc(fc, "%s must be %u to %u", param->key,
			       ranges[option].least, ranges[option].most);
	switch (option) {
	case OPT_ADDR:
		swap(context->address, param->string);
		break;
	case OPT_PORT:
		options->port = result.uint_32;
		break;
	case OPT_SQ:
		options->sq_depth = result.uint_32;
		break;
	case OPT_RQ:
		options->rq_depth = result.uint_32;
		break;
	case OPT_TIMEOUT:
		options->timeout_ms = result.uint_32;
		break;
	case OPT_MSIZE:
		options->msize = result.uint_32;
		break;
	case OPT_PRIVPORT:
		options->privport = true;
		break;
	case OPT_ACL:
		context->has_acls = !result.negated;
		break;
	case OPT_XATTR:
		context->has_xattrs = !result.negated;
		break;
	case OPT_DELEGATIONS:
		context->has_delegations = !result.negated;
		break;
	}
	return 0;
}

static bool has_acls(const struct context *context)
{
	return IS_ENABLED(CONFIG_FS_POSIX_ACL) && context->has_acls &&
	       context->has_xattrs;
}

static int fill_super(struct super_block *sb, struct fs_context *fc)
{
	const struct context *context = fc->fs_private;

	return p9rdma_fill_super(sb, &context->root);
}

/* Of HOST:/PATH, where the host may be in brackets. */
static char *host_in(const char *source, const char *colon)
{
	const bool is_enclosed = source[0] == '[' && colon[-1] == ']';

	return kstrndup(source + is_enclosed, colon - source - 2 * is_enclosed,
			GFP_KERNEL);
}

/* It connects before there is a superblock, whose lock others would wait for. */
static int p9rdma_get_tree(struct fs_context *fc)
{
	const char *colon = fc->source ? strstr(fc->source, ":/") : NULL;
	struct context *context = fc->fs_private;
	struct p9rdma_super *super;
	int err;

	if (!colon || colon == fc->source)
		return invalfc(fc, "the source must be HOST:/PATH");
	if (!context->address)
		context->address = host_in(fc->source, colon);
	if (!context->address)
		return -ENOMEM;
	super = p9rdma_start_super(fc, &context->options, context->address,
				   colon + 1, &context->root);
	if (IS_ERR(super))
		return PTR_ERR(super);
	super->has_acls = has_acls(context);
	super->has_xattrs = context->has_xattrs;
	if (context->has_delegations)
		p9rdma_start_leasing(super);
	fc->s_fs_info = super;
	err = get_tree_nodev(fc, fill_super);
	/* Unless a superblock has taken it. */
	if (fc->s_fs_info)
		p9rdma_stop_super(fc->s_fs_info);
	fc->s_fs_info = NULL;
	return err;
}

static const char *first_change(const struct context *context,
				const struct p9rdma_super *super)
{
	const struct p9rdma_options *new = &context->options;
	const struct p9rdma_options *old = &super->mount.options;

	if (context->address && strcmp(context->address, super->mount.source))
		return "addr";
	if (new->port != old->port)
		return "port";
	if (new->sq_depth != old->sq_depth)
		return "sq";
	if (new->rq_depth != old->rq_depth)
		return "rq";
	if (new->timeout_ms != old->timeout_ms)
		return "timeout";
	if (new->msize != old->msize)
		return "msize";
	if (new->privport != old->privport)
		return "privport";
	if (context->has_xattrs != super->has_xattrs)
		return "xattr";
	if (context->has_delegations != super->has_delegations)
		return "delegations";
	return has_acls(context) != super->has_acls ? "acl" : NULL;
}

static int p9rdma_reconfigure(struct fs_context *fc)
{
	struct super_block *sb = fc->root->d_sb;
	const char *changed = first_change(fc->fs_private, p9rdma_sb(sb));

	if (changed)
		return invalfc(
			fc,
			"a remount cannot change %s; unmount, and mount again",
			changed);
	sync_filesystem(sb);
	return 0;
}

static void free_context(struct fs_context *fc)
{
	struct context *context = fc->fs_private;

	kfree(context->address);
	kfree(context);
}

static const struct fs_context_operations context_ops = {
	.parse_param = p9rdma_parse_param,
	.get_tree = p9rdma_get_tree,
	.reconfigure = p9rdma_reconfigure,
	.free = free_context,
};

int p9rdma_init_fs_context(struct fs_context *fc)
{
	struct context *context = kzalloc(sizeof(*context), GFP_KERNEL);
	const struct p9rdma_super *super =
		fc->root ? p9rdma_sb(fc->root->d_sb) : NULL;

	if (!context)
		return -ENOMEM;
	context->options = super ? super->mount.options : usual;
	context->has_acls = !super || super->has_acls;
	context->has_xattrs = !super || super->has_xattrs;
	context->has_delegations = !super || super->has_delegations;
	fc->fs_private = context;
	fc->ops = &context_ops;
	return 0;
}

static void show_number(struct seq_file *file, const char *name, u32 value,
			u32 usual_value)
{
	if (value != usual_value)
		seq_printf(file, ",%s=%u", name, value);
}

int p9rdma_show_options(struct seq_file *file, struct dentry *root)
{
	const struct p9rdma_super *super = p9rdma_sb(root->d_sb);
	const struct p9rdma_options *options = &super->mount.options;

	seq_show_option(file, "addr", super->mount.source);
	show_number(file, "port", options->port, usual.port);
	show_number(file, "sq", options->sq_depth, usual.sq_depth);
	show_number(file, "rq", options->rq_depth, usual.rq_depth);
	show_number(file, "timeout", options->timeout_ms, usual.timeout_ms);
	show_number(file, "msize", options->msize, usual.msize);
	seq_printf(file, "%s%s%s,p9rdma_id=%llu",
		   super->has_delegations ? "" : ",nodelegations",
		   options->privport ? ",privport" : "",
		   !super->has_xattrs ? ",noxattr" :
		   !super->has_acls   ? ",noacl" :
					"",
		   super->mount.stats.id);
	return 0;
}
