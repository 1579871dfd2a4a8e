// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "options.hpp"

#include <fmt/core.h>
#include <getopt.h>

#include <rdmaxx/version.h>

namespace rdmaxx_stat
{
namespace
{

constexpr char usage[] =
	R"(Usage: rdmaxx-stat [OPTION]... [INTERVAL [COUNT]]
       rdmaxx-stat --top [OPTION]... [INTERVAL [COUNT]]
       rdmaxx-stat --prometheus [OPTION]...
       rdmaxx-stat --check [OPTION]...
Shows what the modules below are doing, and names what is slowing them.
The first report counts from their start. With INTERVAL, in seconds, more
follow with rates, until there have been COUNT.

  -T, --top          a live view, with a row for each client host
  -s, --sort COLUMN  with --top (default: CALLS)
  -n, --names        with --top: look up the hosts' names
  -p, --prometheus   metrics, in Prometheus's text format
  -o, --output FILE  with --prometheus: replace FILE with them
      --state FILE   with --prometheus: what keeps the hosts' counts
      --max-peers N  with --prometheus: hosts that get labels (default: 200)
  -c, --check        say whether this machine is ready, and what would fix it
  -j, --json         one line of JSON for each report
  -m, --module NAME  only that module; repeatable
  -t, --total        only each module's totals
      --root DIR     read a copy of /sys, /proc and the rest under DIR
  -h, --help
  -V, --version

Modules, and what each has a row for:
)";

String help()
{
	String text = usage;

	for (const ModuleType *type : module_types)
		text += fmt::format("  {:19}{}\n", type->name, type->objects);
	return text + "\nSee rdmaxx-stat(8).\n";
}

constexpr option long_options[] = {
	{ "top", no_argument, nullptr, 'T' },
	{ "sort", required_argument, nullptr, 's' },
	{ "names", no_argument, nullptr, 'n' },
	{ "prometheus", no_argument, nullptr, 'p' },
	{ "output", required_argument, nullptr, 'o' },
	{ "state", required_argument, nullptr, 'S' },
	{ "max-peers", required_argument, nullptr, 'M' },
	{ "check", no_argument, nullptr, 'c' },
	{ "json", no_argument, nullptr, 'j' },
	{ "module", required_argument, nullptr, 'm' },
	{ "total", no_argument, nullptr, 't' },
	{ "root", required_argument, nullptr, 'r' },
	{ "help", no_argument, nullptr, 'h' },
	{ "version", no_argument, nullptr, 'V' },
	{},
};

[[noreturn]] void refuse(const String &message)
{
	throw Failure{ message + "; see rdmaxx-stat --help", 2 };
}

/* As sleep(1) takes seconds: "2", "0.5", ".5" or "2s". */
u64 parse_interval_ms(const String &word)
{
	const String text = word.substr(0, word.size() - word.ends_with('s'));
	const size_t point = text.find('.');
	String fraction = point == text.npos ? "" : text.substr(point + 1);
	const bool too_fine = fraction.size() > 3;

	fraction.resize(3, '0');

	const u64 ms =
		parse_number(text.substr(0, point) + fraction).value_or(0);

	if (too_fine || ms < 10 || ms > 86400000)
		refuse("the interval '" + word +
		       "' is not a number of seconds from 0.01 to 86400, such as 2 or 0.5");
	return ms;
}

void add_modules(Options &options, const String &list)
{
	const Strings names = split(list, ", ");

	for (const String &name : names.empty() ? Strings{ list } : names) {
		if (!find_module_type(name))
			refuse("the module '" + name + "' is not " +
			       module_names());
		options.modules.push_back(name);
	}
}

String path_for(const String &option)
{
	if (!*optarg)
		refuse(option + " is empty");
	return optarg;
}

u64 parse_max_peers(const String &word)
{
	if (const auto number = parse_number(word))
		return *number;
	refuse("--max-peers '" + word + "' is not a whole number");
}

/* @given has the letter of each option. */
void check_together(const String &given)
{
	const auto any = [&](const char *letters) {
		return given.find_first_of(letters) != given.npos;
	};

	if (any("T") && any("cjpt"))
		refuse("--top goes with none of --check, --json, --prometheus and --total");
	if (any("p") && any("cjt"))
		refuse("--prometheus goes with none of --check, --json and --total");
	if (any("sn") && !any("T"))
		refuse("--sort and --names are for --top");
	if (any("oSM") && !any("p"))
		refuse("--output, --state and --max-peers are for --prometheus");
}

void take_operands(Options &options, const Strings &words)
{
	if (options.check && (options.total_only || !words.empty()))
		refuse("--check takes no --total, interval or count");
	if (options.prometheus && !words.empty())
		refuse("--prometheus takes no interval or count");
	if (options.top)
		options.interval_ms = 2000, options.count = 0;
	if (words.empty())
		return;
	options.interval_ms = parse_interval_ms(words[0]);
	options.count = words.size() > 1 ? parse_number(words[1]).value_or(0) :
					   0;
	if (words.size() > 1 && !options.count)
		refuse("the count '" + words[1] +
		       "' is not a whole number from 1");
	if (words.size() > 2)
		refuse("unexpected argument '" + words[2] + "'");
}

/* Within a cluster of letters, getopt has yet to pass the word. */
String rejected_option(char **argv)
{
	const String word = argv[optind - 1];

	return !optopt || (word.starts_with("--") &&
			   word.find('=') != word.npos) ?
		       word :
		       String{ '-', static_cast<char>(optopt) };
}

} // namespace

Options parse_options(int argc, char **argv)
{
	Options options;
	String given;
	int letter;

	optind = 0;
	while ((letter = getopt_long(argc, argv, ":Ts:npo:cjm:thV",
				     long_options, nullptr)) >= 0) {
		given += static_cast<char>(letter);
		switch (letter) {
		case 'T':
			options.top = true;
			break;
		case 's':
			options.sort = optarg;
			break;
		case 'n':
			options.names = true;
			break;
		case 'p':
			options.prometheus = true;
			break;
		case 'o':
			options.output = path_for("--output");
			break;
		case 'S':
			options.state = path_for("--state");
			break;
		case 'M':
			options.max_peers = parse_max_peers(optarg);
			break;
		case 'c':
			options.check = true;
			break;
		case 'j':
			options.json = true;
			break;
		case 'm':
			add_modules(options, optarg);
			break;
		case 't':
			options.total_only = true;
			break;
		case 'r':
			options.root = path_for("--root");
			break;
		case 'h':
		case 'V':
			options.answer = letter == 'h' ?
						 help() :
						 "rdmaxx-stat " RDMAXX_VERSION
						 "\n";
			return options;
		case ':':
			refuse(argv[optind - 1] + String(" needs a value"));
		default:
			refuse("unknown option '" + rejected_option(argv) +
			       "'");
		}
	}
	check_together(given);
	take_operands(options, Strings(argv + optind, argv + argc));
	return options;
}

} // namespace rdmaxx_stat
