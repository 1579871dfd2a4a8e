/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The command line. */
#pragma once

#include "address.hpp"
#include "policy.hpp"

namespace p9rdmad
{

struct Options {
	Policy policy;
	std::vector<Network> allowed;
	std::vector<Address> listen; /* none: every address */
	std::string backend; /* empty: a diod of our own for each mount */
	std::string user = "nobody";
	u32 port = 5640;
	u32 max_mounts = 256;
	u32 legacy_msize = 65536;
	bool privport = false;
	bool user_database = false;
};

/* Nothing if it printed the help. Throws std::invalid_argument. */
std::optional<Options> parse_options(int argc, char **argv);

} // namespace p9rdmad
