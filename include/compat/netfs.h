/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* How netfs differs between kernels. See scripts/probes/. */
#ifndef RDMAXX_COMPAT_NETFS_H
#define RDMAXX_COMPAT_NETFS_H

#include <compat/9p.h>

#if HAVE_NETFS_WRITE_CLEANUP

#include <linux/magic.h>
#include <linux/netfs.h>
#include <trace/events/netfs.h>

/*
 * This netfs never passes a subrequest's error on to an unbuffered write, so a
 * write() that stored nothing returns 0. The 9P core does not show a transport
 * whose write it is sending, nor ask it at all once a mount has ended. Only this
 * tracepoint does, just before netfs collects the result.
 */
static inline void compat_netfs_on_subrequest(void *unused,
					      struct netfs_io_subrequest *part,
					      enum netfs_sreq_trace what)
{
	struct netfs_io_request *write = part->rreq;
	const struct p9_fid *fid = write->netfs_priv;

	if (what != netfs_sreq_trace_terminated ||
	    !test_bit(NETFS_SREQ_FAILED, &part->flags))
		return;
	if (write->origin != NETFS_UNBUFFERED_WRITE &&
	    write->origin != NETFS_DIO_WRITE)
		return;
	if (write->inode->i_sb->s_magic != V9FS_MAGIC ||
	    fid->clnt->trans_mod->owner != THIS_MODULE)
		return;
	/* Otherwise the short count is right. */
	if (part->start + part->transferred == write->start)
		write->error = part->error;
}

static inline int compat_netfs_report_write_errors(void)
{
	return register_trace_netfs_sreq(compat_netfs_on_subrequest, NULL);
}

static inline void compat_netfs_stop_reporting(void)
{
	unregister_trace_netfs_sreq(compat_netfs_on_subrequest, NULL);
	tracepoint_synchronize_unregister();
}

#else

static inline int compat_netfs_report_write_errors(void)
{
	return 0;
}

static inline void compat_netfs_stop_reporting(void)
{
}

#endif

#endif /* RDMAXX_COMPAT_NETFS_H */
