// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* debugfs's fail_MODULE directory. See Documentation/design/testing.md. */
#include <linux/debugfs.h>
#include <linux/delay.h>
#include <linux/fault-inject.h>

#include "faults.h"
#include "qp.h"

#ifdef RDMAXX_FAULTS

static DECLARE_FAULT_ATTR(fault);
static struct dentry *fault_directory;
static u32 max_sges, max_depth, max_regions; /* 0 for no limit */
static u32 delay_ms;

bool rdmaxx_should_fail(void)
{
	return should_fail(&fault, 1);
}

void rdmaxx_fault_delay(void)
{
	if (delay_ms)
		msleep(delay_ms);
}

void rdmaxx_shrink_device(struct rdmaxx_device_limits *limits)
{
	limits->queue_depth = min_not_zero(limits->queue_depth, max_depth);
	limits->send_sges = min_not_zero(limits->send_sges, max_sges);
	limits->region_pages = min_not_zero(limits->region_pages, max_sges);
}

bool rdmaxx_out_of_regions(const struct ib_pd *pd)
{
	/* The queue pair is the domain's one other user. */
	return max_regions && atomic_read(&pd->usecnt) > max_regions;
}

void rdmaxx_faults_register(void)
{
	fault_directory =
		fault_create_debugfs_attr("fail_" KBUILD_MODNAME, NULL, &fault);
	debugfs_create_u32("max_sges", 0600, fault_directory, &max_sges);
	debugfs_create_u32("max_depth", 0600, fault_directory, &max_depth);
	debugfs_create_u32("max_regions", 0600, fault_directory, &max_regions);
	debugfs_create_u32("delay_ms", 0600, fault_directory, &delay_ms);
}

void rdmaxx_faults_unregister(void)
{
	debugfs_remove(fault_directory);
}

#endif
