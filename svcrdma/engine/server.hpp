/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What all connections share. It lasts for as long as the module is loaded. */
#pragma once

#include "device.hpp"
#include "memory/held_limit.hpp"

struct svcrdma_server {
	svcrdma::HeldLimit held_limit;
	svcrdma::Devices devices;
};
