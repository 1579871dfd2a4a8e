// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Usage, in a guest: hfi1-bench scattered|contiguous|huge KIB
 * Measures registering and freeing such a buffer, once it has been seen to
 * receive the right bytes.
 */
#include <iostream>
#include <map>

#include <tests/bench/region.hpp>

#include "file.hpp"

using namespace hfi1;

int main(int argc, char **argv)
try {
	const std::map<std::string, Layout> layouts = {
		{ "scattered", Layout::scattered },
		{ "contiguous", Layout::contiguous },
		{ "huge", Layout::huge },
	};

	if (argc != 3 || !layouts.contains(argv[1]))
		throw std::runtime_error("usage: hfi1-bench LAYOUT KIB");

	const Layout layout = layouts.at(argv[1]);
	const Buffer buffer(std::stoul(argv[2]) << 10, layout);
	const size_t size = buffer.bytes.size();
	const size_t turns = layout == Layout::scattered ? 4096 * page / size :
							   512;
	const File file;
	Registration held = file.update(buffer);
	uint32_t count = 0;

	Wire().send_pattern(file.context, held.tids, 1);
	if (!has_pattern(buffer.bytes, 1) || file.free(held.tids))
		throw std::runtime_error("the buffer does not receive");
	held.tids.resize(max_tids);

	bench::start();
	for (size_t turn = 0;
	     turn < turns && held.length == size && !held.error; turn++) {
		file.call_update(buffer.address(), held.length,
				 held.tids.data(), count);
		held.error = file.call_free(held.tids.data(), count);
	}
	bench::stop(turns);

	return held.error || held.length != size;
} catch (const std::exception &error) {
	std::cerr << "hfi1-bench: " << error.what() << '\n';
	return 1;
}
