/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The file of p9rdmad.exports(5). */
#pragma once

#include "exports.hpp"

namespace p9rdmad
{

/*
 * Asks nothing of the machine, so names are left to be resolved. Throws
 * std::invalid_argument, whose text starts with "FILE:LINE: ".
 */
Exports parse_exports(std::string text, const std::string &file);
/* A line for each rule, with all of its options, that reads back the same. */
std::string list_exports(const Exports &exports);

} // namespace p9rdmad
