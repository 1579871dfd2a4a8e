// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Usage: file-operations stat|read|write FILE BYTES COUNT
 * Measures COUNT of them, one at a time, after a few to warm up.
 */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <string>

#include "region.hpp"

int main(int argc, char **argv)
{
	constexpr long warm_up = 2;
	alignas(4096) static char buffer[1 << 20];

	if (argc != 5)
		return 2;

	const std::string kind = argv[1];
	const int fd = open(argv[2], O_RDWR);
	const long size = std::atol(argv[3]), count = std::atol(argv[4]);
	const bool is_stat = kind == "stat", is_read = kind == "read";
	struct stat status;

	std::memset(buffer, 1, sizeof(buffer));
	for (long i = -warm_up; i < count; i++) {
		if (!i)
			bench::start();
		if (is_stat ? fstat(fd, &status) != 0 :
		    is_read ? pread(fd, buffer, size, 0) != size :
			      pwrite(fd, buffer, size, 0) != size) {
			std::perror(argv[2]);
			return 1;
		}
	}
	bench::stop(count);
}
