// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "options.hpp"

#include <getopt.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

namespace p9rdmad
{
namespace
{

constexpr char help[] =
	R"(Usage: p9rdmad --export DIR --allow NETWORK [OPTION]...
Serves directories to "mount -t 9p -o trans=rdma".

  --export DIR         serve DIR; with several, clients choose by aname=DIR
  --allow NETWORK      admit these clients, as in 192.0.2.0/24; may be repeated
  --read-only          refuse every change
  --no-root-squash     let a client's root be root, instead of 65534
  --privport           admit only clients that use a port below 1024
  --user-database      admit only users in /etc/passwd, with their groups
  --backend ADDRESS    front the 9P2000.L server at /SOCKET or HOST:PORT,
                       instead of starting diod
  --listen ADDRESS     listen only there; may be repeated
  --port PORT          default: 5640
  --user NAME          who parses clients' messages; default: nobody
  --max-mounts COUNT   default: 256
  --legacy-msize BYTES the largest msize for clients without the extension;
                       default: 65536
  --help, --version

9P has no authentication: an allowed client can claim to be any user.
See p9rdmad(8).
)";

constexpr option table[] = {
	{ "export", required_argument, nullptr, 'e' },
	{ "allow", required_argument, nullptr, 'a' },
	{ "read-only", no_argument, nullptr, 'r' },
	{ "no-root-squash", no_argument, nullptr, 'R' },
	{ "privport", no_argument, nullptr, 'P' },
	{ "user-database", no_argument, nullptr, 'D' },
	{ "backend", required_argument, nullptr, 'b' },
	{ "listen", required_argument, nullptr, 'l' },
	{ "port", required_argument, nullptr, 'p' },
	{ "user", required_argument, nullptr, 'u' },
	{ "max-mounts", required_argument, nullptr, 'm' },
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

std::string export_path(const std::string &text)
{
	return normal_path(std::filesystem::absolute(filled(text)).string());
}

void apply(Options &options, std::vector<std::string> &listen, int letter,
	   const std::string &value)
{
	switch (letter) {
	case 'e':
		return options.policy.exports.push_back(export_path(value));
	case 'a':
		return options.allowed.push_back(Network(value));
	case 'l':
		if (!Address::parse(value, 0))
			throw Mistake("is not an IPv4 or IPv6 address");
		return listen.push_back(value);
	case 'r':
		options.policy.read_only = true;
		return;
	case 'R':
		options.policy.squash_root = false;
		return;
	case 'P':
		options.privport = true;
		return;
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
	std::vector<std::string> &exports = options.policy.exports;

	if (options.allowed.empty())
		throw Mistake(
			"9P has no authentication, so --allow NETWORK must say who may mount");
	if (exports.empty() && options.backend.empty())
		throw Mistake(
			"nothing to serve: give --export DIR or --backend");
	if (options.user_database && !options.backend.empty())
		throw Mistake(
			"with --backend, --user-database is the back end's affair");
	/* So that a directory comes before those within it. */
	std::ranges::sort(exports);
	exports.erase(std::unique(exports.begin(), exports.end()),
		      exports.end());
	for (const std::string &path : exports) {
		std::error_code error;

		if (options.backend.empty() &&
		    !std::filesystem::is_directory(path, error))
			throw Mistake(
				"--export '" + path + "': " +
				(error ? error.message() : "not a directory"));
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
			std::fputs(letter == 'h' ? help : "p9rdmad 0.1.0\n",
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
