/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* In place of the hfi1 driver's header of this name. */
#include "hfi.h"
