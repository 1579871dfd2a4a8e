/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * For a program that pair.sh runs: bounds the work that is measured, on
 * whichever machine is being counted.
 */
#pragma once

#include <cstdio>
#include <cstdlib>

#include "marks.hpp"

namespace bench
{

/* Returns once counting has started. */
inline void await_cue()
{
	std::puts("@start");
	std::fflush(stdout);
	if (std::getchar() != '\n')
		std::exit(1);
	mark<Mark::start>();
}

/* Returns once counting has stopped, so that tidying up is left out. */
inline void report_done(long operations)
{
	mark<Mark::stop>();
	std::printf("@stop %ld\n", operations);
	std::fflush(stdout);
	if (std::getchar() != '\n')
		std::exit(1);
}

} // namespace bench
