/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* --top: a row for each client host, and for each 9P mount. */
#pragma once

#include "sample.hpp"

namespace rdmaxx_stat
{

class Top {
public:
	/* Throws a Failure whose status is 2 for an unknown column. */
	Top(const Files &files, const Options &options);

	/* With no more than @most_lines, if its headings fit. */
	String draw(const Sample &sample, size_t most_lines = -1);
	/* False if it is the key to quit. */
	bool press(char key);

private:
	String table(const Sample &sample, const Module &module,
		     size_t most_rows);
	String name_of(const String &host);

	const Files &files_;
	size_t sorted_by_;
	bool shows_names_;
	std::map<String, String> names_;
};

} // namespace rdmaxx_stat
