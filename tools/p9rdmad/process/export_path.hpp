/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* From an export's path to its directory, by no link that a user could have put there. */
#pragma once

#include <tools/p9rdmad/base/system.hpp>
#include <tools/p9rdmad/exports/exports.hpp>

namespace p9rdmad
{

struct ExportedDirectory {
	Fd fd; /* O_PATH */
	std::string real_path;
};

/*
 * May wait, as it triggers automounts. Throws std::system_error, also if a file
 * system that the export needs is not mounted.
 */
ExportedDirectory find_export(const std::string &path, const Exports &exports);
/* May wait. Logs each that cannot be served now. */
void check_directories(const Exports &exports);

} // namespace p9rdmad
