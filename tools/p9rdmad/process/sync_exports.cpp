// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "sync_exports.hpp"

#include <sys/wait.h>

#include <chrono>
#include <set>
#include <thread>

#include <tools/p9rdmad/base/log.hpp>
#include <tools/p9rdmad/files/sync_export.hpp>

#include "export_path.hpp"

namespace p9rdmad
{
namespace
{

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto sync_limit = 10s;

/* Nothing if it cannot be found now. Throws if its disk has failed. */
Fd open_top(const Rule &rule, const Exports &exports, const std::string &what)
{
	try {
		return Fd(check(openat(find_export(rule.path, exports).fd.get(),
				       ".", O_RDONLY),
				what));
	} catch (const std::system_error &error) {
		if (error.code() == std::errc::io_error)
			fail(what, EIO);
		return {};
	}
}

/* One that is not there may have been written to all the same. */
void find_and_sync(const Rule &rule, const Exports &exports)
{
	const std::string what = "cannot sync " + rule.path;
	const Fd top = open_top(rule, exports, what);

	if (const int error = sync_export(top, rule.options.crossmnt))
		fail(what, error);
}

} // namespace

bool sync_exports(const Exports &exports, const std::function<void()> &then)
{
	const Clock::time_point deadline = Clock::now() + sync_limit;
	const pid_t child = check(fork(), "cannot start a process");
	int status = EXIT_FAILURE;

	if (!child) {
		/* An export has a rule for each of its clients. */
		std::set<std::pair<std::string_view, bool>> synced;

		try {
			for (const Rule &rule : exports.rules) {
				if (synced.emplace(rule.path,
						   rule.options.crossmnt)
					    .second)
					find_and_sync(rule, exports);
			}
			then();
		} catch (const std::exception &error) {
			log(error.what());
			_exit(EXIT_FAILURE);
		}
		_exit(EXIT_SUCCESS);
	}
	while (!waitpid(child, &status, WNOHANG)) {
		if (Clock::now() >= deadline) {
			kill(child, SIGKILL);
			log("the exports are slow to sync, and were left");
			return false;
		}
		std::this_thread::sleep_for(10ms);
	}
	return !status;
}

} // namespace p9rdmad
