// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Usage: SERVER=ADDRESS [PORT=N] EXPORT=PATH rude-nfs-client MANNER COUNT FILE
 * Makes COUNT connections that misbehave, or are merely many. FILE is in the
 * export, and has at least 256 KiB.
 */
#include <cstdio>

#include "nfs.hpp"

using namespace client;

namespace
{

constexpr uint32_t payload = 256 << 10;

using Peers = std::list<Peer>;

void announce()
{
	std::puts("ready");
	std::fflush(stdout);
}

void await_closing(Peers &peers)
{
	announce();
	for (Peer &peer : peers)
		EXPECT(!peer.receive());
}

/* No call of its burst can end, so however fast the server, Receives run out. */
void overrun(int count, const Data &file)
{
	constexpr uint32_t burst = 256;
	Peers peers;

	while (count--)
		peers.emplace_back(Habits{ .receives = 0,
					   .burst = burst,
					   .server_retries = true })
			.stop_responding();
	for (Peer &peer : peers) {
		const Call call = write3(peer, file, Data(4096), 1);

		peer.send_at_once(std::vector(burst, encode(call.message)));
	}
	await_closing(peers);
}

/* Asks for two READs, and posts no Receive for their replies. */
void deaf(int count, const Data &file)
{
	Peers peers;

	while (count--) {
		Peer &peer = peers.emplace_back(
			Habits{ .receives = 0, .server_retries = true });

		for (int i = 0; i < 2; i++)
			peer.send(encode(read3(peer, file, payload)
						 .offer_write_chunk(payload)
						 .message));
	}
	await_closing(peers);
}

/* The same, but with every credit, and for 1 MiB each time. */
void greedy(int count, const Data &file)
{
	constexpr uint32_t size = 1 << 20, credits = 64;
	Peers peers;

	while (count--) {
		Peer &peer = peers.emplace_back(
			Habits{ .receives = 0, .server_retries = true });
		Message call =
			read3(peer, file, size).offer_write_chunk(size).message;

		for (uint32_t i = 0; i < credits; i++)
			peer.send(encode(call));
	}
	await_closing(peers);
}

/* Asks for two WRITEs, and answers no RDMA Read for their data. */
void stall(int count, const Data &file)
{
	Peers peers;

	while (count--) {
		Peer &peer = peers.emplace_back(
			Habits{ .receives = 0, .server_retries = true });

		peer.stop_responding();
		for (int i = 0; i < 2; i++)
			peer.send(encode(
				write3(peer, file, Data(payload), 1).message));
	}
	await_closing(peers);
}

/* Each has a GETATTR answered on connecting, and again when input ends. */
void crowd(int count, const Data &file)
{
	Peers peers;

	while (count--)
		EXPECT(!getattr3(peers.emplace_back(Habits{ .receives = 1 }),
				 file)
				.run()
				.word());
	announce();
	while (std::getchar() != EOF)
		;
	for (Peer &peer : peers)
		EXPECT(!getattr3(peer, file).run().word());
}

/* One at a time. They leave at once, after a reply, or in mid-call. */
void churn(int count, const Data &file)
{
	while (count--) {
		Peer peer({ .receives = 1 });

		if (count % 4 == 1)
			EXPECT(!getattr3(peer, file).run().word());
		if (count % 4 == 2)
			peer.send(encode(read3(peer, file, 16384)
						 .offer_write_chunk(16384)
						 .message));
		if (count % 4 == 3)
			peer.send(encode(
				write3(peer, file, Data(16384), 1).message));
	}
}

constexpr struct {
	const char *name;
	void (*act)(int count, const Data &file);
} manners[] = {
	{ "overrun", overrun }, { "deaf", deaf },   { "stall", stall },
	{ "greedy", greedy },	{ "crowd", crowd }, { "churn", churn },
};

Data look_up(const char *name)
{
	Peer peer;

	return find_handle(peer, name);
}

} // namespace

int main(int argc, char **argv)
try {
	for (const auto &manner : manners) {
		if (argc == 4 && argv[1] == std::string(manner.name) &&
		    std::atoi(argv[2]) > 0) {
			manner.act(std::atoi(argv[2]), look_up(argv[3]));
			return 0;
		}
	}
	std::fputs("usage: SERVER=ADDRESS [PORT=N] EXPORT=PATH rude-nfs-client"
		   " overrun|deaf|greedy|stall|crowd|churn COUNT FILE\n",
		   stderr);
	return 2;
} catch (const std::exception &error) {
	std::fprintf(stderr, "rude-nfs-client: %s\n", error.what());
	return 1;
}
