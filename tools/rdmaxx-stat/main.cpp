// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* rdmaxx-stat: what the modules are doing, and whether they can. */
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <ctime>

#include "check.hpp"
#include "output.hpp"
#include "peer_counters.hpp"
#include "terminal.hpp"
#include "top.hpp"

using namespace rdmaxx_stat;

namespace
{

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
class Sampler {
public:
	Sampler(const Files &files, const Options &options)
		: files_(files), options_(options)
	{
	}

	bool has_more() const
	{
		return !options_.count || made_ < options_.count;
	}

	u64 due_ms() const
	{
		return made_ ? last_ms_ + options_.interval_ms : 0;
	}

	const Sample &next()
	{
		sleep_until(due_ms());

		const u64 ms = now_ms(CLOCK_MONOTONIC);
		Sample sample = take_sample(files_, options_);

		sample.time_ms = now_ms(CLOCK_REALTIME);
		if (made_++)
			compare(sample, last_, ms - last_ms_);
		else if (sample.modules.empty() &&
			 sample.silent_listeners.empty() &&
			 !options_.prometheus)
			throw Failure{ absence() +
				       "; try rdmaxx-stat --check" };
		last_ms_ = ms;
		return last_ = std::move(sample);
	}

private:
	String absence() const
	{
		if (options_.modules.size() != 1)
			return "none of the modules is loaded";

		const String &name = options_.modules[0];

		return name + (find_module_type(name)->is_daemon ?
				       " is not running" :
				       " is not loaded");
	}

	const Files &files_;
	const Options &options_;
	Sample last_;
	u64 last_ms_ = 0, made_ = 0;
};

void run_on_terminal(Top &top, Sampler &sampler)
{
	const Sample *sample = &sampler.next();
	const Terminal terminal;

	for (;;) {
		Terminal::show("< and > sort, n shows names, q quits\n" +
			       top.draw(*sample, Terminal::lines() - 2));

		const u64 now = now_ms(CLOCK_MONOTONIC);

		if (!top.press(Terminal::await_key(
			    std::max(sampler.due_ms(), now) - now)))
			return;
		if (now_ms(CLOCK_MONOTONIC) >= sampler.due_ms())
			sample = &sampler.next();
	}
}

void watch(const Files &files, const Options &options)
{
	Sampler sampler(files, options);
	Top top(files, options);

	if (options.top && !options.count && Terminal::is_there())
		return run_on_terminal(top, sampler);
	while (sampler.has_more()) {
		const Sample &sample = sampler.next();

		if (options.top)
			print(top.draw(sample).substr(!sample.interval_ms));
		else
			print(options.json ? as_json(sample) :
					     as_table(sample));
	}
}

/* Empty for a copy of a machine, which never changes. */
String state_path(const Options &options)
{
	const char *own = geteuid() ? std::getenv("XDG_RUNTIME_DIR") : nullptr;

	if (!options.state.empty() || !options.root.empty())
		return options.state;
	return (own ? own : "/run") + String("/rdmaxx-stat.state");
}

void export_metrics(const Files &files, const Options &options)
{
	const String path = state_path(options);
	std::optional<StateFile> state;

	if (!path.empty())
		state.emplace(path);

	const String saved = state ? Files().text(path) : "";

	/* So that a slip of the hand costs no other file. */
	if (!saved.empty() && !saved.starts_with("{\"modules\":"))
		throw Failure{
			path +
			" is not a state file; remove it, or name another"
		};

	PeerCounters counters(saved);
	const String text = as_prometheus(Sampler(files, options).next(),
					  counters, options.max_peers);

	if (state)
		state->write(counters.saved());
	if (options.output.empty())
		print(text);
	else
		replace_file(options.output, text);
}

int run(const Options &options)
{
	const Files files = { options.root };

	if (!options.answer.empty()) {
		print(options.answer);
		return 0;
	}
	if (!files.list("/sys"))
		throw Failure{ "there is no directory " + options.root +
			       "/sys" };
	if (!options.check) {
		(options.prometheus ? export_metrics : watch)(files, options);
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
