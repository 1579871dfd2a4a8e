// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The open connections, for what must visit them all. No call comes here. */
#include <compat/shrinker.h>

#include "adaptor.h"

static DEFINE_MUTEX(registry_lock);
static LIST_HEAD(connections);
static unsigned int nr_connections;
static struct shrinker *shrinker;

struct svcrdma_server *svcrdma_server;

void svcrdma_register(struct svcrdma_xprt *xprt)
{
	mutex_lock(&registry_lock);
	list_add_tail(&xprt->registered, &connections);
	nr_connections++;
	mutex_unlock(&registry_lock);
}

void svcrdma_unregister(struct svcrdma_xprt *xprt)
{
	mutex_lock(&registry_lock);
	list_del(&xprt->registered);
	nr_connections--;
	mutex_unlock(&registry_lock);
}

/*
 * A server that stops detaches its connections one by one, and each teardown waits
 * for the card several times. This starts them all at once.
 */
void svcrdma_close_siblings(const struct svc_xprt *listener)
{
	struct svcrdma_xprt *xprt;

	mutex_lock(&registry_lock);
	list_for_each_entry(xprt, &connections, registered) {
		if (xprt->svc.xpt_server == listener->xpt_server &&
		    xprt->svc.xpt_net == listener->xpt_net)
			svcrdma_close(xprt, RDMAXX_ERROR_none, 0);
	}
	mutex_unlock(&registry_lock);
}

static void svcrdma_hasten_ticks(struct work_struct *work)
{
	struct svcrdma_xprt *xprt;

	mutex_lock(&registry_lock);
	list_for_each_entry(xprt, &connections, registered) {
		if (delayed_work_pending(&xprt->tick))
			mod_delayed_work(svcrdma_wq, &xprt->tick, 0);
		cond_resched();
	}
	mutex_unlock(&registry_lock);
}

static DECLARE_WORK(hasten_ticks, svcrdma_hasten_ticks);

void svcrdma_tick_all(void)
{
	queue_work(svcrdma_wq, &hasten_ticks);
}

/* In pages. Some may be in use, and the scan then finds fewer. */
static unsigned long svcrdma_count_spares(struct shrinker *unused,
					  struct shrink_control *control)
{
	return (svcrdma_total(svcrdma_stat_pooled_bytes) >> PAGE_SHIFT) +
	       svcrdma_flat_spare_pages();
}

/* Takes connections in turn. Each lock may be held by whoever wants memory. */
static unsigned long svcrdma_free_spares(struct shrinker *unused,
					 struct shrink_control *control)
{
	unsigned long freed = svcrdma_flat_free(1);

	if (!mutex_trylock(&registry_lock))
		return freed ?: SHRINK_STOP;
	for (unsigned int left = nr_connections;
	     left && freed < control->nr_to_scan; left--) {
		struct svcrdma_xprt *xprt = list_first_entry(
			&connections, struct svcrdma_xprt, registered);

		list_move_tail(&xprt->registered, &connections);
		if (!down_read_trylock(&xprt->teardown_sem))
			continue;
		freed += svcrdma_shrink(xprt->engine) >> PAGE_SHIFT;
		up_read(&xprt->teardown_sem);
	}
	mutex_unlock(&registry_lock);
	control->nr_scanned = max(freed, control->nr_to_scan);
	return freed ?: SHRINK_STOP;
}

int __init svcrdma_registry_init(void)
{
	svcrdma_server = svcrdma_server_create();
	if (!svcrdma_server)
		return -ENOMEM;
	shrinker = compat_shrinker_create(svcrdma_count_spares,
					  svcrdma_free_spares);
	if (!shrinker) {
		svcrdma_server_destroy(svcrdma_server);
		return -ENOMEM;
	}
	svcrdma_flat_reserve();
	return 0;
}

void svcrdma_registry_exit(void)
{
	compat_shrinker_destroy(shrinker);
	cancel_work_sync(&hasten_ticks);
	svcrdma_flat_free(0);
	svcrdma_server_destroy(svcrdma_server);
}
