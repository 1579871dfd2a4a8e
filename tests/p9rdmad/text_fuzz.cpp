// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The input is an exports file, or what follows "mount -t p9rdma". */
#include <algorithm>
#include <span>
#include <stdexcept>
#include <utility>

#include <tests/fakes/kernel.hpp>
#include <tools/mount.p9rdma/plan.hpp>
#include <tools/p9rdmad/exports/exports_file.hpp>

using namespace p9rdmad;

namespace
{

/* A byte from 128 on stands for one of these, which chance would seldom spell. */
constexpr const char *words[] = { "\n/a ",
				  "\n/b ",
				  " *",
				  " node1",
				  " node2",
				  " @group",
				  " *.org",
				  " 192.0.2.0/24",
				  " 192.0.2.1",
				  " ::1",
				  "(rw)",
				  "(ro)",
				  "(rw,",
				  " -",
				  "no_root_squash,",
				  "all_squash,",
				  "insecure,",
				  "crossmnt,",
				  "async,",
				  "anonuid=7,",
				  "sec=sys,",
				  "sec=krb5,",
				  "xprtsec=tls,",
				  "refer=",
				  "fsid=0,",
				  "mp,",
				  "mountpoint=/",
				  ")",
				  "\\\n",
				  "\\040",
				  "cache=",
				  "msize=" };

std::string expand(const u8 *data, size_t size)
{
	std::string text;

	for (const u8 byte : std::span(data, size)) {
		if (byte >= 128 && byte < 224)
			text += words[byte % std::size(words)];
		else
			text += static_cast<char>(byte);
	}
	return text;
}

/* With no mistake: two bytes for each line. */
std::string sound_lines(std::span<const u8> bytes)
{
	constexpr const char *clients[] = {
		"*",	  "node1", "node2",	   "@group",
		"@other", "*.org", "192.0.2.0/24", "192.0.2.1"
	};
	constexpr const char *options[] = { "rw",	  "no_root_squash",
					    "all_squash", "insecure",
					    "crossmnt",	  "async",
					    "anonuid=7",  "sec=krb5" };
	std::string text;

	for (size_t at = 0; at + 1 < std::min<size_t>(bytes.size(), 8);
	     at += 2) {
		text.append("/a ").append(
			clients[bytes[at] % std::size(clients)]) += '(';
		for (size_t bit = 0; bit < std::size(options); bit++)
			text.append(bytes[at + 1] >> bit & 1 ? options[bit] :
							       "") += ',';
		text += ")\n";
	}
	return text;
}

/* Whatever the names turn out to be, a client had no more while they were unknown. */
void check_doubt(const Exports &unresolved, unsigned choices)
{
	const Address address = *Address::parse("192.0.2.1", 1);
	const Host host = { address, choices & 1 ? "node1.org" : "" };
	Exports resolved = unresolved;

	for (Rule &rule : resolved.rules) {
		Clients &clients = rule.clients;

		if (!std::exchange(clients.is_complete, true) &&
		    choices >> (1 + clients.name.back() % 4) & 1)
			clients.networks = { Network(address) };
	}
	for (const Rule &early :
	     unresolved.rules_for({ address, std::nullopt })) {
		const std::optional<Rule> late =
			resolved.rule_for(early.path, host);
		ExportOptions both = early.options;

		REQUIRE(late);
		both.restrict_to(late->options);
		REQUIRE(both == early.options &&
			both.all_squash >= late->options.all_squash);
	}
}

void check_exports(const std::string &text)
{
	Exports exports;

	try {
		exports = parse_exports(text, "");
	} catch (const std::invalid_argument &mistake) {
		const int line = atoi(mistake.what() + 1);

		REQUIRE(line >= 1 &&
			line <= 1 + std::ranges::count(text, '\n') +
					std::ranges::count(text, '\r'));
	}
	for (const Rule &rule : exports.rules)
		REQUIRE(rule.path.starts_with('/') &&
			rule.path == normal_path(rule.path) &&
			(rule.path + '/').find("/../") == text.npos);

	const std::string list = list_exports(exports);

	REQUIRE(list_exports(parse_exports(list, "")) == list);
	check_doubt(exports, std::hash<std::string>()(text));
}

/* Two bytes for each option: its name and its value. */
std::string option_list(std::span<const u8> bytes)
{
	constexpr const char *names[] = {
		"access", "acl",   "addr",     "bg",	  "cache", "fg",
		"msize",  "noacl", "nodevmap", "noxattr", "port",  "posixacl",
		"retry",  "rq",	   "SQ",       "v9fs"
	};
	constexpr const char *values[] = { "",	  "",	 "",	   "=1",
					   "=01", "=4K", "=loose", "=[::1]" };
	std::string text;

	for (size_t at = 0; at + 1 < std::min<size_t>(bytes.size(), 8); at += 2)
		text.append(names[bytes[at] % std::size(names)])
			.append(values[bytes[at + 1] % std::size(values)]) +=
			',';
	return text;
}

/* A path, a space, and options. */
void check_mount(const std::string &text)
try {
	using namespace mount_p9rdma;

	const size_t space = std::min(text.find(' '), text.size());
	const std::string typed = text.substr(space);
	const Plan plan =
		make_plan("h:/" + text.substr(0, space), typed, false);
	const std::string given = plan.options_at("a") + ',';

	REQUIRE(plan.retry_time().count() >= 0);
	REQUIRE(given.find("q=1,") == text.npos &&
		given.find("cache") == text.npos);
	if (plan.suits_v9fs()) {
		REQUIRE(plan.v9fs_options().find(",trans=") == text.npos &&
			plan.v9fs_options().find(",msize=") != text.npos);
	}
	/* What a mount lists comes back in its remount. */
	REQUIRE(options_to_remount(given, given, false).empty());
	options_to_remount(typed, given, false);
	check_v9fs_remount(typed, plan.v9fs_options(), typed, false);
} catch (const std::invalid_argument &) { // NOLINT(bugprone-empty-catch)
} catch (const std::runtime_error &refusal) {
	REQUIRE(std::string(refusal.what()).starts_with("a remount cannot"));
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const std::string text = expand(data, size);

	check_exports(text);
	check_exports(sound_lines({ data, size }));
	check_mount(text);
	check_mount(" " + option_list({ data, size }));
	return 0;
}
