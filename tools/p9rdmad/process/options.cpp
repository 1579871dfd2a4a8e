// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "options.hpp"

#include <getopt.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include <rdmaxx/version.h>
#include <tools/p9rdmad/protocol/message.hpp>

namespace p9rdmad
{
namespace
{

constexpr char default_exports_file[] = "/etc/p9rdmad.exports";

constexpr char help[] = R"(Usage: p9rdmad [--exports-file FILE] [OPTION]...
   or: p9rdmad --export DIR --allow NETWORK [OPTION]...
Serves directories to "mount -t p9rdma" and "mount -t 9p -o trans=rdma".

  --exports-file FILE  and FILE.d/*.exports; may be repeated; SIGHUP reads
                       them again; default: /etc/p9rdmad.exports
  --check              only check the options and those files
  --list               the same, and print each export with all its options

  --export DIR         serve DIR; may be repeated
  --allow NETWORK      to these clients, as in 192.0.2.0/24; may be repeated
  --read-only          refuse every change
  --no-root-squash     let a client's root be root, instead of 65534
  --manage-gids        take a user's groups from this machine, not the client
  --async              answer a change before it is on the disk
  --insecure           admit clients from any port
  --privport           only from ports below 1024, which is the default

  --user-database      admit only users that this machine knows
  --backend ADDRESS    pass requests to the 9P2000.L server at /SOCKET or
                       HOST:PORT
  --listen ADDRESS     listen only there; may be repeated
  --port PORT          default: 5640
  --user NAME          whom it runs as between requests; default: nobody
  --max-mounts COUNT   default: 2048
  --lease SECONDS      how long a mount that is cut off keeps its files and
                       locks; default: 600
  --grace SECONDS      how long locks may be reclaimed after a crash;
                       default: 60
  --state-dir DIR      what lets mounts outlast a crash; default:
                       /var/lib/p9rdmad/PORT
  --legacy-msize BYTES the largest msize for clients other than p9rdma;
                       default: 65536
  --help, --version

9P has no authentication: an allowed client can claim to be any user.
See p9rdmad(8) and p9rdmad.exports(5).
)";

constexpr option table[] = {
	{ "exports-file", required_argument, nullptr, 'f' },
	{ "check", no_argument, nullptr, 'c' },
	{ "list", no_argument, nullptr, 't' },
	{ "async", no_argument, nullptr, 'A' },
	{ "insecure", no_argument, nullptr, 'i' },
	{ "export", required_argument, nullptr, 'e' },
	{ "allow", required_argument, nullptr, 'a' },
	{ "read-only", no_argument, nullptr, 'r' },
	{ "no-root-squash", no_argument, nullptr, 'R' },
	{ "manage-gids", no_argument, nullptr, 'M' },
	{ "privport", no_argument, nullptr, 'P' },
	{ "user-database", no_argument, nullptr, 'D' },
	{ "backend", required_argument, nullptr, 'b' },
	{ "listen", required_argument, nullptr, 'l' },
	{ "port", required_argument, nullptr, 'p' },
	{ "user", required_argument, nullptr, 'u' },
	{ "max-mounts", required_argument, nullptr, 'm' },
	{ "lease", required_argument, nullptr, 'L' },
	{ "grace", required_argument, nullptr, 'G' },
	{ "state-dir", required_argument, nullptr, 'S' },
	{ "legacy-msize", required_argument, nullptr, 's' },
	{ "help", no_argument, nullptr, 'h' },
	{ "version", no_argument, nullptr, 'V' },
	{},
};

using Mistake = std::invalid_argument;

u32 number(const std::string &text, u32 least, u32 most)
{
	if (const auto value = parse_number(text, least, most))
		return *value;
	throw Mistake("is not a number from " + std::to_string(least) + " to " +
		      std::to_string(most));
}

const std::string &filled(const std::string &text)
{
	if (text.empty())
		throw Mistake("is empty");
	return text; // NOLINT(*-return-const-ref-*): an option's own text
}

std::string absolute_path(const std::string &text)
{
	return normal_path(std::filesystem::absolute(filled(text)).string());
}

/* False if @letter is not one of those that go with --export. */
bool apply_to_export(ExportOptions &options, int letter)
{
	constexpr struct {
		bool ExportOptions::*field;
		char letter;
		bool value;
	} switches[] = {
		{ &ExportOptions::read_only, 'r', true },
		{ &ExportOptions::root_squash, 'R', false },
		{ &ExportOptions::manage_gids, 'M', true },
		{ &ExportOptions::sync, 'A', false },
		{ &ExportOptions::secure, 'P', true },
		{ &ExportOptions::secure, 'i', false },
	};

	for (const auto &each : switches) {
		if (each.letter == letter) {
			options.*each.field = each.value;
			return true;
		}
	}
	return false;
}

void apply(Options &options, std::vector<std::string> &listen, int letter,
	   const std::string &value)
{
	if (apply_to_export(options.export_options, letter))
		return;
	switch (letter) {
	case 'f':
		return options.exports_files.push_back(absolute_path(value));
	case 'c':
	case 't':
		options.only_check = true;
		options.lists |= letter == 't';
		return;
	case 'e':
		return options.exports.push_back(absolute_path(value));
	case 'a':
		options.allowed.emplace_back(Network(value)).name = value;
		return;
	case 'l':
		if (!Address::parse(value, 0))
			throw Mistake("is not an IPv4 or IPv6 address");
		return listen.push_back(value);
	case 'D':
		options.user_database = true;
		return;
	case 'b':
		options.backend = filled(value);
		return;
	case 'u':
		options.user = filled(value);
		return;
	case 'p':
		options.port = number(value, 1, 65535);
		return;
	case 'L':
	case 'G':
		(letter == 'L' ? options.lease_s : options.grace_s) =
			number(value, 1, 7 * 24 * 3600);
		return;
	case 'S':
		options.state_directory = absolute_path(value);
		return;
	case 'm':
		options.max_mounts = number(value, 1, 65535);
		return;
	default:
		options.legacy_msize =
			number(value, inline_size, (1 << 20) + io_overhead);
	}
}

void check_whole(Options &options)
{
	const ExportOptions &given = options.export_options;

	if (options.user_database && !options.backend.empty())
		throw Mistake(
			"with --backend, --user-database is the back end's affair");
	if (options.allowed.empty() &&
	    (!options.exports.empty() ||
	     (!options.backend.empty() && options.exports_files.empty())))
		throw Mistake(
			"9P has no authentication, so --allow NETWORK must say who may mount");
	if (options.allowed.empty()) {
		if (given != Options().export_options)
			throw Mistake(
				"--read-only, --no-root-squash, --manage-gids, --async and --insecure go with --export; the exports file has its own options");
		if (options.exports_files.empty())
			options.exports_files = { default_exports_file };
	} else if (options.exports.empty()) {
		if (options.backend.empty())
			throw Mistake(
				"nothing to serve: give --export DIR or --backend");
		options.exports.emplace_back();
	}
}

} // namespace

std::optional<Options> parse_options(int argc, char **argv)
{
	Options options;
	std::vector<std::string> listen;
	int index = 0;

	optind = 0;
	for (int letter;
	     (letter = getopt_long(argc, argv, ":h", table, &index)) >= 0;) {
		const std::string word = argv[optind - 1];
		const std::string value = optarg ? optarg : "";

		if (letter == 'h' || letter == 'V') {
			std::fputs(letter == 'h' ? help :
						   "p9rdmad " RDMAXX_VERSION
						   "\n",
				   stdout);
			return {};
		}
		if (letter == ':')
			throw Mistake(word + " needs a value");
		if (letter == '?')
			throw Mistake("unknown option '" + word + "'");
		try {
			apply(options, listen, letter, value);
		} catch (const Mistake &mistake) {
			throw Mistake(std::string("--") + table[index].name +
				      " '" + value + "' " + mistake.what());
		}
	}
	if (optind < argc)
		throw Mistake(std::string("unexpected argument '") +
			      argv[optind] + "'");
	for (const std::string &text : listen)
		options.listen.push_back(*Address::parse(text, options.port));
	check_whole(options);
	return options;
}

} // namespace p9rdmad
