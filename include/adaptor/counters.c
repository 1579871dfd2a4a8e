// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * /sys/module/NAME/counters: totals since loading, kept per CPU. The file that
 * includes this defines RDMAXX_COUNTERS(X) to list their names.
 */
#include <linux/module.h>
#include <linux/percpu.h>
#include <linux/sysfs.h>

#include <adaptor/counters.h>

#define COUNTER_ID(name) counter_##name,
enum { RDMAXX_COUNTERS(COUNTER_ID) NR_COUNTERS };

static DEFINE_PER_CPU(u64[NR_COUNTERS], counters);

static ssize_t counter_show(struct kobject *kobj, struct kobj_attribute *attr,
			    char *buffer);

#define COUNTER_FILE(name) __ATTR(name, 0444, counter_show, NULL),
static struct kobj_attribute files[] = { RDMAXX_COUNTERS(COUNTER_FILE) };

#define COUNTER_ATTR(name) (&files[counter_##name].attr),
static struct attribute *attrs[] = { RDMAXX_COUNTERS(COUNTER_ATTR) NULL };

static const struct attribute_group group = { .attrs = attrs };
static struct kobject *directory;

static ssize_t counter_show(struct kobject *kobj, struct kobj_attribute *attr,
			    char *buffer)
{
	u64 total = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		total += READ_ONCE(per_cpu(counters[attr - files], cpu));
	return sysfs_emit(buffer, "%llu\n", total);
}

int rdmaxx_counters_register(void)
{
	int err;

	directory =
		kobject_create_and_add("counters", &THIS_MODULE->mkobj.kobj);
	if (!directory)
		return -ENOMEM;
	err = sysfs_create_group(directory, &group);
	if (err)
		kobject_put(directory);
	return err;
}

void rdmaxx_counters_unregister(void)
{
	sysfs_remove_group(directory, &group);
	kobject_put(directory);
}
