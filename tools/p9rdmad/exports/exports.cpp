// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "exports.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <map>

namespace p9rdmad
{
namespace
{

/* As in exports(5), a higher one comes first. An address adds its prefix length. */
enum Rank : unsigned {
	everyone,
	netgroup,
	wildcard,
	network,
	host = network + 128
};

struct Match {
	const Rule *rule;
	unsigned rank;
	bool is_certain;
};

std::optional<Match> match(const Rule &rule, const Host &client)
{
	const Clients &clients = rule.clients;
	const bool is_group = clients.kind == Clients::netgroup;

	if (clients.kind == Clients::wildcard) {
		if (client.name &&
		    (client.name->empty() ||
		     fnmatch(clients.name.c_str(), client.name->c_str(),
			     FNM_CASEFOLD)))
			return {};
		return Match{ &rule, wildcard, client.name.has_value() };
	}
	for (const Network &each : clients.networks) {
		if (!each.contains(client.address))
			continue;
		if (is_group || each.is_everyone())
			return Match{ &rule, is_group ? netgroup : everyone,
				      true };
		return Match{ &rule, network + each.prefix_length(), true };
	}
	if (clients.is_complete)
		return {};
	return Match{ &rule, is_group ? netgroup : host, false };
}

/* Among wildcards and netgroups, the order of the entries decides. */
bool competes(const Match &other, const Match &best)
{
	if (other.rank != best.rank)
		return other.rank > best.rank;
	return other.rule->clients.kind == Clients::addresses ||
	       other.rule->clients.name == best.rule->clients.name ||
	       other.rule < best.rule;
}

/* Whether a client could be some user or group under @ours, and not under @theirs. */
bool squashes_less(const ExportOptions &ours, const ExportOptions &theirs)
{
	const auto is_other = [](uint32_t id, uint32_t than) {
		return id != than && id != ExportOptions::nobody;
	};

	return (theirs.all_squash && !ours.all_squash) ||
	       (theirs.squashes(0) && (is_other(ours.anonuid, theirs.anonuid) ||
				       is_other(ours.anongid, theirs.anongid)));
}

/* @matches are for one export. */
std::optional<Rule> choose(const std::vector<Match> &matches,
			   const Host &client)
{
	const auto best =
		std::ranges::max_element(matches, {}, [](const Match &each) {
			return std::pair(each.is_certain, each.rank);
		});

	if (best == matches.end() || !best->is_certain)
		return {};

	ExportOptions options = best->rule->options;

	for (const Match &other : matches) {
		if (!competes(other, *best))
			continue;
		if (!other.rule->unmet.empty() ||
		    (!other.is_certain &&
		     squashes_less(options, other.rule->options)))
			return {};
		options.restrict_to(other.rule->options);
	}
	return Rule{ best->rule->path, Network(client.address), options };
}

} // namespace

void ExportOptions::restrict_to(const ExportOptions &other)
{
	read_only |= other.read_only;
	root_squash |= other.root_squash;
	secure |= other.secure;
	crossmnt &= other.crossmnt;
	sync |= other.sync;
}

bool has_right_port(const Address &client, const ExportOptions &options)
{
	return !options.secure || client.port() < IPPORT_RESERVED;
}

std::optional<Rule> Exports::rule_for(std::string_view path,
				      const Host &client) const
{
	std::vector<Match> matches;

	for (const Rule &rule : rules) {
		if (const auto found = rule.path == path ? match(rule, client) :
							   std::nullopt)
			matches.push_back(*found);
	}
	return choose(matches, client);
}

std::vector<Rule> Exports::rules_for(const Host &client) const
{
	std::map<std::string_view, std::vector<Match>> by_path;
	std::vector<Rule> chosen;

	for (const Rule &rule : rules) {
		if (const auto found = match(rule, client))
			by_path[rule.path].push_back(*found);
	}
	for (const auto &[path, matches] : by_path) {
		if (std::optional<Rule> rule = choose(matches, client))
			chosen.push_back(std::move(*rule));
	}
	return chosen;
}

bool Exports::is_in_doubt(const Host &client) const
{
	return std::ranges::any_of(rules, [&](const Rule &rule) {
		const auto found = match(rule, client);

		return found && !found->is_certain &&
		       !rule_for(rule.path, client);
	});
}

Exports::Admission Exports::admit(const Host &client) const
{
	const std::vector<Rule> own = rules_for(client);
	const auto allows_port = [&](const Rule &rule) {
		return has_right_port(client.address, rule.options);
	};

	if (own.empty())
		return Admission::wrong_address;
	return std::ranges::any_of(own, allows_port) ? Admission::admitted :
						       Admission::wrong_port;
}

std::string normal_path(std::string_view text)
{
	std::string path = std::filesystem::path(text).lexically_normal();

	path.erase(0, std::min(path.find_first_not_of('/'), path.size()) -
			      path.starts_with('/'));
	if (path.size() > 1 && path.ends_with('/'))
		path.pop_back();
	return path;
}

bool is_within(std::string_view path, std::string_view directory)
{
	return path.starts_with(directory) &&
	       (path.size() == directory.size() || directory == "/" ||
		path[directory.size()] == '/');
}

} // namespace p9rdmad
