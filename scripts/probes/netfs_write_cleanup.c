// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * In Linux 6.12, a worker collects an unbuffered write and calls its cleanup().
 * The exported tracepoint is how we see that write fail.
 */
#include <linux/netfs.h>
#include <trace/events/netfs.h>

void *probe(struct netfs_io_request *write);
void *probe(struct netfs_io_request *write)
{
	return write->cleanup ? &__tracepoint_netfs_sreq : NULL;
}
