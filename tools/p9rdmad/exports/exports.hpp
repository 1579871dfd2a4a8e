/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What is served, to whom, and how. */
#pragma once

#include <string_view>
#include <vector>

#include "address.hpp"

namespace p9rdmad
{

/* The options of exports(5), with its defaults. */
struct ExportOptions {
	bool read_only = true;
	bool root_squash = true;
	bool all_squash = false;
	bool secure = true;
	bool crossmnt = false;
	bool sync = true;
	uint32_t anonuid = 65534;
	uint32_t anongid = 65534;

	bool squashes(uint32_t uid) const
	{
		return all_squash || (root_squash && !uid);
	}

	uint32_t map_group(uint32_t gid) const
	{
		return squashes(gid) ? anongid : gid;
	}
};

/* One export, for one network. */
struct Rule {
	std::string path; /* empty: whatever the back end has */
	Network clients;
	ExportOptions options;
};

class Exports {
public:
	enum class Admission { admitted, wrong_address, wrong_port };

	std::vector<Rule> rules;

	/* Whether @client may mount anything. */
	Admission admit(const Address &client) const;
	/* That of the narrowest network, or the first of those. May be null. */
	const Rule *rule_for(std::string_view path,
			     const Address &client) const;
	/* Those that apply to @client: one for each of its exports. */
	std::vector<const Rule *> rules_for(const Address &client) const;
};

bool has_right_port(const Address &client, const ExportOptions &options);

/* The one spelling in which exports and the names of attaches are compared. */
std::string normal_path(std::string_view text);
/* For paths in that spelling. A directory is within itself. */
bool is_within(std::string_view path, std::string_view directory);

} // namespace p9rdmad
