// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* This module's copy of what it needs from common/kernel/. */
#include <common/kernel/base.c>
#include <common/kernel/broken.c>
#include <common/kernel/error.c>
