// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What /sys/module/p9rdma shows, and the tracepoints' code. */
#include "adaptor.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

#define RDMAXX_OBJECTS "mounts"
#define RDMAXX_OBJECT struct p9rdma_mount
#define RDMAXX_COUNTERS P9RDMA_COUNTERS
#define RDMAXX_GAUGES P9RDMA_GAUGES
#define RDMAXX_TOTALS P9RDMA_TOTALS
#define RDMAXX_STAT(name) p9rdma_stat_##name

/* clang-format off */
#define RDMAXX_ATTRS(X) \
	X(peer, "%pISpc", &object->addr) \
	X(device, "%s", object->device) \
	X(msize, "%u", READ_ONCE(object->client->msize)) \
	X(inline_size, "%u", object->info.inline_size) \
	X(credits, "%u", object->info.credits) \
	X(window, "%u", object->info.window) \
	X(extended, "%d", object->info.extended)

#define RDMAXX_CAUSES(X) \
	X(bug) X(no_memory) X(dma_map) X(no_region) X(registration) X(post) \
	X(queue_pair) X(device_too_small) X(bad_address) X(bad_port) \
	X(bad_depth) X(bad_timeout) X(privport_denied) X(privport_taken) \
	X(no_route) X(no_device) X(no_neighbour) X(no_answer) X(unreachable) \
	X(refused) X(not_allowed) X(needs_privport) X(server_full) \
	X(server_failed) X(bad_terms) X(interrupted) X(disconnected) \
	X(flushed) X(device_removed) X(link_failed) X(link_silent) X(forced) \
	X(bad_buffer) X(unknown_tag) X(reply_size) X(reply_too_large) \
	X(reply_type) X(reply_errno) X(truncated) X(call_too_large)
/* clang-format on */

#include <common/counters.c>

void p9rdma_note_connected(struct p9rdma_mount *mount,
			   const struct p9rdma_conn_info *info)
{
	mount->info = *info;
	strscpy(mount->device, mount->endpoint.id->device->name,
		sizeof(mount->device));
}

void p9rdma_count(struct p9rdma_mount *mount, enum p9rdma_counter counter,
		  s64 amount)
{
	rdmaxx_stats_add(&mount->stats, counter, amount);
}

void p9rdma_count_error(struct p9rdma_mount *mount, const char *cause)
{
	trace_rdmaxx_9p_error(mount->stats.id, cause);
	rdmaxx_stats_error(&mount->stats, cause);
}
