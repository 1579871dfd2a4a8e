/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What sysfs and tracepoints call each Error. */
#pragma once

#include <rdmaxx/error.hpp>

namespace rdmaxx
{

inline constexpr const char *error_names[] = {
	"none",
#define RDMAXX_ERROR_STRING(name, ...) #name,
	RDMAXX_ERRORS(RDMAXX_ERROR_STRING)
#undef RDMAXX_ERROR_STRING
};

constexpr const char *name_of(Error error)
{
	return error_names[static_cast<u8>(error)];
}

} // namespace rdmaxx
