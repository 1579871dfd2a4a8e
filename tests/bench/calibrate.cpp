// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Usage, in a guest: calibrate ours|baseline: loops of a known length. */
#include <string_view>

#include "region.hpp"

int main(int argc, char **argv)
{
	constexpr unsigned long operations = 50000;
	const bool ours = argc > 1 && std::string_view(argv[1]) == "ours";
	unsigned long turns = operations * (ours ? 500 : 1000);

	bench::start();
	asm volatile("1: dec %0; jnz 1b" : "+r"(turns));
	bench::stop(operations);
}
