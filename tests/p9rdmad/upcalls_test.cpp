// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What passes between the server and the supervisor, over a real socket. */
#include <gtest/gtest.h>
#include <sys/socket.h>

#include <thread>

#include <tools/p9rdmad/exports/exports_file.hpp>
#include <tools/p9rdmad/process/fd_messages.hpp>
#include <tools/p9rdmad/process/upcalls.hpp>

namespace
{

using namespace p9rdmad;

struct Upcalls : testing::Test {
	Upcalls()
	{
		int ends[2];

		check(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends),
		      "socketpair");
		supervisor = Fd(ends[0]);
		client.emplace(Fd(ends[1]));
	}

	/* Takes the next upcall. With no @answer, its helper dies. */
	void expect(std::optional<Answer> answer)
	{
		helper = std::jthread([this, answer = std::move(answer)] {
			seen = take_upcall(supervisor).value();
			if (answer)
				give_answer(seen, *answer);
			seen.answer_to = Fd();
		});
	}

	Fd supervisor;
	std::optional<UpcallClient> client;
	Upcall seen;
	std::jthread helper;
};

} // namespace

TEST_F(Upcalls, bring_a_user_and_its_groups_or_say_that_the_helper_died)
{
	const Credentials user = { 7, 8, std::vector<uint32_t>(30000, 9) };
	Credentials found;
	Outages outages = 0;

	expect(Answer{ 0, text_of(user, 5) });
	EXPECT_EQ(client->look_up_user(~0U, "ann", found, outages), 0);
	helper.join();
	EXPECT_EQ(std::tie(seen.kind, seen.uid, seen.text),
		  std::tuple(Upcall::user, ~0U, "ann"));
	EXPECT_TRUE(found == user);
	EXPECT_EQ(outages, 5);
	expect({});
	EXPECT_EQ(client->look_up_user(7, "", found, outages), EIO);
}

TEST_F(Upcalls, bring_a_descriptor_or_an_error)
{
	Fd connected;

	expect(Answer{ 0, {}, Fd(open("/dev/null", O_WRONLY)) });
	EXPECT_EQ(client->connect(connected), 0);
	EXPECT_EQ(fcntl(connected.get(), F_GETFL) & O_ACCMODE, O_WRONLY);
	helper.join();
	expect(Answer{ ECONNREFUSED });
	EXPECT_EQ(client->connect(connected), ECONNREFUSED);
	helper.join();
	expect(Answer{});
	EXPECT_EQ(client->connect(connected), EMFILE)
		<< "it was lost on the way";
}

TEST_F(Upcalls, bring_the_networks_of_a_name)
{
	const Clients known = Network("192.0.2.0/24");
	Clients wanted(Clients::netgroup, "@group");

	expect(Answer{ EACCES });
	client->resolve(wanted);
	helper.join();
	EXPECT_FALSE(wanted.is_complete);
	expect(Answer{ 0, text_of(known) });
	client->resolve(wanted);
	EXPECT_TRUE(wanted.is_complete && wanted.networks == known.networks);
}

TEST_F(Upcalls, pass_the_exports_on_whole)
{
	const Exports given = parse_exports(
		"/a 192.0.2.0/24(rw,async,anonuid=5) *.example(sec=krb5)\n/b @group(crossmnt)",
		"exports");

	give_exports(supervisor, given);

	const Exports taken = client->take_exports().value();
	const auto all_of = [](const Rule &rule) {
		const Clients &clients = rule.clients;

		return std::tie(rule.path, rule.options, rule.unmet,
				clients.kind, clients.name, clients.networks,
				clients.is_complete);
	};

	EXPECT_EQ(given.rules.size(), 3);
	EXPECT_TRUE(std::ranges::equal(given.rules, taken.rules, {}, all_of,
				       all_of));
	supervisor = Fd();
	EXPECT_FALSE(client->take_exports());
}

TEST_F(Upcalls, are_refused_if_they_are_cut_short)
{
	Saver whole;

	whole.put(Upcall::user, false, 7, "ann");
	for (size_t size = 1; size <= whole.bytes.size(); size++) {
		ASSERT_GT(send(client->fd(), whole.bytes.data(), size, 0), 0);
		EXPECT_EQ(bool(take_upcall(supervisor)),
			  size == whole.bytes.size());
	}
}
