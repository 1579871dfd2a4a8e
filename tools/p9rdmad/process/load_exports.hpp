/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The exports that the command line and its file give now. */
#pragma once

#include "options.hpp"

namespace p9rdmad
{

/* May wait for DNS. Throws std::invalid_argument, or for a passing fault any other. */
Exports load_exports(const Options &options);

} // namespace p9rdmad
