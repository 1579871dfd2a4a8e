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
	static constexpr uint32_t nobody = 65534;

	bool read_only = true;
	bool root_squash = true;
	bool all_squash = false;
	bool secure = true;
	bool crossmnt = false;
	bool sync = true;
	bool manage_gids = false;
	uint32_t anonuid = nobody;
	uint32_t anongid = nobody;

	bool operator==(const ExportOptions &) const = default;

	bool squashes(uint32_t uid) const
	{
		return all_squash || (root_squash && !uid);
	}

	uint32_t map_group(uint32_t gid) const
	{
		return squashes(gid) ? anongid : gid;
	}

	/* Takes on each of @other's restrictions that changes no user's ID but root's. */
	void restrict_to(const ExportOptions &other);
};

/* Whom a rule is for. */
struct Clients {
	enum Kind : uint8_t { netgroup, wildcard, addresses };

	Clients(const Network &network) : networks{ network }
	{
	}

	/* Those of a name, which is yet to be resolved unless it is a wildcard. */
	Clients(Kind kind, std::string name)
		: kind(kind), name(std::move(name)),
		  is_complete(kind == wildcard)
	{
	}

	Kind kind = addresses;
	std::string name; /* as in the exports file */
	std::vector<Network> networks;
	bool is_complete = true; /* or any other host may be one of them too */
};

/* One export, for some clients. */
struct Rule {
	std::string path; /* empty: whatever the back end has */
	Clients clients;
	ExportOptions options;
	/* An option that 9P cannot honour, so that these clients get nothing. */
	std::string unmet{};
	/* The last two are known only to the supervisor. */
	std::string mountpoint{}; /* where something must be mounted */
	std::string origin{}; /* FILE:LINE, or the option */
};

/* A client's machine. */
struct Host {
	Address address;
	/* Empty if it has none, and nothing if the name service cannot say. */
	std::optional<std::string> name = "";
};

class Exports {
public:
	enum class Admission { admitted, wrong_address, wrong_port };

	std::vector<Rule> rules;

	/* Whether @client may mount anything. */
	Admission admit(const Host &client) const;
	/*
	 * The narrowest of the rules for @path that @client matches, with the
	 * restrictions of each that it might match instead.
	 */
	std::optional<Rule> rule_for(std::string_view path,
				     const Host &client) const;
	/* That for each of its exports, in the order of their paths. */
	std::vector<Rule> rules_for(const Host &client) const;
	/* Whether @client may get more once a name has been resolved. */
	bool is_in_doubt(const Host &client) const;
};

bool has_right_port(const Address &client, const ExportOptions &options);

/* The one spelling in which exports and the names of attaches are compared. */
std::string normal_path(std::string_view text);
/* For paths in that spelling. A directory is within itself. */
bool is_within(std::string_view path, std::string_view directory);

} // namespace p9rdmad
