/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * Fault injection, for a module that defines RDMAXX_FAULT_POINTS and compiles
 * in faults.c, on a kernel that has it. Otherwise this is nothing. C only.
 */
#ifndef RDMAXX_COMMON_FAULTS_H
#define RDMAXX_COMMON_FAULTS_H

#include <linux/types.h>

struct ib_pd;
struct rdmaxx_device_limits;

#if defined(RDMAXX_FAULT_POINTS) && defined(CONFIG_FAULT_INJECTION_DEBUG_FS)
#define RDMAXX_FAULTS

void rdmaxx_faults_register(void);
void rdmaxx_faults_unregister(void);
/* Any context. Whether the allocation, mapping or verb at hand is to fail. */
bool rdmaxx_should_fail(void);
/* May sleep, so that a reply overtakes the sender of its call. */
void rdmaxx_fault_delay(void);
/* These two make the device seem smaller than it is. */
void rdmaxx_shrink_device(struct rdmaxx_device_limits *limits);
bool rdmaxx_out_of_regions(const struct ib_pd *pd);

#else

static inline void rdmaxx_faults_register(void)
{
}

static inline void rdmaxx_faults_unregister(void)
{
}

static inline bool rdmaxx_should_fail(void)
{
	return false;
}

static inline void rdmaxx_fault_delay(void)
{
}

static inline void rdmaxx_shrink_device(struct rdmaxx_device_limits *limits)
{
}

static inline bool rdmaxx_out_of_regions(const struct ib_pd *pd)
{
	return false;
}

#endif

#endif /* RDMAXX_COMMON_FAULTS_H */
