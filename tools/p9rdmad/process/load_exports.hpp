/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The exports that the command line and its files give now. */
#pragma once

#include "options.hpp"
#include "resolver.hpp"

namespace p9rdmad
{

/* Both throw std::invalid_argument for a mistake. This one resolves no name. */
Exports read_exports(const Options &options);
/* May wait for the name service. Logs what costs only an entry. */
Exports load_exports(const Options &options, Resolver &resolver);

} // namespace p9rdmad
