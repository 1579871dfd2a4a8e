/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* For a guest program: brackets the work that a benchmark measures. */
#pragma once

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>

#include "marks.hpp"

namespace bench
{

/* Everything that the guest executes from here on counts. Does not nest. */
inline void start()
{
	mark<Mark::start>();
}

/* Ends the region, in which the guest did that many @operations. */
inline void stop(unsigned long operations)
{
	mark<Mark::stop>();

	const char *run = std::getenv("BENCH_RUN");

	if (!run)
		return;
	std::ofstream(std::string(run) + "/regions", std::ios::app)
		<< operations << '\n';
	std::ofstream(std::string(run) + "/maps")
		<< std::ifstream("/proc/self/maps").rdbuf();
}

} // namespace bench
