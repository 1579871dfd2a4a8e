/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The modules that can be shown. p9rdmad counts as one. */
#pragma once

#include "text.hpp"

namespace rdmaxx_stat
{

enum class Shows { name, fact, count, bytes, level, level_bytes };

/* Two facts stand side by side, and two counters are added up. */
struct Column {
	const char *heading;
	Shows shows;
	const char *file;
	const char *second = nullptr;
};

struct ModuleType {
	/* In sysfs, with a slash at its end. */
	String directory() const;

	const char *name;
	const char *objects; /* what it has many of, and their directory */
	bool is_client = false;
	bool is_daemon = false; /* it has a socket, and nothing in sysfs */
	bool uses_nfsd_threads = false;
	/*
	 * Only for a module that does not list its own in total/stat: one that
	 * has no such file, or a 0.1.0 that stays loaded after an upgrade. So a
	 * new gauge of any other does not belong here.
	 */
	Strings gauges = {};
	std::vector<Column> columns;
};

extern const ModuleType svcrdma, p9rdma, p9rdmad, hfi1_exp_rcv;

constexpr const ModuleType *module_types[] = { &svcrdma, &p9rdma, &p9rdmad,
					       &hfi1_exp_rcv };

/* Null if there is none of that name. */
const ModuleType *find_module_type(const String &name);
/* As in "a, b or c". */
String module_names();

} // namespace rdmaxx_stat
