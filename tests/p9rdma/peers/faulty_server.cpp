// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Usage: faulty-9p-server DIRECTORY legacy|extended|no-reads|mute
 *
 * A 9P server for one mount at a time, with 32 Receives of 64 KiB. It logs to
 * standard error, VIOLATION for a tag or fid reused or clunked too soon. It takes
 * commands on standard input, and answers each with a line:
 *
 *   hold KIND|all    keep such requests back: read write walk clunk getattr flush
 *   pass             stop holding new requests
 *   release [KIND]   that, and carry out the held ones, except that kind
 *   spoil KIND HOW   damage the next such reply; see Session::spoil()
 *   keep-keys        leave invalidation to the client
 *   revisit          write again to the memory of the last placed request
 *   report           log how many fids and requests there are
 *   close            disconnect
 */
#include <poll.h>

#include <iostream>
#include <sstream>

#include "session.hpp"

namespace
{

constexpr int port = 5640;

class Server {
public:
	Server(const char *directory, std::string mode)
		: directory_(directory), mode_(std::move(mode))
	{
		sockaddr_in any = { AF_INET, htons(port), {}, {} };
		rdma_cm_id *listener;

		require(channel_ &&
				!rdma_create_id(channel_, &listener, nullptr,
						RDMA_PS_TCP) &&
				!rdma_bind_addr(
					listener,
					reinterpret_cast<sockaddr *>(&any)) &&
				!rdma_listen(listener, 4),
			"listen");
	}

	void step()
	{
		pollfd fds[] = {
			{ 0, POLLIN, 0 },
			{ channel_->fd, POLLIN, 0 },
			{ session_ ? session_->link_fd() : -1, POLLIN, 0 },
			{ session_ ? session_->backend_fd() : -1, POLLIN, 0 },
		};

		poll(fds, std::size(fds), -1);
		try {
			if (fds[2].revents)
				session_->on_requests();
			if (fds[3].revents)
				session_->on_backend();
			if (fds[1].revents)
				on_event();
			if (fds[0].revents)
				on_command();
		} catch (const std::runtime_error &error) {
			std::cerr << "failed: " << error.what() << '\n';
			session_.reset();
		}
	}

private:
	void on_command()
	{
		std::string line, verb, what, how;

		if (!std::getline(std::cin, line))
			std::exit(0);
		std::istringstream(line) >> verb >> what >> how;
		std::cout << line << std::endl;
		if (verb == "close")
			session_.reset();
		else
			session_.value().obey(verb, what, how);
	}

	void on_event()
	{
		rdma_cm_event *event;

		require(!rdma_get_cm_event(channel_, &event),
			"rdma_get_cm_event");

		const rdma_cm_event copy = *event;

		rdma_ack_cm_event(event);
		if (copy.event == RDMA_CM_EVENT_CONNECT_REQUEST &&
		    mode_ != "mute")
			accept(copy.id, copy.param.conn);
		if (copy.event == RDMA_CM_EVENT_DISCONNECTED && copy.id == id_)
			session_.reset();
	}

	void accept(rdma_cm_id *id, const rdma_conn_param &asked)
	{
		const Data answer = greeting('!', Link::depth);
		rdma_conn_param param{};

		session_.reset();
		session_.emplace(id_ = id, directory_, mode_ == "extended");
		if (mode_ == "extended") {
			param.private_data = answer.data();
			param.private_data_len = answer.size();
			param.initiator_depth = 1;
		}
		if (mode_ != "no-reads")
			param.responder_resources = asked.responder_resources;
		require(!rdma_accept(id, &param), "rdma_accept");
	}

	const char *directory_;
	const std::string mode_;
	rdma_event_channel *channel_ = rdma_create_event_channel();
	rdma_cm_id *id_ = nullptr;
	std::optional<Session> session_;
};

} // namespace

int main(int argc, char **argv)
try {
	require(argc == 3, "usage");

	Server server(argv[1], argv[2]);

	std::cout << "listening" << std::endl;
	for (;;)
		server.step();
} catch (const std::exception &error) {
	std::cerr << error.what() << '\n';
	return 1;
}
