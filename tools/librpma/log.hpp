/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Messages, and the errors that go with them. */
#pragma once

#include <atomic>

#include "librpma.h"

namespace rpma
{

extern std::atomic<int> log_threshold;

/* Use LOG(). Takes "%m" for errno, and leaves errno as it was. */
[[gnu::cold, gnu::format(printf, 5, 6)]] void
write_log(rpma_log_level level, const char *file, int line,
	  const char *function, const char *format, ...);

/* What a C caller put in an enum, which C++ may assume to be in range. */
template <typename Enum> int as_int(const Enum &value)
{
	int raw;

	static_assert(sizeof(value) == sizeof(raw));
	__builtin_memcpy(&raw, &value, sizeof(raw));
	return raw;
}

} // namespace rpma

#define LOG(level, ...)                                                        \
	(RPMA_LOG_LEVEL_##level > ::rpma::log_threshold ?                      \
		 void() :                                                      \
		 ::rpma::write_log(RPMA_LOG_LEVEL_##level, __FILE__, __LINE__, \
				   __func__, __VA_ARGS__))

/* Logs the cause, and has the value RPMA_E_@code. */
#define FAIL(code, ...) (LOG(ERROR, __VA_ARGS__), RPMA_E_##code)

/* Returns @expression from the caller, unless it is 0. */
#define PASS_ON(expression)                     \
	do {                                    \
		const int code_ = (expression); \
		if (code_)                      \
			return code_;           \
	} while (0)
