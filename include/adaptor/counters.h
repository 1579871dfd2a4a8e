/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A module's counters in sysfs. C only. */
#ifndef RDMAXX_ADAPTOR_COUNTERS_H
#define RDMAXX_ADAPTOR_COUNTERS_H

int rdmaxx_counters_register(void);
void rdmaxx_counters_unregister(void);

#endif /* RDMAXX_ADAPTOR_COUNTERS_H */
