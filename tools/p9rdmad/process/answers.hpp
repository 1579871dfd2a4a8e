/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What the supervisor does for the server, each time in a process of its own. */
#pragma once

#include <tools/p9rdmad/files/source.hpp>

#include "stable_storage.hpp"
#include "upcalls.hpp"

namespace p9rdmad
{

/* May wait for long. For an export, it returns when that is no longer in use. */
void answer(const Upcall &upcall, const Exports &exports, const Source &source,
	    const StableStorage &storage);

} // namespace p9rdmad
