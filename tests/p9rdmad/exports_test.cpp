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

const Address client = *Address::parse("192.0.2.1", 1);

/* node1 is that client, and node2 another. Any other name fails. */
void resolve(p9rdmad::Clients &clients)
{
	const std::map<std::string, const char *> known = {
		{ "node1", "192.0.2.1" },
		{ "@ours", "192.0.2.1" },
		{ "node2", "192.0.2.2" },
		{ "@theirs", "192.0.2.2" }
	};

	if (known.contains(clients.name)) {
		clients.networks = { Network(known.at(clients.name)) };
		clients.is_complete = true;
	}
}

Exports parse(const std::string &text)
{
	Exports exports = p9rdmad::parse_exports(text, "file");

	for (p9rdmad::Rule &rule : exports.rules)
		resolve(rule.clients);
	return exports;
}

/* What the client gets. */
std::string
summary(const std::string &text,
	const std::optional<std::string> &name = "node1.example.org")
{
	std::string said;

	try {
		for (const auto &rule : parse(text).rules_for({ client, name }))
			said += rule.path +
				(rule.options.read_only ? " ro" : " rw") +
				(rule.options.root_squash ? "" : " root") + ";";
	} catch (const std::invalid_argument &mistake) {
		said = mistake.what();
	}
	return said;
}

/* The mistake, or else the listing. */
std::string complaint(std::vector<const char *> words)
{
	words.insert(words.begin(), "p9rdmad");
	try {
		p9rdmad::Resolver resolver;

		return "none\n" +
		       list_exports(load_exports(
			       *p9rdmad::parse_options(
				       static_cast<int>(words.size()),
				       const_cast<char **>(words.data())),
			       resolver));
	} catch (const std::invalid_argument &mistake) {
		return mistake.what();
	}
}

} // namespace

TEST(ExportsFile, is_read_as_people_type_it)
{
	const std::pair<const char *, const char *> cases[] = {
		{ "", "" },
		{ "/a *", "/a ro;" },
		{ "# note\r/a *\r/b *\r", "/a ro;/b ro;" },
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
		{ "/a *(rw,sync,no_subtree_check,fsid=0,sec=sys)", "/a rw;" },
		{ "/a *(SEC=krb5p:Sys,rw,no_wdelay,nohide,fsid = root)",
		  "/a rw;" },
		{ "/a *(sec=krb5p,rw,no_root_squash,sec=sys)", "/a ro;" },
		{ "/a *(sec=sys,ro,sec=krb5,rw)", "/a ro;" },
		{ "/a *(rw) node1(sec=krb5p)\n/b *", "/b ro;" },
		{ "/a *(xprtsec=tls)\n/b *(xprtsec=none:tls)", "/b ro;" },
		{ "/a * NODE?.Example.org.(rw)\n/b *.example.com", "/a rw;" },
		{ "/a * @ours(rw)\n/b @theirs", "/a rw;" },
		{ "/a @ours(ro) n*(rw) *.org(ro)", "/a rw;" },
		{ "/a node[0-9]*(ro) 192.0.0.0/8(rw)", "/a rw;" },
		{ "/a node1(rw,no_root_squash)\n/a 192.0.2.1(ro)", "/a ro;" },
		{ "/a *(rw)\n/a *(ro)\n/a *(rw)", "/a ro;" },
	};

	for (const auto &[text, expected] : cases)
		EXPECT_EQ(summary(text), expected) << text;
}

TEST(ExportsFile, is_refused_by_line_for_each_mistake)
{
	const std::pair<std::string, const char *> cases[] = {
		{ "/a *\n\n/b node1 (rw)", "3: options must follow a client" },
		{ "/a * \\\n node1(wr)", "2: 'wr' is not an option" },
		{ "/a *(rw=1)", "1: 'rw=1' is not an option" },
		{ "/a *(fsid)", "'fsid' needs a value" },
		{ "/a *(sec=sys:krb)", "'krb' is not one of: sys" },
		{ "/a *(mp=a)", "needs an absolute path" },
		{ "/a\n/b *", "1: '/a' has no client" },
		{ "a *", "1: 'a' is not an absolute path" },
		{ "/a node1,node2(rw)", "put spaces between clients" },
		{ "/a 192.0.2.*", "give a network" },
		{ "/a @(rw)", "is not a netgroup" },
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

TEST(Exports, give_nobody_more_for_a_name_that_fails)
{
	const std::pair<const char *, const char *> cases[] = {
		{ "/a dead(rw)\n/b node1(rw)", "/b rw;" },
		{ "/a *(rw) dead(rw,no_root_squash)", "/a rw;" },
		{ "/a *(ro) dead(rw)", "/a ro;" },
		{ "/a 192.0.2.0/24(rw,no_root_squash) dead(ro)", "/a ro;" },
		{ "/a *(rw) node2(ro)", "/a rw;" },
		{ "/a *(rw) @dead(ro)", "/a ro;" },
		{ "/a 192.0.2.0/24(rw) @dead(ro) *.org(ro)", "/a rw;" },
		{ "/a @dead(ro) @ours(rw)\n/b @ours(rw) @dead(ro)",
		  "/a ro;/b rw;" },
		{ "/a *(rw) *.org(ro)\n/b *.org", "/a ro;" },
		{ "/a * 192.0.2.0/24(rw) dead(rw,all_squash)", "" },
		{ "/a *(rw,anonuid=0) dead(rw)", "" },
		{ "/a *(rw,all_squash) dead(rw,all_squash,anonuid=7)",
		  "/a rw;" },
		{ "/a *(rw) dead(sec=krb5)", "" },
	};

	for (const auto &[text, expected] : cases)
		EXPECT_EQ(summary(text, std::nullopt), expected) << text;
	EXPECT_EQ(summary("/a *(rw) *.org(ro)\n/b **", ""), "/a rw;");
}

TEST(CurrentExports, follow_the_name_service_as_it_comes_back)
{
	using Admission = Exports::Admission;
	using namespace std::chrono_literals;

	std::atomic<bool> is_up = false;
	p9rdmad::CurrentExports exports(
		[&](p9rdmad::Clients &clients) {
			if (is_up)
				resolve(clients);
		},
		[&](const Address &address) -> std::optional<std::string> {
			if (address.host_text() == "192.0.2.3")
				return "node3.example.org";
			return {};
		});
	const auto now = p9rdmad::CurrentExports::Clock::now();

	exports.replace(
		p9rdmad::parse_exports("/a node1 *.example.org", "file"));
	exports.review(now);
	EXPECT_EQ(exports.admit(client), Admission::wrong_address);
	EXPECT_TRUE(exports.get()->is_in_doubt(exports.host_at(client)));
	EXPECT_EQ(exports.admit(*Address::parse("192.0.2.3", 1)),
		  Admission::admitted);
	is_up = true;
	exports.review(now + 1min);
	EXPECT_EQ(exports.admit(client), Admission::admitted);
}

TEST(ExportsFiles, are_all_read_and_listed_and_their_conflicts_named)
{
	const Scratch scratch;
	const std::string one = scratch / "one", two = scratch / "two";
	const std::string rest =
		"root_squash,no_all_squash,secure,nocrossmnt,no_manage_gids,anonuid=65534,anongid=65534";

	mkdir((one + ".d").c_str(), 0777);
	scratch.write("one", "/a ::1(rw)");
	scratch.write("one.d/b.exports", "\"/b c\" *(async,mp)");
	scratch.write("one.d/b.exports~", "/old *");
	scratch.write("two", "\n/a ::1(ro)");
	EXPECT_EQ(complaint({ "--exports-file", one.c_str(), "--exports-file",
			      two.c_str(), "--export=/d", "--allow=10.0.0.0/8",
			      "--async" }),
		  "none\n/a\t::1(ro,sync," + rest + ")\n/b\\040c\t*(ro,async," +
			  rest + ",mountpoint)\n/a\t::1(ro,sync," + rest +
			  ")\n/d\t10.0.0.0/8(rw,async," + rest + ")\n");
	ASSERT_EQ(logged.size(), 2);
	EXPECT_PRED_FORMAT2(testing::IsSubstring, "b.exports~ is not read",
			    logged[0]);
	EXPECT_PRED_FORMAT2(testing::IsSubstring,
			    two + ":2: '/a' is also exported to ::1 by " + one +
				    ":1",
			    logged[1]);
}

TEST(Exports, admit_only_their_clients_from_privileged_ports)
{
	using Admission = Exports::Admission;
	const Exports exports = parse("/a 192.0.2.0/24 192.0.2.2(insecure)");
	const auto admit = [&](const char *address, u16 port) {
		return exports.admit({ *Address::parse(address, port) });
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
		{ { "--allow", "::1", "--export", "/dev/none" },
		  "none\n/dev/none" },
		{ { "--async" }, "go with --export" },
		{ { "--manage-gids" }, "go with --export" },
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
