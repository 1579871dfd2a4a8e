/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * The suite "Strict" is what only our library promises. The rest must pass on
 * either library, at either end.
 */
#pragma once

#include <gtest/gtest.h>

#include "side.hpp"

/* Collects the library's messages while it lives. For one thread. */
struct Log {
	Log();
	~Log();

	/* Whether a message since the last call had @words in it. */
	static testing::AssertionResult said(const std::string &words);
};

/* Differs by side and by position. */
inline uint8_t pattern(bool server, size_t at)
{
	return at + at / 251 + (server ? 100 : 1);
}

void fill(Side &side);
/* Whether @len bytes at @at are those that the other side had at @from. */
bool holds_theirs(const Side &side, size_t at, size_t from, size_t len);

bool is_empty(rpma_cq *cq);
bool is_readable(int fd, int timeout_ms);

inline const void *tag(uintptr_t number)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	return reinterpret_cast<const void *>(number);
}
