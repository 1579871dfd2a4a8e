/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The command line. */
#pragma once

#include <tools/p9rdmad/exports/exports.hpp>

namespace p9rdmad
{

struct Options {
	/* Servers that can run side by side have different ones. */
	std::string name() const
	{
		return listen.empty() ? std::to_string(port) :
					listen.front().text();
	}

	std::vector<std::string> exports_files;
	/* Each of these is exported to each network, with those options. */
	std::vector<std::string> exports;
	std::vector<Clients> allowed;
	ExportOptions export_options = { .read_only = false };

	std::vector<Address> listen; /* none: every address */
	std::string backend; /* empty: the files are our own */
	std::string state_directory; /* empty: the default */
	std::string user = "nobody";
	uint32_t port = 5640;
	uint32_t max_mounts = 2048;
	uint32_t lease_s = 600;
	uint32_t grace_s = 60;
	uint32_t legacy_msize = 65536;
	bool user_database = false;
	bool only_check = false;
	bool lists = false;
};

/* Nothing if it printed the help. Throws std::invalid_argument. */
std::optional<Options> parse_options(int argc, char **argv);

} // namespace p9rdmad
