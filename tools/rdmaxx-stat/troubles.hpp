/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Why a machine is slow, as far as a sample tells. */
#pragma once

#include "sample.hpp"

namespace rdmaxx_stat
{

/* Documentation/guide/troubleshooting.md has an entry for each name. */
struct Trouble {
	const char *name;
	String text;
};

std::vector<Trouble> find_troubles(const Sample &sample);
/* A line for each. */
String as_text(const std::vector<Trouble> &troubles);

} // namespace rdmaxx_stat
