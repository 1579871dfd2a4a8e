/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* All of rdmaxx-stat but main() and its files, as one unit, which builds fast. */
#pragma once

// NOLINTBEGIN(bugprone-suspicious-include)
#include <tools/rdmaxx-stat/check.cpp>
#include <tools/rdmaxx-stat/check_9p.cpp>
#include <tools/rdmaxx-stat/check_nfs.cpp>
#include <tools/rdmaxx-stat/check_transport.cpp>
#include <tools/rdmaxx-stat/json.cpp>
#include <tools/rdmaxx-stat/layout.cpp>
#include <tools/rdmaxx-stat/load.cpp>
#include <tools/rdmaxx-stat/machine.cpp>
#include <tools/rdmaxx-stat/modules.cpp>
#include <tools/rdmaxx-stat/options.cpp>
#include <tools/rdmaxx-stat/peer_counters.cpp>
#include <tools/rdmaxx-stat/prometheus.cpp>
#include <tools/rdmaxx-stat/sample.cpp>
#include <tools/rdmaxx-stat/stat_file.cpp>
#include <tools/rdmaxx-stat/table.cpp>
#include <tools/rdmaxx-stat/text.cpp>
#include <tools/rdmaxx-stat/top.cpp>
#include <tools/rdmaxx-stat/troubles.cpp>
// NOLINTEND(bugprone-suspicious-include)

namespace rdmaxx_stat
{

inline Options parse_words(Strings words)
{
	String name = "rdmaxx-stat";
	std::vector<char *> argv = { name.data() };

	for (String &word : words)
		argv.push_back(word.data());
	argv.push_back(nullptr);
	return parse_options(static_cast<int>(words.size() + 1), argv.data());
}

} // namespace rdmaxx_stat
