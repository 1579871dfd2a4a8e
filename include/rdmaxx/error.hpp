/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* How an engine says that it failed. error.h lists the causes. */
#pragma once

#include <rdmaxx.h>
#include <rdmaxx/language.hpp>

namespace rdmaxx
{

using Error = rdmaxx_error;

#define RDMAXX_ERRNO_OF(name, code, text) RDMAXX_##code,
inline constexpr u8 errno_table[] = { 0, RDMAXX_ERRORS(RDMAXX_ERRNO_OF) };
#undef RDMAXX_ERRNO_OF

/* 0 or a negative errno. For the boundary only. */
constexpr int to_errno(Error error)
{
	return -errno_table[static_cast<u32>(error)];
}

#define RDMAXX_TEXT_OF(name, code, text) text,
inline constexpr const char *error_texts[] = { "no error",
					       RDMAXX_ERRORS(RDMAXX_TEXT_OF) };
#undef RDMAXX_TEXT_OF

/* For programs. In a module, the adaptor turns errors into text. */
constexpr const char *describe(Error error)
{
	return error_texts[static_cast<u32>(error)];
}

/* For a broken invariant of ours, never for a peer's mistake. */
[[RDMAXX_COLD]] inline Error broken(const char *file = __builtin_FILE(),
				    int line = __builtin_LINE())
{
	rdmaxx_broken(file, line);
	return Error::bug;
}

} // namespace rdmaxx
