// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* This module's copy of the adaptor code that modules have in common. */
#include <adaptor/base.c>
#include <adaptor/broken.c>

static_assert(RDMAXX_EINTR == EINTR && RDMAXX_EBADF == EBADF &&
	      RDMAXX_EFAULT == EFAULT && RDMAXX_EBUSY == EBUSY &&
	      RDMAXX_EINVAL == EINVAL && RDMAXX_ENOSPC == ENOSPC &&
	      RDMAXX_EOVERFLOW == EOVERFLOW);
