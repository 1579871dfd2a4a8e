// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What a mount tells its administrator. */
#undef pr_fmt
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "adaptor.h"

void p9rdma_log(const struct p9rdma_mount *mount, const char *format, ...)
{
	va_list args;
	struct va_format message = { format, &args };

	va_start(args, format);
	pr_warn("%*pE port %u: %pV\n", (int)strnlen(mount->source, 80),
		mount->source, mount->options.port, &message);
	va_end(args);
}

void p9rdma_log_failure(struct p9rdma_mount *mount, enum rdmaxx_error cause,
			u32 status, bool was_up)
{
	WRITE_ONCE(mount->end_cause, cause);
	p9rdma_log(mount, "%s: %s%s%s",
		   was_up ? "connection lost" : "cannot mount",
		   rdmaxx_error_text(cause), status ? ": " : "",
		   status ? rdmaxx_status_text(status) : "");
}

u32 p9rdma_outage_ms(const struct p9rdma_mount *mount)
{
	const unsigned long start = READ_ONCE(mount->outage_start);

	return start ? jiffies_to_msecs(max_t(long, jiffies - start, 1)) : 0;
}

static void log_outage(const struct p9rdma_mount *mount, const char *what)
{
	const u32 status = mount->outage_status;

	p9rdma_log(mount, "%s: %s%s%s", what,
		   rdmaxx_error_text(mount->outage_cause), status ? ": " : "",
		   status ? rdmaxx_status_text(status) : "");
}

void p9rdma_note_outage(struct p9rdma_mount *mount, enum rdmaxx_error cause,
			u32 status, bool begins)
{
	WRITE_ONCE(mount->outage_cause, cause);
	mount->outage_status = status;
	if (!begins)
		return;
	WRITE_ONCE(mount->outage_start, jiffies ?: 1);
	log_outage(mount, "reconnecting");
}

void p9rdma_log_outage(struct p9rdma_mount *mount)
{
	char what[48];

	snprintf(what, sizeof(what), "still reconnecting after %u s",
		 p9rdma_outage_ms(mount) / 1000);
	log_outage(mount, what);
}

void p9rdma_note_resumed(struct p9rdma_mount *mount)
{
	p9rdma_log(mount, "reconnected after %u ms", p9rdma_outage_ms(mount));
	WRITE_ONCE(mount->outage_start, 0);
}

void p9rdma_log_loss(struct p9rdma_mount *mount, enum rdmaxx_error cause,
		     u64 which)
{
	p9rdma_count_error(mount, cause);
	p9rdma_log(mount, "%s (%s: %llu)", rdmaxx_error_text(cause),
		   cause == RDMAXX_ERROR_data_lost ? "files" :
						     "inode on the server",
		   which);
}

void p9rdma_note_connected(struct p9rdma_mount *mount,
			   const struct p9rdma_conn_info *info)
{
	mount->info = *info;
	strscpy(mount->device, mount->cm.endpoint.id->device->name,
		sizeof(mount->device));
	if (info->reads_denied)
		p9rdma_log(
			mount,
			"the server grants no RDMA Reads, so only TCP will notice a silent link, and not within 60 s");
	if (info->msize_lowered)
		p9rdma_log(
			mount,
			"lowering msize to %u, as the server does not say how large its buffers are; legacy_msize lifts this",
			info->msize);
}
