/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* How the RDMA core differs between kernels. */
#ifndef RDMAXX_COMPAT_VERBS_H
#define RDMAXX_COMPAT_VERBS_H

#include <rdma/ib_verbs.h>

/* A kernel without that driver has no name for it. The numbers are uAPI. */
#define COMPAT_RDMA_DRIVER_ERDMA (RDMA_DRIVER_SIW + 1)

#endif /* RDMAXX_COMPAT_VERBS_H */
