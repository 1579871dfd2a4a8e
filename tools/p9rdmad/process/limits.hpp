/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What all mounts together may hold. */
#pragma once

#include "options.hpp"

namespace p9rdmad
{

struct Limits {
	uint64_t descriptors; /* for fids and open files */
	uint64_t nodes; /* more of them, for files that are not open */
	uint64_t bounce_bytes; /* beyond each mount's first buffer */
	uint64_t delegations;
};

/* Raises the process's own as far as it may. Throws if no mount would fit. */
Limits raise_limits(const Options &options);

} // namespace p9rdmad
