// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "options.hpp"

#include <getopt.h>

namespace rdmaxx_stat
{
namespace
{

constexpr char help[] =
	R"(Usage: rdmaxx-stat [OPTION]... [INTERVAL [COUNT]]
       rdmaxx-stat --check [OPTION]...
Shows svcrdma's connections, p9rdma's mounts and hfi1_exp_rcv's contexts.
The first report counts from their start. With INTERVAL, in seconds, more
follow with rates, until there have been COUNT.

  -c, --check        say whether this machine is ready, and what would fix it
  -j, --json         one line of JSON for each report
  -m, --module NAME  only svcrdma, p9rdma or hfi1_exp_rcv; may be repeated
  -t, --total        only each module's totals
      --root DIR     read a copy of /sys, /proc and the rest under DIR
  -h, --help
  -V, --version

See rdmaxx-stat(8).
)";

constexpr option long_options[] = {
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
	const Strings known = { "svcrdma", "p9rdma", "hfi1_exp_rcv" };
	const Strings names = split(list, ", ");

	for (const String &name : names.empty() ? Strings{ list } : names) {
		if (!contains(known, name))
			refuse("the module '" + name +
			       "' is not svcrdma, p9rdma or hfi1_exp_rcv");
		options.modules.push_back(name);
	}
}

void take_operands(Options &options, const Strings &words)
{
	if (options.check && (options.total_only || !words.empty()))
		refuse("--check takes no --total, interval or count");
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
	int letter;

	optind = 0;
	while ((letter = getopt_long(argc, argv, ":cjm:thV", long_options,
				     nullptr)) >= 0) {
		switch (letter) {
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
			options.root = optarg;
			if (options.root.empty())
				refuse("--root is empty");
			break;
		case 'h':
		case 'V':
			options.answer = letter == 'h' ? help :
							 "rdmaxx-stat 0.1.0\n";
			return options;
		case ':':
			refuse(argv[optind - 1] + String(" needs a value"));
		default:
			refuse("unknown option '" + rejected_option(argv) +
			       "'");
		}
	}
	take_operands(options, Strings(argv + optind, argv + argc));
	return options;
}

} // namespace rdmaxx_stat
