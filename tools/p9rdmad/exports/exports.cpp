// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "exports.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

namespace p9rdmad
{
namespace
{

bool is_narrower(const Rule &rule, const Rule *than)
{
	return !than ||
	       rule.clients.prefix_length() > than->clients.prefix_length();
}

} // namespace

bool has_right_port(const Address &client, const ExportOptions &options)
{
	return !options.secure || client.port() < IPPORT_RESERVED;
}

const Rule *Exports::rule_for(std::string_view path,
			      const Address &client) const
{
	const Rule *best = nullptr;

	for (const Rule &rule : rules) {
		if (rule.path == path && rule.clients.contains(client) &&
		    is_narrower(rule, best))
			best = &rule;
	}
	return best;
}

std::vector<const Rule *> Exports::rules_for(const Address &client) const
{
	std::map<std::string_view, const Rule *> by_path;
	std::vector<const Rule *> found;

	for (const Rule &rule : rules) {
		if (rule.clients.contains(client) &&
		    is_narrower(rule, by_path[rule.path]))
			by_path[rule.path] = &rule;
	}
	found.reserve(by_path.size());
	for (const auto &[path, rule] : by_path)
		found.push_back(rule);
	return found;
}

Exports::Admission Exports::admit(const Address &client) const
{
	const std::vector<const Rule *> own = rules_for(client);

	if (own.empty())
		return Admission::wrong_address;
	return std::ranges::any_of(own,
				   [&](const Rule *rule) {
					   return has_right_port(client,
								 rule->options);
				   }) ?
		       Admission::admitted :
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
