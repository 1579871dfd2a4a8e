/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A client of a proxy, whose back end is a function on a thread of its own. */
#pragma once

#include <sys/socket.h>

#include <thread>

#include <tools/p9rdmad/backend/proxy.hpp>

#include "scratch.hpp"

struct FakeBackend {
	/* It may return several messages, or none. Nothing closes the socket. */
	using Answer = std::function<std::optional<Data>(const Message &)>;

	explicit FakeBackend(Scratch &scratch)
		: client(scratch, std::make_unique<p9rdmad::Proxy>(
					  [this] { return connect(); },
					  scratch.server.users, "client"))
	{
		REQUIRE(!client.fails(attach(1, 0, "")));
	}

	p9rdmad::Fd connect()
	{
		int ends[2];

		REQUIRE(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
		p9rdmad::set_nonblocking(ends[0]);
		thread = std::jthread(&FakeBackend::serve, this,
				      p9rdmad::Fd(ends[1]));
		return p9rdmad::Fd(ends[0]);
	}

	void serve(const p9rdmad::Fd &socket)
	{
		for (Message request(Data(4));
		     recv(socket.get(), request.data(), 4, MSG_WAITALL) == 4;) {
			request.resize(request.get(0, 4));
			if (recv(socket.get(), &request[4], request.size() - 4,
				 MSG_WAITALL) != std::ssize(request) - 4)
				return;

			const std::optional<Data> reply = reply_to(request);

			if (!reply)
				return;
			send(socket.get(), reply->data(), reply->size(),
			     MSG_NOSIGNAL);
			if (closes)
				shutdown(socket.get(), SHUT_WR);
		}
	}

	std::optional<Data> reply_to(const Message &request)
	{
		const std::lock_guard guard(mutex);

		seen.push_back(request);
		if (request.type() == Tversion)
			return version(65536, Tversion + 1);
		if (answer)
			return answer(request);
		return Message(request.type() + 1, request.tag());
	}

	std::mutex mutex;
	Answer answer;
	std::atomic<bool> closes = false; /* after the next reply */
	std::vector<Message> seen;
	std::jthread thread;
	Client client;
};
