/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * For a program that a pair suite runs: bounds the work that is measured, on
 * whichever machine is being counted.
 */
#pragma once

#include <cstdio>
#include <cstdlib>

#include <tests/bench/marks.hpp>

namespace bench
{

inline void tell_host(const char *word, long number)
{
	std::printf("@%s %ld\n", word, number);
	if (std::fflush(stdout) || std::getchar() != '\n')
		std::exit(1);
}

/* Returns once counting has started. */
inline void await_cue()
{
	tell_host("start", 0);
	mark<Mark::start>();
}

/* Returns once counting has stopped, so that tidying up is left out. */
inline void report_done(long operations)
{
	mark<Mark::stop>();
	tell_host("stop", operations);
}

} // namespace bench
