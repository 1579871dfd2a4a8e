// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The input is an exports file, or what follows "mount -t p9rdma". */
#include <algorithm>
#include <stdexcept>

#include <tests/fakes/kernel.hpp>
#include <tools/mount.p9rdma/plan.hpp>
#include <tools/p9rdmad/exports/exports_file.hpp>

using namespace p9rdmad;

extern "C" int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const std::string text(data, data + size);
	const Surroundings anything = {
		[](auto &) { return std::vector{ Network("::1") }; },
		[](auto &) {}
	};

	try {
		for (const Rule &rule : parse_exports(text, anything).rules)
			REQUIRE(rule.path.starts_with('/') &&
				rule.path == normal_path(rule.path) &&
				(rule.path + '/').find("/../") == text.npos);
	} catch (const std::invalid_argument &mistake) {
		REQUIRE(atoi(mistake.what()) >= 1 &&
			atoi(mistake.what()) <=
				1 + std::ranges::count(text, '\n'));
	}
	try {
		const size_t space = std::min(text.find(' '), size);
		const auto plan =
			mount_p9rdma::make_plan("h:/" + text.substr(0, space),
						text.substr(space), false);

		REQUIRE(plan.options.find(",trans=") == text.npos &&
			plan.options.find(",msize=") != text.npos);
	} catch (const std::invalid_argument &) {
	}
	return 0;
}
