// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What a client may ask, and what an administrator may type. */
#include <gtest/gtest.h>

#include <tests/p9rdma/message.hpp>
#include <tools/p9rdmad/options.hpp>

using namespace ninep;
using p9rdmad::Policy;

namespace
{

/* Rewrites @request, and returns the error that it is refused with. */
u32 screen(Message &request, const Policy &policy)
{
	const u32 length = request.size();

	request.resize(8192);

	const auto verdict = p9rdmad::screen({ request.data(), request.size() },
					     length, policy);

	request.resize(verdict.length);
	return verdict.error;
}

std::string complaint(std::vector<const char *> words)
{
	words.insert(words.begin(), "p9rdmad");
	try {
		p9rdmad::parse_options(static_cast<int>(words.size()),
				       const_cast<char **>(words.data()));
	} catch (const std::invalid_argument &mistake) {
		return mistake.what();
	}
	return "none";
}

} // namespace

TEST(Policy, admits_an_attach_only_within_an_export)
{
	const std::pair<const char *, const char *> cases[] = {
		{ "", "/srv/a" },
		{ "/srv/a/", "/srv/a" },
		{ "/srv//a/./b", "/srv/a/b" },
		{ "/srv/ab", nullptr },
		{ "/srv/a/..", nullptr },
		{ "/srv/a/../../etc", nullptr },
		{ "srv/a", nullptr },
		{ "ctl", nullptr },
	};

	for (const auto &[name, path] : cases) {
		Message request = attach(1, 1000, name);

		EXPECT_EQ(screen(request, { { "/srv/a" } }), path ? 0 : EACCES)
			<< name;
		EXPECT_EQ(request, path ? attach(1, 1000, path) : Message());
	}
}

TEST(Policy, squashes_root_by_number_by_name_and_as_a_group)
{
	for (const bool squash : { true, false }) {
		const Policy policy = { {}, false, squash };
		const u32 root = squash ? 65534 : 0;
		const auto mkdir = [](u32 gid) {
			return Message(Tmkdir, 1).add(0).text("d").add(0755).add(
				gid);
		};
		Message by_number = attach(1, 0, "/"), as_group = mkdir(0);
		Message by_name = Message(Tattach, 1)
					  .add(0)
					  .add(~0U)
					  .text("root")
					  .text("/")
					  .add(~0U);

		for (Message *request : { &by_number, &by_name, &as_group })
			EXPECT_EQ(screen(*request, policy), 0);
		EXPECT_EQ(by_number, attach(1, root, "/"));
		EXPECT_EQ(by_name, attach(1, root, "/"));
		EXPECT_EQ(as_group, mkdir(root));
	}
}

TEST(Policy, refuses_names_that_are_paths_and_changes_when_read_only)
{
	const std::pair<Message, u32> cases[] = {
		{ walk(1, 0, 1, { "a", "..b", "." }), 0 },
		{ walk(1, 0, 1, { "a", ".." }), EINVAL },
		{ walk(1, 0, 1, { "a/b" }), EINVAL },
		{ walk(1, 0, 1, { std::string("..\0x", 4) }), EINVAL },
		{ walk(1, 0, 1, std::vector<std::string>(17, "a")), EINVAL },
		{ Message(Tlopen, 1).add(1).add(0200000), 0 },
		{ Message(Tlopen, 1).add(1).add(01000), EROFS },
		{ Message(Tlopen, 1).add(1).add(2), EROFS },
		{ transfer(Twrite, 1, 1, 0, 1).append({ 0 }), EROFS },
		{ Message(102, 1).add(1), EOPNOTSUPP },
	};

	for (auto [request, error] : cases)
		EXPECT_EQ(screen(request, { {}, true }), error)
			<< request.type();
}

TEST(Policy, takes_no_request_that_is_longer_or_shorter_than_its_fields)
{
	const Message whole =
		Message(Trenameat, 1).add(1).text("from").add(2).text("to");

	for (size_t size = 7; size <= whole.size() + 1; size++) {
		Message request = whole;

		request.resize(size);
		request.set(0, 4, size);
		if (size == whole.size())
			EXPECT_EQ(screen(request, {}), 0);
		else
			EXPECT_THROW(screen(request, {}), p9rdmad::Violation)
				<< size;
	}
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
		EXPECT_EQ(p9rdmad::Network(network).contains(
				  *p9rdmad::Address::parse(address, 0)),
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
