// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* This module's copy of what it needs from common/. */
#include <common/base.c>
#include <common/broken.c>
#include <common/device.c>
#include <common/dma.c>
#include <common/error.c>
#include <common/faults.c>
#include <common/qp.c>
#include <common/rw.c>
