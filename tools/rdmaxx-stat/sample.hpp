/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What the modules show in sysfs at one moment, and how that has changed. */
#pragma once

#include <map>

#include "files.hpp"
#include "options.hpp"

namespace rdmaxx_stat
{

using Numbers = std::map<String, u64>;

struct Counts {
	Numbers counters;
	Numbers errors; /* only the causes that have happened */
};

/* A connection, mount or context; or a module's total, which has no facts. */
struct Object : Counts {
	std::map<String, String> names; /* the facts that are text */
	Numbers facts;
	Numbers gauges;
	Counts change; /* since the last sample */
};

struct Module {
	const char *name;
	const char *kind; /* of its objects: their directory */
	u64 inode = 0;
	Object total = {};
	std::map<u64, Object> objects = {};
	std::vector<u64> gone = {}; /* since the last sample */
};

struct Sample {
	u64 time_ms = 0; /* since 1970 */
	u64 interval_ms = 0; /* 0 in the first */
	bool total_only = false;
	std::vector<Module> modules; /* those wanted and loaded */
};

/* Leaves out an object that is coming or going as it is read. */
Sample take_sample(const Files &files, const Options &options);
/* Works out the changes. What is new counts from zero. */
void compare(Sample &sample, const Sample &last, u64 interval_ms);

/* table.cpp and json.cpp */
String as_table(const Sample &sample);
String as_json(const Sample &sample);

} // namespace rdmaxx_stat
