/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Mounts of the kernel's own 9P client, which have the type 9p. */
#pragma once

#include "mounting.hpp"
#include "plan.hpp"

namespace mount_p9rdma
{

Outcome mount_v9fs(const Command &command, const Plan &plan,
		   const std::string &address);

} // namespace mount_p9rdma
