/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
#ifndef RDMAXX_COMMON_GFP_H
#define RDMAXX_COMMON_GFP_H

#include <linux/gfp.h>

/* Peers cause these allocations, and the engine reports each failure. */
#define RDMAXX_GFP (GFP_KERNEL | __GFP_NOWARN)

#endif /* RDMAXX_COMMON_GFP_H */
