// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* This module's copy of what it needs from common/kernel/. */
#include <common/kernel/base.c>
#include <common/kernel/broken.c>
#include <common/kernel/cm.c>
#include <common/kernel/device.c>
#include <common/kernel/dma.c>
#include <common/kernel/error.c>
#include <common/kernel/faults.c>
#include <common/kernel/probe.c>
#include <common/kernel/qp.c>
#include <common/kernel/region.c>
#include <common/kernel/xarray.c>
