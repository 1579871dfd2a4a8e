// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "load_exports.hpp"

#include <filesystem>
#include <set>

#include <tools/p9rdmad/base/log.hpp>
#include <tools/p9rdmad/base/system.hpp>
#include <tools/p9rdmad/exports/entry_options.hpp>
#include <tools/p9rdmad/exports/exports_file.hpp>

namespace p9rdmad
{
namespace
{

namespace fs = std::filesystem;
using Mistake = std::invalid_argument;

constexpr size_t largest_file = 16 << 20;
/* Well within the time that systemd allows for a start. */
constexpr std::chrono::seconds patience(10);

std::string read_file(const std::string &path)
{
	const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
	std::string text;
	char piece[65536];
	ssize_t length = -1;

	while (file && text.size() <= largest_file &&
	       (length = read(file.get(), piece, sizeof(piece))) > 0)
		text.append(piece, length);
	if (length)
		throw Mistake(path + ": " +
			      (length > 0 ?
				       "it is larger than 16 MiB" :
				       std::generic_category().message(errno)));
	return text;
}

/* @file, and then those in its directory of further ones. */
std::vector<std::string> files_with(const std::string &file)
{
	const std::string directory = file + ".d";
	std::set<std::string> found;
	std::error_code error;

	for (const fs::path &path : fs::directory_iterator(directory, error)) {
		if (path.filename().string().starts_with('.'))
			continue;
		if (path.extension() == ".exports")
			found.insert(path);
		else
			log("warning: " + path.string() +
			    " is not read, as its name does not end in .exports");
	}
	if (error && error != std::errc::no_such_file_or_directory)
		throw Mistake(directory + ": " + error.message());

	std::vector<std::string> files = { file };

	files.insert(files.end(), found.begin(), found.end());
	return files;
}

void warn(const Rule &rule, const std::string &text)
{
	log("warning: " + rule.origin + ": " + text);
}

/* Exports::rule_for() combines them for a client. This is for the listing. */
void note_conflict(Rule &first, Rule &second)
{
	ExportOptions both = first.options;

	if (options_text(first) == options_text(second))
		return;
	both.restrict_to(second.options);
	warn(second,
	     in_quotes(second.path) + " is also exported to " +
		     first.clients.name + " by " + first.origin +
		     ", with other options; " +
		     options_text({ first.path, first.clients, both,
				    first.unmet.empty() ? second.unmet :
							  first.unmet }) +
		     " apply");
	if (first.clients.name == second.clients.name)
		first.options = second.options = both;
}

void find_conflicts(Exports &exports)
{
	std::map<std::pair<std::string, std::string>, Rule *> by_name;
	std::map<std::pair<std::string, Network>, Rule *> by_network;

	for (Rule &rule : exports.rules) {
		const Clients &clients = rule.clients;
		std::set<Rule *> firsts = {
			by_name.try_emplace({ rule.path, clients.name }, &rule)
				.first->second
		};

		for (const Network &network : clients.networks) {
			if (clients.kind == Clients::addresses)
				firsts.insert(by_network
						      .try_emplace({ rule.path,
								     network },
								   &rule)
						      .first->second);
		}
		for (Rule *first : firsts)
			note_conflict(*first, rule);
	}
}

} // namespace

Exports read_exports(const Options &options)
{
	Exports exports;

	for (const std::string &given : options.exports_files) {
		for (const std::string &file : files_with(given))
			std::ranges::move(
				parse_exports(read_file(file), file).rules,
				std::back_inserter(exports.rules));
	}
	for (const std::string &path : options.exports) {
		for (const Clients &clients : options.allowed)
			exports.rules.push_back(
				{ .path = path,
				  .clients = clients,
				  .options = options.export_options,
				  .origin = "--export" });
	}
	return exports;
}

Exports load_exports(const Options &options, Resolver &resolver)
{
	Exports exports = read_exports(options);

	resolver.start_round(patience);
	for (Rule &rule : exports.rules) {
		for (const std::string &failure :
		     resolver.resolve(rule.clients))
			warn(rule, failure);
		if (!rule.clients.is_complete)
			warn(rule,
			     "any client may be " + rule.clients.name +
				     ", so its restrictions also bind the wider entries for " +
				     in_quotes(rule.path));
		if (!rule.unmet.empty())
			warn(rule, "9P has no " + rule.unmet + ", so " +
					   in_quotes(rule.path) +
					   " is closed to " +
					   rule.clients.name);
	}
	find_conflicts(exports);
	if (exports.rules.empty())
		log("warning: " + options.exports_files.front() +
		    " exports nothing");
	return exports;
}

} // namespace p9rdmad
