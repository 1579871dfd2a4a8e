// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* A mount's life, and the work that no caller does. */
#undef pr_fmt
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/seq_file.h>
#include <linux/slab.h>

#include "adaptor.h"
#include "trace.h"

static __printf(2, 3) void p9rdma_log(const struct p9rdma_mount *mount,
				      const char *format, ...)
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
		   cause == RDMAXX_ERROR_lock_lost ? "inode on the server" :
						     "files",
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

static void on_cm_event(struct rdmaxx_cm *cm,
			const struct rdmaxx_cm_event *event)
{
	struct p9rdma_mount *mount = container_of(cm, struct p9rdma_mount, cm);

	p9rdma_nofs(p9rdma_on_cm_event(mount->trans, event));
}

static void on_unattended(struct work_struct *work)
{
	struct p9rdma_mount *mount =
		container_of(work, struct p9rdma_mount, unattended);

	p9rdma_nofs(p9rdma_on_device_event(mount->trans,
					   READ_ONCE(mount->failure)));
}

static void on_tick(struct work_struct *work)
{
	struct p9rdma_mount *mount =
		container_of(work, struct p9rdma_mount, tick.work);

	p9rdma_nofs(
		p9rdma_on_tick(mount->trans, READ_ONCE(mount->client->status) ==
						     BeginDisconnect));
}

static void on_teardown(struct work_struct *work)
{
	p9rdma_nofs(p9rdma_tear_down(
		container_of(work, struct p9rdma_mount, teardown)->trans));
}

static void on_reconnect(struct work_struct *work)
{
	struct p9rdma_caller caller = {
		.mount =
			container_of(work, struct p9rdma_mount, reconnect.work),
		.task = current,
	};

	/* So that it cannot bring the last connection's failure to the next. */
	flush_work(&caller.mount->unattended);
	WRITE_ONCE(caller.mount->failure, 0);
	p9rdma_nofs(p9rdma_reconnect(caller.mount->trans, &caller.call));
}

static void on_sync(struct work_struct *work)
{
	struct p9rdma_caller caller = {
		.mount = container_of(work, struct p9rdma_mount, sync),
		.task = current,
	};

	p9rdma_nofs(p9rdma_sync(caller.mount->trans, &caller.call));
}

void p9rdma_schedule_sync(struct p9rdma_mount *mount)
{
	queue_work(p9rdma_reconnect_wq, &mount->sync);
}

void p9rdma_schedule_tick(struct p9rdma_mount *mount)
{
	queue_delayed_work(p9rdma_wq, &mount->tick, HZ);
}

void p9rdma_schedule_teardown(struct p9rdma_mount *mount)
{
	queue_work(p9rdma_wq, &mount->teardown);
}

void p9rdma_schedule_reconnect(struct p9rdma_mount *mount, u32 delay_ms)
{
	queue_delayed_work(p9rdma_reconnect_wq, &mount->reconnect,
			   msecs_to_jiffies(delay_ms));
}

void p9rdma_refuse_requests(struct p9rdma_mount *mount)
{
	WRITE_ONCE(mount->outage_start, 0);
	p9_client_disconnect(mount->client);
}

static void free_mount(struct p9rdma_mount *mount)
{
	rdmaxx_stats_destroy(&mount->stats);
	mutex_destroy(&mount->req_lock);
	rdmaxx_cm_destroy(&mount->cm);
	kfree(mount->source);
	kfree(mount);
}

static void destroy_engine(struct p9rdma_mount *mount)
{
	trace_rdmaxx_9p_close(mount);
	cancel_delayed_work_sync(&mount->reconnect);
	flush_work(&mount->teardown);
	p9rdma_tear_down(mount->trans);
	cancel_work_sync(&mount->sync);
	cancel_work_sync(&mount->unattended);
	p9rdma_destroy(mount->trans);
}

/* On iWARP this waits, unkillably, until the card gives its attempt up. */
static void on_discard(struct work_struct *work)
{
	struct p9rdma_mount *mount =
		container_of(work, struct p9rdma_mount, discard);

	destroy_engine(mount);
	free_mount(mount);
}

static struct p9rdma_mount *make_mount(struct p9_client *client,
				       const struct compat_9p_mount *from)
{
	struct p9rdma_mount *mount = kzalloc(sizeof(*mount), GFP_KERNEL);

	if (!mount)
		return NULL;
	mount->client = client;
	rdmaxx_cm_init(&mount->cm, from->net);
	mount->options = (struct p9rdma_options){
		.sq_depth = from->sq_depth,
		.rq_depth = from->rq_depth,
		.timeout_ms = from->timeout_ms,
		.msize = client->msize,
		.legacy_msize = READ_ONCE(p9rdma_legacy_msize),
		.legacy_requests = READ_ONCE(p9rdma_legacy_requests),
		.port = from->port,
		.privport = from->privport,
		.caches_writes = from->caches_writes,
	};
	mount->cm.on_event = on_cm_event;
	mount->cm.endpoint.completed = p9rdma_on_completion;
	mount->cm.endpoint.failed = p9rdma_on_failure;
	mutex_init(&mount->req_lock);
	spin_lock_init(&mount->signal_lock);
	INIT_LIST_HEAD(&mount->callers);
	INIT_WORK(&mount->unattended, on_unattended);
	INIT_WORK(&mount->sync, on_sync);
	INIT_WORK(&mount->teardown, on_teardown);
	INIT_WORK(&mount->discard, on_discard);
	INIT_DELAYED_WORK(&mount->reconnect, on_reconnect);
	INIT_DELAYED_WORK(&mount->tick, on_tick);

	mount->source = kstrdup(from->source ?: "", GFP_KERNEL);
	if (mount->source && !rdmaxx_stats_init(&mount->stats))
		mount->trans = p9rdma_create(
			&(struct p9rdma_objects){ mount, &mount->cm,
						  &mount->req_lock },
			&mount->options);
	if (mount->trans)
		return mount;
	free_mount(mount);
	return NULL;
}

int p9rdma_open(struct p9_client *client, const struct compat_9p_mount *from)
{
	struct p9rdma_mount *mount = make_mount(client, from);
	int msize;

	if (!mount)
		return -ENOMEM;
	client->trans = mount;
	client->status = Connected;
	msize = p9rdma_connect(mount->trans, mount->source);
	if (msize < 0) {
		p9rdma_close(client);
		return msize;
	}
	client->msize = msize;
	rdmaxx_stats_publish(&mount->stats);
	trace_rdmaxx_9p_mount(mount);
	return 0;
}

void p9rdma_close(struct p9_client *client)
{
	struct p9rdma_mount *mount = client->trans;
	bool is_quick;

	rdmaxx_stats_unpublish(&mount->stats);
	is_quick = p9rdma_unmount(mount->trans);
	/* From here on the engine uses the client no more. */
	cancel_delayed_work_sync(&mount->tick);
	p9rdma_release_all_fids(mount);
	client->trans = NULL;
	if (is_quick)
		on_discard(&mount->discard);
	else
		queue_work(p9rdma_wq, &mount->discard);
}

/* As 9pnet_rdma shows them, and then what ties a mount point to its statistics. */
int p9rdma_show_options(struct seq_file *file, struct p9_client *client)
{
	const struct p9rdma_mount *mount = client->trans;
	const struct p9rdma_options *options = &mount->options;
	const struct {
		const char *name;
		u32 value, usual;
	} numbers[] = {
		{ "port", options->port, P9_RDMA_PORT },
		{ "sq", options->sq_depth, P9_RDMA_SQ_DEPTH },
		{ "rq", options->rq_depth, P9_RDMA_RQ_DEPTH },
		{ "timeout", options->timeout_ms, P9_RDMA_TIMEOUT },
	};

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		if (numbers[i].value != numbers[i].usual)
			seq_printf(file, ",%s=%u", numbers[i].name,
				   numbers[i].value);
	}
	seq_printf(file, "%s,p9rdma_id=%llu",
		   options->privport ? ",privport" : "", mount->stats.id);
	return 0;
}
