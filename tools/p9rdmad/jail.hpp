/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A root directory for diod, which follows symbolic links wherever they lead. */
#pragma once

#include "options.hpp"

namespace p9rdmad
{

/*
 * Leaves this process only the exports and, read-only, the libraries that a
 * program needs to start. Device files do not work there. Needs root.
 */
void enter_jail(const Options &options);

} // namespace p9rdmad
