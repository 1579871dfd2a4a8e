// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "broker.hpp"

#include <sys/socket.h>

#include <cstring>

namespace p9rdmad
{
namespace
{

/* One byte, and room for one descriptor. */
struct Parcel {
	Parcel()
	{
		message.msg_iov = &vector;
		message.msg_iovlen = 1;
		message.msg_control = control;
		message.msg_controllen = sizeof(control);
	}

	char byte = 0;
	iovec vector = { &byte, 1 };
	alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))]{};
	msghdr message{};
};

void ask(const Fd &socket, Ask what)
{
	check(send(socket.get(), &what, 1, MSG_NOSIGNAL),
	      "cannot reach the supervisor");
}

} // namespace

void Broker::report_listening()
{
	ask(socket_, Ask::listening);
}

Fd Broker::open_backend()
{
	const std::lock_guard lock(mutex_);
	Parcel parcel;
	int fd;

	ask(socket_, Ask::backend);
	check(recvmsg(socket_.get(), &parcel.message, MSG_CMSG_CLOEXEC),
	      "cannot reach the supervisor");

	const cmsghdr *header = CMSG_FIRSTHDR(&parcel.message);

	if (!header)
		throw std::runtime_error("there is no back end for it");
	std::memcpy(&fd, CMSG_DATA(header), sizeof(fd));
	return Fd(fd);
}

Ask take_ask(const Fd &socket)
{
	Ask what = Ask::nothing;

	return recv(socket.get(), &what, 1, 0) == 1 ? what : Ask::nothing;
}

void give_backend(const Fd &socket, const Fd &backend)
{
	Parcel parcel;
	cmsghdr *header = CMSG_FIRSTHDR(&parcel.message);
	const int fd = backend.get();

	header->cmsg_level = SOL_SOCKET;
	header->cmsg_type = SCM_RIGHTS;
	header->cmsg_len = CMSG_LEN(sizeof(fd));
	std::memcpy(CMSG_DATA(header), &fd, sizeof(fd));
	if (!backend)
		parcel.message.msg_controllen = 0;
	sendmsg(socket.get(), &parcel.message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

} // namespace p9rdmad
