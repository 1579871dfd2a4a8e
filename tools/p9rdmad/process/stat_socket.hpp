/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Where rdmaxx-stat asks. Whoever connects is sent the statistics, and is not read. */
#pragma once

#include <functional>

#include <tools/p9rdmad/base/system.hpp>

#include "options.hpp"

namespace p9rdmad
{

/* Before the confinement. If it cannot, it logs why and gives none. */
Fd open_stat_socket(const Options &options);
[[noreturn]] void answer_for_ever(const Fd &socket,
				  const std::function<std::string()> &describe);

} // namespace p9rdmad
