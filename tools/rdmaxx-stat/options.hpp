/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The command line. */
#pragma once

#include "modules.hpp"

namespace rdmaxx_stat
{

struct Options {
	bool names_module(const ModuleType &type) const
	{
		return contains(modules, type.name);
	}

	bool wants(const ModuleType &type) const
	{
		return modules.empty() || names_module(type);
	}

	String answer; /* to print, instead of doing anything */
	bool check = false;
	bool json = false;
	bool total_only = false;
	bool top = false;
	bool names = false;
	String sort = "calls";
	bool prometheus = false;
	String output, state;
	u64 max_peers = 200;
	Strings modules; /* those named, if any */
	String root;
	u64 interval_ms = 0;
	u64 count = 1; /* of reports; 0 for no end */
};

/* Throws a Failure whose status is 2. */
Options parse_options(int argc, char **argv);

} // namespace rdmaxx_stat
