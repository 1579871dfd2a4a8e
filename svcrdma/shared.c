// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* This module's copy of the adaptor code that modules have in common. */
#include <adaptor/base.c>
#include <adaptor/broken.c>
#include <adaptor/dma.c>
#include <adaptor/faults.c>
#include <adaptor/qp.c>
#include <adaptor/rw.c>
