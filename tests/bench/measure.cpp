// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Usage, in a guest: measure OPERATIONS COMMAND...: a command as one region. */
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "region.hpp"

int main(int argc, char **argv)
{
	char *end = nullptr;
	const long operations = argc > 2 ? std::strtol(argv[1], &end, 10) : 0;
	int status = 0;
	pid_t child;

	if (operations <= 0 || *end) {
		std::fputs("usage: measure OPERATIONS COMMAND...\n", stderr);
		return 2;
	}

	bench::start();
	const int error = posix_spawnp(&child, argv[2], nullptr, nullptr,
				       argv + 2, environ);
	const bool ended = !error && waitpid(child, &status, 0) == child;
	bench::stop(operations);

	if (error)
		std::fprintf(stderr, "%s: %s\n", argv[2], std::strerror(error));
	return ended && WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
