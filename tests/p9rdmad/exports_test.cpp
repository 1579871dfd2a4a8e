// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What an administrator may type, and what a client then gets. */
#include <gtest/gtest.h>

#include <tools/p9rdmad/exports/exports_file.hpp>
#include <tools/p9rdmad/process/load_exports.hpp>

#include "scratch.hpp"

namespace
{

using p9rdmad::Address;
using p9rdmad::Exports;
using p9rdmad::Network;

Exports parse(const std::string &text)
{
	return p9rdmad::parse_exports(
		text,
		{ [](const std::string &host) {
			 if (host != "node1")
				 throw std::invalid_argument("no " + host);
			 return std::vector{ Network("192.0.2.1") };
		 },
		  [](const std::string &) {} });
}

/* What 192.0.2.1 gets. */
std::string summary(const std::string &text)
{
	std::string said;

	try {
		const Exports exports = parse(text);

		for (const auto *rule :
		     exports.rules_for(*Address::parse("192.0.2.1", 1)))
			said += rule->path +
				(rule->options.read_only ? " ro" : " rw") +
				(rule->options.root_squash ? "" : " root") +
				";";
	} catch (const std::invalid_argument &mistake) {
		said = mistake.what();
	}
	return said;
}

std::string complaint(std::vector<const char *> words)
{
	words.insert(words.begin(), "p9rdmad");
	try {
		load_exports(*p9rdmad::parse_options(
			static_cast<int>(words.size()),
			const_cast<char **>(words.data())));
	} catch (const std::invalid_argument &mistake) {
		return mistake.what();
	}
	return "none";
}

} // namespace

TEST(ExportsFile, is_read_as_people_type_it)
{
	const std::pair<const char *, const char *> cases[] = {
		{ "", "" },
		{ "/a *", "/a ro;" },
		{ "\xef\xbb\xbf# note\r\n\r\n  //a/./b/ \t node1(RW) # (ro)\r\n",
		  "/a/b rw;" },
		{ "/a 10.0.0.1(ro) \\ \r\n\t192.0.2.0/255.255.255.0(rw, no_root_squash,)",
		  "/a rw root;" },
		{ "\"/a b\" *\n/c\\040d#e(1) *(async)",
		  "/a b ro;/c d#e(1) ro;" },
		{ "/a -rw,no_root_squash ::1 node1(ro)", "/a ro root;" },
		{ "/a *(rw) 192.0.2.1(ro) 192.0.2.0/24(rw) node1(rw)",
		  "/a ro;" },
		{ "/a 192.0.3.0/24(rw)\n/a 2001:db8::/64(rw)", "" },
	};

	for (const auto &[text, expected] : cases)
		EXPECT_EQ(summary(text), expected) << text;
}

TEST(ExportsFile, is_refused_by_line_for_each_mistake)
{
	const std::pair<std::string, const char *> cases[] = {
		{ "/a *\n\n/b node1 (rw)", "3: options must follow a client" },
		{ "/a * \\\n node1(wr)", "2: 'wr' is not an option" },
		{ "/a *(sync)", "1: 'sync' is not an option" },
		{ "/a\n/b *", "1: '/a' has no client" },
		{ "a *", "1: 'a' is not an absolute path" },
		{ "/a node2", "1: no node2" },
		{ "/a *.example.org", "wildcards and netgroups" },
		{ "/a 192.0.2", "'192.0.2' is not a network" },
		{ "/a 192.0.2.0/255.0.255.0", "needs a prefix length" },
		{ "/a *(rw\n", "1: a ) is missing" },
		{ "\"/a *", "1: a \" is missing" },
		{ "/a *(rw)node1", "goes on after its )" },
		{ "/a *(anonuid=-2)", "needs a number" },
		{ "/a\\b *", "three octal digits" },
		{ { "\xff\xfe/\0a\0", 6 }, "1: there is a NUL byte" },
	};

	for (const auto &[text, expected] : cases)
		EXPECT_PRED_FORMAT2(testing::IsSubstring, expected,
				    summary(text));
}

TEST(Exports, admit_only_their_clients_from_privileged_ports)
{
	using Admission = Exports::Admission;
	const Exports exports = parse("/a 192.0.2.0/24 192.0.2.2(insecure)");
	const auto admit = [&](const char *address, u16 port) {
		return exports.admit(*Address::parse(address, port));
	};

	EXPECT_EQ(admit("192.0.2.1", 1023), Admission::admitted);
	EXPECT_EQ(admit("192.0.2.1", 1024), Admission::wrong_port);
	EXPECT_EQ(admit("192.0.2.2", 1024), Admission::admitted);
	EXPECT_EQ(admit("192.0.3.1", 1023), Admission::wrong_address);
}

TEST(Mount, attaches_only_within_one_export)
{
	const std::pair<const char *, u32> cases[] = {
		{ "/export/", 0 },	    { "//export/./b", 0 },
		{ "/export/none", ENOENT }, { "/exports", EACCES },
		{ "/export/..", EACCES },   { "/export/../../etc", EACCES },
		{ "/closed", EACCES },
	};
	Scratch scratch;

	for (const char *name : { "b", "../open", "../closed" })
		mkdir((scratch / name).c_str(), 0777);
	scratch.set_exports("@/export *\n@/open *(insecure)\n@/closed ::1");
	for (const auto &[name, error] : cases)
		EXPECT_EQ(Client(scratch, nullptr)
				  .fails(attach(1, 0, scratch.top + name)),
			  error)
			<< name;
	EXPECT_EQ(Client(scratch, nullptr).fails(attach(1, 0, "")), EINVAL);

	Client unprivileged(scratch, nullptr, 5000);

	EXPECT_EQ(unprivileged.fails(attach(1, 0, scratch / "")), EACCES);
	EXPECT_EQ(unprivileged.fails(attach(1, 0, scratch / "../open")), 0);
	EXPECT_EQ(logged.back(), "192.0.2.1 port 5000: mounted '" +
					 scratch.top + "/open' read-only");
	EXPECT_EQ(unprivileged.fails(attach(1, 0, scratch / "").set(7, 4, 1)),
		  EACCES);
}

TEST(Mount, follows_each_reload_and_is_not_lost)
{
	Scratch scratch;
	Client client(scratch);

	ASSERT_EQ(client.create("f"), 0);

	const u32 fid = client.last_fid, spare = client.find({ "f" });

	scratch.set_exports("@/export *(ro)\n@ *");
	EXPECT_EQ(client.fails(attach(1, 0, "").set(7, 4, 99)), 0);
	EXPECT_EQ(client.write(fid, "a"), EROFS);
	EXPECT_EQ(client.fails(Message(Tlopen, 1).add(spare).add(O_TRUNC)),
		  EROFS);
	EXPECT_EQ(client.fails(getattr(fid)), 0);
	scratch.set_exports("@/export ::1(rw)");
	EXPECT_EQ(client.fails(getattr(fid)), EACCES);
	EXPECT_EQ(client.fails(clunk(spare)), 0);
	scratch.set_exports("@/export *(rw)");
	EXPECT_EQ(client.write(fid, "b"), 0);
	EXPECT_EQ(scratch.read("f"), "b");
}

TEST(Network, holds_its_addresses_and_no_others)
{
	const std::tuple<const char *, const char *, bool> cases[] = {
		{ "192.0.2.0/25", "192.0.2.127", true },
		{ "192.0.2.0/25", "192.0.2.128", false },
		{ "192.0.2.9/24", "192.0.2.1", true },
		{ "192.0.2.9", "192.0.2.8", false },
		{ "192.0.2.0/24", "::ffff:192.0.2.1", true },
		{ "0.0.0.0/0", "203.0.113.1", true },
		{ "0.0.0.0/0", "2001:db8::1", false },
		{ "::/0", "192.0.2.1", false },
		{ "2001:DB8::/33", "2001:db8:7fff::1", true },
		{ "[2001:db8::]/33", "2001:db8:8000::1", false },
	};

	for (const auto &[network, address, holds] : cases)
		EXPECT_EQ(
			Network(network).contains(*Address::parse(address, 0)),
			holds)
			<< network << ' ' << address;
}

TEST(Options, name_each_mistake)
{
	const std::pair<std::vector<const char *>, const char *> cases[] = {
		{ { "--export", "/", "--allow=::1" }, "none" },
		{ { "--export", "/" }, "no authentication" },
		{ { "--allow", "::1" }, "nothing to serve" },
		{ { "--allow", "::1", "--export", "/dev/null" },
		  "not a directory" },
		{ { "--allow", "::1", "--export", "/dev/none" },
		  "No such file" },
		{ { "--exports-file", "/dev/null" }, "none" },
		{ { "--exports-file", "/dev/none" },
		  "/dev/none: No such file" },
		{ { "--exports-file", "/dev/zero" }, "larger than 16 MiB" },
		{ { "--exports-file", "/" }, "Is a directory" },
		{ { "--read-only" }, "go with --export" },
		{ { "--export", "" }, "is empty" },
		{ { "--allow", "10.1/16" }, "'10.1/16' is not a network" },
		{ { "--allow", "010.0.0.0/8" }, "is not a network" },
		{ { "--allow", "10.0.0.0/" }, "prefix length of 0 to 32" },
		{ { "--allow", "10.0.0.0/33" }, "prefix length of 0 to 32" },
		{ { "--port", "65536" },
		  "--port '65536' is not a number from 1 to 65535" },
		{ { "--max-mounts", "4k" }, "not a number" },
		{ { "--listen", "server" }, "not an IPv4 or IPv6 address" },
		{ { "--allow" }, "--allow needs a value" },
		{ { "--nonsense" }, "unknown option '--nonsense'" },
		{ { "/srv" }, "unexpected argument '/srv'" },
	};

	for (const auto &[words, text] : cases)
		EXPECT_PRED_FORMAT2(testing::IsSubstring, text,
				    complaint(words));
}
