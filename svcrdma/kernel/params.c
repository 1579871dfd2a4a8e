// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The tunables. Each is checked when it is set. */
#undef pr_fmt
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

/* "rdmaxx-stat --check" reads the range from the description. */
#define SVCRDMA_PARAM(name, value, min, max, unit, text, usual)       \
	static struct svcrdma_param name = { value, min, max, unit }; \
	module_param_cb(name, &checked_ops, &name, 0644);             \
	MODULE_PARM_DESC(name, text " (" #min " to " __stringify(     \
				       max) "; default: " usual ")")

SVCRDMA_PARAM(max_requests, 64, 1, 4096, 1, "credits for each new connection",
	      "64");
SVCRDMA_PARAM(max_req_size, 4096, 1024, 65536, 1024,
	      "bytes in an inline message, a multiple of 1024", "4096");
SVCRDMA_PARAM(max_bc_requests, 4, 1, 32, 1,
	      "callbacks in flight on a connection", "4");
SVCRDMA_PARAM(max_connections, 16384, 1, 1048576, 1, "connections at once",
	      "16384");
SVCRDMA_PARAM(max_shared_receives, SVCRDMA_MAX_SHARED_RECEIVES, 0,
	      SVCRDMA_MAX_SHARED_RECEIVES, 1,
	      "Receives in a shared queue; 0 shares none", "1023");
SVCRDMA_PARAM(max_held_kb, 0, 64, 4294967295, 1,
	      "KiB held for pending transfers", "an eighth of RAM");
SVCRDMA_PARAM(stall_timeout_ms, 60000, 1000, 3600000, 1,
	      "how long a client may stall a transfer", "60000");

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
