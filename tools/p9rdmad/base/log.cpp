// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "log.hpp"

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include <rdmaxx.h>
#include <tools/common/printable.hpp>

namespace p9rdmad
{

void log(std::string_view line)
{
	std::fputs(("p9rdmad: " + rdmaxx::printable(line, "\\") + '\n').c_str(),
		   stderr);
}

void log_limited(std::string_view line)
{
	using Clock = std::chrono::steady_clock;
	constexpr unsigned burst = 10;
	static std::mutex mutex;
	static Clock::time_point period_end;
	static unsigned count;
	const std::lock_guard lock(mutex);

	if (Clock::now() >= period_end) {
		if (count > burst)
			log(std::to_string(count - burst) +
			    " lines were left out");
		period_end = Clock::now() + std::chrono::seconds(5);
		count = 0;
	}
	if (count++ < burst)
		log(line);
}

} // namespace p9rdmad

/* The failed Result that follows closes the one connection. */
void rdmaxx_broken(const char *file, int line)
{
	p9rdmad::log_limited(std::string("broken invariant at ") + file + ":" +
			     std::to_string(line));
}
