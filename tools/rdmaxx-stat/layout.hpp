/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Numbers and rows, as tables have them. */
#pragma once

#include "text.hpp"

namespace rdmaxx_stat
{

/* Exact while it is short; then three digits and a prefix. */
String scaled(double value, bool bytes);
String duration(double us);
/* The first @names columns go to the left, and so does the last, unpadded. */
String align(const std::vector<Strings> &rows, size_t names);

} // namespace rdmaxx_stat
