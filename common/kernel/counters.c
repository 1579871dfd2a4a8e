// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * /sys/module/NAME/counters and errors hold totals since loading, and
 * /sys/module/NAME/OBJECTS/ID the same for one object, with its attributes.
 *
 * The file that includes this defines:
 *
 * RDMAXX_OBJECTS      the name of the objects' directory
 * RDMAXX_OBJECT       their type, which has a struct rdmaxx_stats named stats
 * RDMAXX_COUNTERS(X)  X(name) for each value that only rises,
 * RDMAXX_GAUGES(X)    each that also falls,
 * RDMAXX_TOTALS(X)    and each value that no object has a file for
 * RDMAXX_STAT(name)   the number of any of those: from 0, in that order
 * RDMAXX_ATTRS(X)     X(name, format, argument), in terms of a pointer, object
 * RDMAXX_CAUSES(X)    its list in rdmaxx/error.h
 */
#include <linux/module.h>
#include <linux/percpu.h>
#include <linux/seq_buf.h>
#include <linux/slab.h>
#include <linux/sysfs.h>
#include <linux/workqueue.h>

#include "counters.h"

/* clang-format off */
#define CAUSES(X) RDMAXX_CAUSES(X) X(other)
#define OWN_VALUES(X) RDMAXX_COUNTERS(X) RDMAXX_GAUGES(X)
#define ALL_VALUES(X) OWN_VALUES(X) RDMAXX_TOTALS(X)

#define VALUE_ID(name) value_##name,
enum { ALL_VALUES(VALUE_ID) NR_VALUES };
#define CAUSE_ID(name, ...) cause_##name,
enum { CAUSES(CAUSE_ID) NR_CAUSES };
#define COUNTER_ID(name) counter_##name,
enum { RDMAXX_COUNTERS(COUNTER_ID) FIRST_GAUGE };
#define OWN_ID(name) own_value_##name,
enum { OWN_VALUES(OWN_ID) NR_OWN };

#define SAME_ID(name) ((int)RDMAXX_STAT(name) == value_##name) &&
static_assert(ALL_VALUES(SAME_ID) true);

/* One more than the number of each error's file. */
#define FILE_OF(name, ...) \
	[RDMAXX_ERROR_##name] = cause_##name + 1,
static const u8 cause_numbers[RDMAXX_NR_ERRORS] = { RDMAXX_CAUSES(FILE_OF) };
/* clang-format on */

struct rdmaxx_stats_directory {
	struct kobject kobj;
	struct rdmaxx_stats *stats;
	bool published; /* changes under publish_lock */
	struct work_struct add_causes;
	DECLARE_BITMAP(has_file, NR_CAUSES);
	atomic64_t errors[NR_CAUSES];
};

static DEFINE_PER_CPU(u64[NR_VALUES], total_values);
static atomic64_t total_errors[NR_CAUSES];
static atomic64_t last_id;
static DEFINE_SPINLOCK(publish_lock);
static struct kobject *counters_kobj, *errors_kobj, *objects_kobj, *total_kobj;

/*
 * Any context. Only a gauge takes a negative @amount. Without @stats, it counts
 * only in the total.
 */
static inline void rdmaxx_stats_add(struct rdmaxx_stats *stats,
				    unsigned int stat, s64 amount)
{
	this_cpu_add(total_values[stat], amount);
	if (stat < NR_OWN && stats)
		this_cpu_add(stats->values[stat], amount);
}

static u64 sum_values(u64 __percpu *values, unsigned int stat)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(*per_cpu_ptr(values + stat, cpu));
	/* The sum may have met a fall on one CPU, but not its rise on another. */
	if (stat >= FIRST_GAUGE && (s64)sum < 0)
		return 0;
	return sum;
}

static struct rdmaxx_stats_directory *directory_of(struct kobject *kobj)
{
	return container_of(kobj, struct rdmaxx_stats_directory, kobj);
}

static ssize_t value_show(struct kobject *kobj, struct kobj_attribute *attr,
			  char *buffer);
static ssize_t cause_show(struct kobject *kobj, struct kobj_attribute *attr,
			  char *buffer);

/* clang-format off */
#define ATTR_SHOW(name, format, argument) \
	static ssize_t name##_show(struct kobject *kobj, \
				   struct kobj_attribute *attr, char *buffer) \
	{ \
		const RDMAXX_OBJECT *object = container_of( \
			directory_of(kobj)->stats, RDMAXX_OBJECT, stats); \
		\
		return sysfs_emit(buffer, format "\n", argument); \
	}
RDMAXX_ATTRS(ATTR_SHOW)

#define VALUE_FILE(name) __ATTR(name, 0444, value_show, NULL),
static struct kobj_attribute value_files[] = { ALL_VALUES(VALUE_FILE) };
#define CAUSE_FILE(name, ...) __ATTR(name, 0444, cause_show, NULL),
static struct kobj_attribute cause_files[] = { CAUSES(CAUSE_FILE) };

#ifdef RDMAXX_DEPTH
#include "latency.c"
#define STAT_FILE (&stat_file.attr)
#else
#define STAT_FILE NULL
#endif

#define ATTR(name, ...) (&(struct kobj_attribute)__ATTR_RO(name).attr),
#define VALUE(name) (&value_files[value_##name].attr),
#define CAUSE(name, ...) (&cause_files[cause_##name].attr),
static struct attribute *value_attrs[] = { ALL_VALUES(VALUE) NULL };
static struct attribute *cause_attrs[] = { CAUSES(CAUSE) NULL };
static struct attribute *own_attrs[] = {
	RDMAXX_ATTRS(ATTR) OWN_VALUES(VALUE) STAT_FILE, NULL
};
static struct attribute *total_attrs[] = { STAT_FILE, NULL };
static struct attribute *no_attrs[] = { NULL };
/* clang-format on */

static const struct attribute_group value_group = { .attrs = value_attrs };
static const struct attribute_group cause_group = { .attrs = cause_attrs };
static const struct attribute_group total_group = { .attrs = total_attrs };
static const struct attribute_group own_group = { .attrs = own_attrs };
static const struct attribute_group own_causes = { .name = "errors",
						   .attrs = no_attrs };

static ssize_t value_show(struct kobject *kobj, struct kobj_attribute *attr,
			  char *buffer)
{
	u64 __percpu *values = kobj == counters_kobj ?
				       total_values :
				       directory_of(kobj)->stats->values;

	return sysfs_emit(buffer, "%llu\n",
			  sum_values(values, attr - value_files));
}

static ssize_t cause_show(struct kobject *kobj, struct kobj_attribute *attr,
			  char *buffer)
{
	atomic64_t *errors = kobj == errors_kobj ? total_errors :
						   directory_of(kobj)->errors;

	return sysfs_emit(buffer, "%llu\n",
			  (u64)atomic64_read(&errors[attr - cause_files]));
}

/*
 * An object has files only for the causes that it has met. A file for each
 * would more than double what a healthy object takes.
 */
static void add_causes(struct work_struct *work)
{
	struct rdmaxx_stats_directory *directory =
		container_of(work, struct rdmaxx_stats_directory, add_causes);

	for (unsigned int i = 0; i < NR_CAUSES; i++) {
		if (atomic64_read(&directory->errors[i]) &&
		    !test_bit(i, directory->has_file) &&
		    !sysfs_add_file_to_group(&directory->kobj, cause_attrs[i],
					     own_causes.name))
			set_bit(i, directory->has_file);
	}
}

void rdmaxx_stats_error(struct rdmaxx_stats *stats, enum rdmaxx_error cause)
{
	const unsigned int i = cause_numbers[cause] ? cause_numbers[cause] - 1 :
						      cause_other;
	struct rdmaxx_stats_directory *directory;
	unsigned long flags;

	WARN_ON_ONCE(i == cause_other);
	atomic64_inc(&total_errors[i]);
	if (!stats)
		return;

	directory = stats->directory;
	atomic64_inc(&directory->errors[i]);
	if (test_bit(i, directory->has_file))
		return;
	spin_lock_irqsave(&publish_lock, flags);
	if (directory->published)
		schedule_work(&directory->add_causes);
	spin_unlock_irqrestore(&publish_lock, flags);
}

static void release_directory(struct kobject *kobj)
{
	kfree(directory_of(kobj));
}

/* Errors come last, so a reader that finds them knows that the rest is there. */
static const struct attribute_group *own_groups[] = { &own_group, &own_causes,
						      NULL };

static const struct kobj_type directory_type = {
	.release = release_directory,
	.sysfs_ops = &kobj_sysfs_ops,
	.default_groups = own_groups,
};

int rdmaxx_stats_init(struct rdmaxx_stats *stats)
{
	struct rdmaxx_stats_directory *directory;

	memset(stats, 0, sizeof(*stats));
	directory = kzalloc(sizeof(*directory), GFP_KERNEL);
	if (!directory)
		return -ENOMEM;
	stats->values = __alloc_percpu(NR_OWN * sizeof(u64), sizeof(u64));
	if (!stats->values) {
		kfree(directory);
		return -ENOMEM;
	}
	/* Before 5.17, it takes no const. */
	kobject_init(&directory->kobj, (void *)&directory_type);
	INIT_WORK(&directory->add_causes, add_causes);
	directory->stats = stats;
	stats->directory = directory;
	stats->id = atomic64_inc_return(&last_id);
	return 0;
}

void rdmaxx_stats_publish(struct rdmaxx_stats *stats)
{
	struct rdmaxx_stats_directory *directory = stats->directory;

	/* This logs its own failure. */
	if (kobject_add(&directory->kobj, objects_kobj, "%llu", stats->id))
		return;
	spin_lock_irq(&publish_lock);
	directory->published = true;
	spin_unlock_irq(&publish_lock);
	if (memchr_inv(directory->errors, 0, sizeof(directory->errors)))
		schedule_work(&directory->add_causes);
}

void rdmaxx_stats_unpublish(struct rdmaxx_stats *stats)
{
	struct rdmaxx_stats_directory *directory = stats->directory;

	if (!directory || !directory->published)
		return;
	spin_lock_irq(&publish_lock);
	directory->published = false;
	spin_unlock_irq(&publish_lock);
	cancel_work_sync(&directory->add_causes);
	kobject_del(&directory->kobj);
}

void rdmaxx_stats_destroy(struct rdmaxx_stats *stats)
{
	if (!stats->directory)
		return;
	WARN_ON_ONCE(stats->directory->published);
	kobject_put(&stats->directory->kobj);
	free_percpu(stats->values);
}

void rdmaxx_counters_unregister(void)
{
	/* A directory takes its files with it. */
	kobject_put(total_kobj);
	kobject_put(objects_kobj);
	kobject_put(errors_kobj);
	kobject_put(counters_kobj);
}

int rdmaxx_counters_register(void)
{
	struct kobject *module = &THIS_MODULE->mkobj.kobj;
	int err = -ENOMEM;

	counters_kobj = kobject_create_and_add("counters", module);
	errors_kobj = kobject_create_and_add("errors", module);
	objects_kobj = kobject_create_and_add(RDMAXX_OBJECTS, module);
	if (counters_kobj && errors_kobj && objects_kobj)
		err = sysfs_create_group(counters_kobj, &value_group) ?:
			      sysfs_create_group(errors_kobj, &cause_group);
	if (!err && total_attrs[0]) {
		total_kobj = kobject_create_and_add("total", module);
		err = total_kobj ?
			      sysfs_create_group(total_kobj, &total_group) :
			      -ENOMEM;
	}
	if (err)
		rdmaxx_counters_unregister();
	return err;
}
