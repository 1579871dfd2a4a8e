/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Putting on the disk what a server that has ended left in memory. */
#pragma once

#include <functional>

#include <tools/p9rdmad/exports/exports.hpp>

namespace p9rdmad
{

/*
 * Syncs each export and calls @then, in a child, as a disk may be stuck. Returns
 * whether all that succeeded within 10 s, and otherwise logs why not.
 */
bool sync_exports(const Exports &exports, const std::function<void()> &then);

} // namespace p9rdmad
