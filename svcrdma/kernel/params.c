// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The tunables. Each is checked when it is set. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/mm.h>
#include <linux/moduleparam.h>

#include "adaptor.h"

struct svcrdma_param {
	unsigned int value, min, max, unit;
};

static int param_set_checked(const char *text, const struct kernel_param *kp)
{
	struct svcrdma_param *param = kp->arg;
	unsigned int value;

	if (kstrtouint(text, 10, &value) || value < param->min ||
	    value > param->max) {
		pr_err("%s must be a number from %u to %u\n", kp->name,
		       param->min, param->max);
		return -EINVAL;
	}
	if (value % param->unit) {
		pr_err("%s must be a multiple of %u\n", kp->name, param->unit);
		return -EINVAL;
	}
	WRITE_ONCE(param->value, value);
	return 0;
}

static int param_get_checked(char *buffer, const struct kernel_param *kp)
{
	const struct svcrdma_param *param = kp->arg;

	return sysfs_emit(buffer, "%u\n", param->value);
}

static const struct kernel_param_ops checked_ops = {
	.set = param_set_checked,
	.get = param_get_checked,
};

static struct svcrdma_param max_requests = { 64, 1, 4096, 1 };
module_param_cb(max_requests, &checked_ops, &max_requests, 0644);
MODULE_PARM_DESC(max_requests, "credits for each new connection (default: 64)");

static struct svcrdma_param max_req_size = { 4096, 1024, 65536, 1024 };
module_param_cb(max_req_size, &checked_ops, &max_req_size, 0644);
MODULE_PARM_DESC(max_req_size, "bytes in an inline message (default: 4096)");

static struct svcrdma_param max_bc_requests = { 4, 1, 32, 1 };
module_param_cb(max_bc_requests, &checked_ops, &max_bc_requests, 0644);
MODULE_PARM_DESC(max_bc_requests,
		 "callbacks in flight on a connection (default: 4)");

static struct svcrdma_param max_connections = { 16384, 1, 1 << 20, 1 };
module_param_cb(max_connections, &checked_ops, &max_connections, 0644);
MODULE_PARM_DESC(max_connections, "connections at once (default: 16384)");

static struct svcrdma_param max_shared_receives = {
	SVCRDMA_MAX_SHARED_RECEIVES, 0, SVCRDMA_MAX_SHARED_RECEIVES, 1
};

module_param_cb(max_shared_receives, &checked_ops, &max_shared_receives, 0644);
MODULE_PARM_DESC(max_shared_receives,
		 "Receives in a shared queue; 0 shares none (default: 1023)");

static struct svcrdma_param max_held_kb = { 0, 64, UINT_MAX, 1 };
module_param_cb(max_held_kb, &checked_ops, &max_held_kb, 0644);
MODULE_PARM_DESC(max_held_kb,
		 "KiB held for pending transfers (default: an eighth of RAM)");

static struct svcrdma_param stall_timeout_ms = { 60000, 1000, 3600000, 1 };
module_param_cb(stall_timeout_ms, &checked_ops, &stall_timeout_ms, 0644);
MODULE_PARM_DESC(stall_timeout_ms,
		 "how long a client may stall a transfer (default: 60000)");

void __init svcrdma_params_init(void)
{
	u64 ram_kb = (u64)totalram_pages() << (PAGE_SHIFT - 10);

	if (!max_held_kb.value)
		max_held_kb.value = min_t(u64, ram_kb / 8, max_held_kb.max);
}

void svcrdma_fill_request(struct svcrdma_request *request)
{
	request->credits = READ_ONCE(max_requests.value);
	request->inline_size = READ_ONCE(max_req_size.value);
	request->callback_credits = READ_ONCE(max_bc_requests.value);
	request->may_share_receives = svcrdma_max_shared_receives();
}

u32 svcrdma_max_connections(void)
{
	return READ_ONCE(max_connections.value);
}

u32 svcrdma_max_shared_receives(void)
{
	return READ_ONCE(max_shared_receives.value);
}

u64 svcrdma_max_held_bytes(void)
{
	return (u64)READ_ONCE(max_held_kb.value) << 10;
}

u32 svcrdma_stall_timeout_ms(void)
{
	return READ_ONCE(stall_timeout_ms.value);
}
