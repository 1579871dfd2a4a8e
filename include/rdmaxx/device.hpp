/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What both transports conclude from a device's limits. */
#pragma once

#include <rdmaxx/arithmetic.hpp>
#include <rdmaxx/verbs.h>

namespace rdmaxx
{

/*
 * The interrupt vector for the device's @nth connection. Drivers give their first
 * vectors to the CPUs of their own node, one each.
 */
constexpr u32 choose_vector(const rdmaxx_device_limits &device, u32 nth)
{
	return nth % (device.local_cpus ?
			      min(device.vectors, device.local_cpus) :
			      device.vectors);
}

} // namespace rdmaxx
