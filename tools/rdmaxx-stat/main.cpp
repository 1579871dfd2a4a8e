// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* rdmaxx-stat: what the modules are doing, and whether they can. */
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <ctime>

#include "check.hpp"
#include "sample.hpp"

using namespace rdmaxx_stat;

namespace
{

void print(const String &text)
{
	if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout))
		throw Failure{ String("cannot write: ") +
			       std::strerror(errno) };
}

u64 now_ms(clockid_t clock)
{
	timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000ULL + now.tv_nsec / 1000000;
}

void sleep_until(u64 ms)
{
	const timespec end = { static_cast<time_t>(ms / 1000),
			       static_cast<long>(ms % 1000 * 1000000) };

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, nullptr) ==
	       EINTR)
		continue;
}

/* Rates are over the time that really passed, which a busy machine stretches. */
void watch(const Files &files, const Options &options)
{
	Sample last;
	u64 last_ms = 0;

	for (u64 made = 0; !options.count || made < options.count; made++) {
		if (made)
			sleep_until(last_ms + options.interval_ms);

		const u64 ms = now_ms(CLOCK_MONOTONIC);
		Sample sample = take_sample(files, options);

		sample.time_ms = now_ms(CLOCK_REALTIME);
		if (made)
			compare(sample, last, ms - last_ms);
		else if (sample.modules.empty())
			throw Failure{
				(options.modules.size() == 1 ?
					 options.modules[0] + " is not loaded" :
					 "none of the modules is loaded") +
				"; try rdmaxx-stat --check"
			};
		print(options.json ? as_json(sample) : as_table(sample));
		last = std::move(sample);
		last_ms = ms;
	}
}

int run(const Options &options)
{
	const Files files = { options.root };

	if (options.answer) {
		print(options.answer);
		return 0;
	}
	if (!files.list("/sys"))
		throw Failure{ "there is no directory " + options.root +
			       "/sys" };
	if (!options.check) {
		watch(files, options);
		return 0;
	}

	const Findings findings = check_machine(files, options);

	print(options.json ? findings.as_json() : findings.as_text());
	return findings.ready() ? 0 : 1;
}

} // namespace

int main(int argc, char **argv)
try {
	return run(parse_options(argc, argv));
} catch (const Failure &failure) {
	std::fprintf(stderr, "rdmaxx-stat: %s\n",
		     printable(failure.message).c_str());
	return failure.status;
} catch (const std::exception &error) {
	std::fprintf(stderr, "rdmaxx-stat: %s\n", error.what());
	return 1;
}
