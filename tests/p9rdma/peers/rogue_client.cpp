// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Usage: rogue-9p-client ADDRESS MISCHIEF
 * A client that no kernel would be. Prints what came of it.
 */
#include <poll.h>
#include <unistd.h>

#include <iostream>

#include "link.hpp"

namespace
{

constexpr int patience_ms = 30000;

class Client {
public:
	Client(rdma_cm_id *id) : id_(id), link_(id)
	{
		const Data offer = greeting('?');
		rdma_conn_param param{};

		link_.post_receives();
		param.private_data = offer.data();
		param.private_data_len = offer.size();
		param.responder_resources = 1;
		param.retry_count = 6;
		param.rnr_retry_count = 7;
		require(!rdma_connect(id, &param), "rdma_connect");
		ask(version(65536));
		ask(attach(1, 0, ""));
	}

	void send(const Message &request)
	{
		link_.send(request);
	}

	Message ask(const Message &request)
	{
		send(request);
		for (;;) {
			pollfd fds[] = { { link_.fd(), POLLIN, 0 },
					 { id_->channel->fd, POLLIN, 0 } };

			if (const auto reply = link_.poll())
				return *reply;
			if (!poll(fds, std::size(fds), patience_ms))
				throw std::logic_error("no answer");
			if (fds[1].revents)
				throw std::runtime_error("disconnected");
			link_.rearm();
		}
	}

	/* Prints whether the file could be opened. */
	void open(uint32_t fid, const std::vector<std::string> &path)
	{
		Message reply = ask(walk(1, 0, fid, path));

		if (reply.type() != Rlerror && reply.get(7, 2) == path.size())
			reply = ask(Message(Tlopen, 1).add(fid).add(0));
		std::cout << (reply.type() == Tlopen + 1 ? "opened" : "refused")
			  << '\n';
	}

private:
	rdma_cm_id *id_;
	Link link_;
};

void stall()
{
	std::cout << "stalling" << std::endl;
	pause();
}

void misbehave(Client &client, const std::string &how)
{
	if (how == "escape") {
		client.open(1, { "file" });
		client.open(2, { "..", "..", "etc", "passwd" });
		client.open(3, { "../../etc/passwd" });
		client.open(4, { "link-to-passwd" });
		client.open(5, { "zero-device" });
	} else if (how == "fifos") {
		/* Each would block a thread of a server that opened it. */
		for (int i = 1; i <= 30; i++)
			client.ask(walk(1, 0, i, { "fifo" }));
		for (int i = 1; i <= 30; i++)
			client.send(Message(Tlopen, i).add(i).add(0));
		stall();
	} else if (how == "deaf") {
		/* More replies than it has Receives for. */
		for (int i = 1; i <= 60; i++)
			client.send(Message(Tgetattr, i).add(0).add(~0ULL, 8));
		stall();
	} else if (how == "garbage") {
		client.ask(pattern(100));
	} else if (how == "bad-key") {
		client.open(1, { "file" });
		client.ask(transfer(Tread | Placed, 1, 1, 0, 4096)
				   .add(12345)
				   .add(0, 8));
	} else {
		throw std::invalid_argument("no such mischief");
	}
}

} // namespace

int main(int argc, char **argv)
try {
	rdma_addrinfo hints{};
	rdma_addrinfo *server;
	rdma_cm_id *id;

	hints.ai_port_space = RDMA_PS_TCP;
	require(argc == 3 &&
			!rdma_getaddrinfo(argv[1], "5640", &hints, &server) &&
			!rdma_create_ep(&id, server, nullptr, nullptr),
		"cannot resolve");

	Client client(id);

	try {
		misbehave(client, argv[2]);
	} catch (const std::runtime_error &) {
		std::cout << "dropped" << std::endl;
	}
	_exit(std::cout.flush() ? 0 : 1);
} catch (const std::exception &error) {
	std::cerr << error.what() << '\n';
	return 1;
}
