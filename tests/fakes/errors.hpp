/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The file in a module's errors/ that counts a cause. */
#pragma once

#include <algorithm>
#include <initializer_list>
#include <utility>

#include <rdmaxx/error.hpp>

#include "kernel.hpp"

using ErrorFile = std::pair<rdmaxx_error, const char *>;

/* For a module's list in rdmaxx/error.h. */
#define ERROR_FILE(name, ...) { rdmaxx_error::name, #name },

/* Aborts if the module has none. */
inline const char *file_of(rdmaxx_error cause,
			   std::initializer_list<ErrorFile> files)
{
	const auto *found = std::ranges::find(files, cause, &ErrorFile::first);

	REQUIRE(found != files.end());
	return found->second;
}
