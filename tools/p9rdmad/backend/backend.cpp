// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "backend.hpp"

#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/un.h>

#include <cstring>

#include "proxy.hpp"

namespace p9rdmad
{
namespace
{

constexpr int answer_ms = 20000;

void await(const Fd &socket, short event, const std::string &what)
{
	pollfd fd = { socket.get(), event, 0 };

	if (!check(poll(&fd, 1, answer_ms), what))
		fail(what, ETIMEDOUT);
}

Owned<addrinfo, freeaddrinfo> resolve(const std::string &address)
{
	const size_t colon = address.rfind(':');
	std::string host = address.substr(0, colon);
	addrinfo hints{};
	addrinfo *found = nullptr;

	if (colon == std::string::npos)
		throw std::invalid_argument(
			"--backend '" + address +
			"' is neither /SOCKET nor HOST:PORT");
	if (host.starts_with('[') && host.ends_with(']'))
		host = host.substr(1, host.size() - 2);
	hints.ai_socktype = SOCK_STREAM;
	if (const int error = getaddrinfo(host.c_str(), &address[colon + 1],
					  &hints, &found))
		throw std::runtime_error("--backend '" + address +
					 "': " + gai_strerror(error));
	return Owned<addrinfo, freeaddrinfo>(found);
}

/* Throws unless a 9P2000.L server, called @name, answers on @socket. */
void check_answers(const Fd &socket, const std::string &name)
{
	const std::string what = name + " does not answer";
	u8 buffer[64];
	const Bytes request = must(p9::encode_message(
		buffer, no_tag,
		p9::Tversion{ inline_size, { bytes_in(dialect) } }));

	await(socket, POLLOUT, what);
	check(send(socket.get(), request.data(), request.size(), MSG_NOSIGNAL),
	      what);
	await(socket, POLLIN, what);

	ConstBytes reply(buffer,
			 check(recv(socket.get(), buffer, sizeof(buffer), 0),
			       what));

	if (reply.empty())
		fail(what, ECONNRESET);
	if (text_in(p9::decode_message<p9::Rversion>(reply).value().version) !=
	    dialect)
		throw std::runtime_error(name + " does not speak 9P2000.L");
}

} // namespace

void Backend::prepare()
{
	if (given_.starts_with('/')) {
		sockaddr_un path = { AF_UNIX, {} };

		if (given_.size() >= sizeof(path.sun_path))
			fail(name_, ENAMETOOLONG);
		given_.copy(path.sun_path, given_.size());
		std::memcpy(&address_, &path, length_ = sizeof(path));
		check_answers(connect(), name_);
		return;
	}

	const auto found = resolve(given_);

	for (const addrinfo *at = found.get(); at; at = at->ai_next) {
		std::memcpy(&address_, at->ai_addr, length_ = at->ai_addrlen);
		try {
			check_answers(connect(), name_);
			return;
		} catch (const std::system_error &) {
			if (!at->ai_next)
				throw;
		}
	}
}

Fd Backend::connect() const
{
	const std::string what = "cannot reach " + name_;
	Fd fd(check(socket(address_.ss_family,
			   SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
		    what));
	const int on = 1;

	if (address_.ss_family != AF_UNIX) {
		setsockopt(fd.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
		setsockopt(fd.get(), SOL_SOCKET, SO_KEEPALIVE, &on, sizeof(on));
	}
	if (::connect(fd.get(), reinterpret_cast<const sockaddr *>(&address_),
		      length_) &&
	    errno != EINPROGRESS)
		fail(what);
	return fd;
}

std::unique_ptr<FileSystem>
Backend::make_files(FileServer &server, const Connect &connect,
		    std::string client, const std::optional<HandleKeys> &) const
{
	const auto connect_or_throw = [connect] {
		Fd socket;

		if (const int error = connect(socket))
			fail("cannot reach the back end", error);
		return socket;
	};

	return std::make_unique<Proxy>(connect_or_throw, server.users,
				       std::move(client));
}

} // namespace p9rdmad
