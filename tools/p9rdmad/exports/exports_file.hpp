/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The file of p9rdmad.exports(5). */
#pragma once

#include <functional>

#include "exports.hpp"

namespace p9rdmad
{

/* What reading the file asks of the machine. Both may throw. */
struct Surroundings {
	std::function<std::vector<Network>(const std::string &host)> resolve;
	std::function<void(const std::string &path)> check_directory;
};

/* Throws std::invalid_argument for a mistake. Any text starts with "LINE: ". */
Exports parse_exports(std::string_view text, const Surroundings &surroundings);

} // namespace p9rdmad
