// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "fd_messages.hpp"

#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>

namespace p9rdmad
{
namespace
{

/* The kernel's limit for a message, and what fits a socket's default buffer. */
constexpr size_t most_fds = 253, fds_in_a_socket = 64 * most_fds;

struct FdMessage {
	explicit FdMessage(std::string &bytes)
		: vector{ bytes.data(), bytes.size() }
	{
		header.msg_iov = &vector;
		header.msg_iovlen = 1;
		header.msg_control = control;
		header.msg_controllen = sizeof(control);
	}

	iovec vector;
	alignas(cmsghdr) char control[CMSG_SPACE(most_fds * sizeof(int))]{};
	msghdr header{};
};

bool send_with(const Fd &socket, std::string bytes, std::span<const int> fds,
	       int flags)
{
	FdMessage message(bytes);
	cmsghdr *rights = CMSG_FIRSTHDR(&message.header);

	rights->cmsg_level = SOL_SOCKET;
	rights->cmsg_type = SCM_RIGHTS;
	rights->cmsg_len = CMSG_LEN(fds.size_bytes());
	std::ranges::copy(std::as_bytes(fds),
			  reinterpret_cast<std::byte *>(CMSG_DATA(rights)));
	message.header.msg_controllen = fds.empty() ? 0 : rights->cmsg_len;
	return sendmsg(socket.get(), &message.header, MSG_NOSIGNAL | flags) > 0;
}

/* Adds to @fds. */
std::string receive_with(const Fd &socket, std::vector<Fd> &fds)
{
	const ssize_t length =
		recv(socket.get(), nullptr, 0, MSG_PEEK | MSG_TRUNC);
	std::string bytes(std::max<ssize_t>(length, 0), '\0');
	FdMessage message(bytes);

	if (length <= 0 ||
	    recvmsg(socket.get(), &message.header, MSG_CMSG_CLOEXEC) != length)
		return {};

	const cmsghdr *rights = CMSG_FIRSTHDR(&message.header);

	for (size_t at = 0; rights && CMSG_LEN(at) < rights->cmsg_len;
	     at += sizeof(int)) {
		int fd;

		std::memcpy(&fd, CMSG_DATA(rights) + at, sizeof(fd));
		fds.emplace_back(fd);
	}
	return bytes;
}

/* A socket in which @fds wait, in order, and that then ends. */
Fd queue_fds(std::span<const int> fds)
{
	int ends[2];

	check(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends),
	      "socketpair");

	Fd in(ends[0]), out(ends[1]);

	for (size_t at = 0; at < fds.size(); at += most_fds) {
		if (!send_with(in, "-",
			       fds.subspan(at,
					   std::min(most_fds, fds.size() - at)),
			       MSG_DONTWAIT))
			fail("cannot pass descriptors on");
	}
	return out;
}

void dequeue_fds(const Fd &socket, std::vector<Fd> &fds)
{
	while (!receive_with(socket, fds).empty())
		continue;
}

} // namespace

bool send_fd_message(const Fd &socket, std::string bytes, int fd, int flags)
{
	return send_with(socket, std::move(bytes), { &fd, fd >= 0 }, flags);
}

std::string receive_fd_message(const Fd &socket, Fd &passed)
{
	std::vector<Fd> fds;
	std::string bytes = receive_with(socket, fds);

	passed = fds.empty() ? Fd() : std::move(fds.front());
	return bytes;
}

/* The first in it is a file with the bytes and their count, and the others are sockets. */
Fd pack_archive(const Saver &saved)
{
	const std::string what = "cannot save";
	const std::string bytes =
		std::string(bytes_of(uint64_t{ saved.fds.size() })) +
		saved.bytes;
	const std::span all(saved.fds);
	std::vector<Fd> parts;
	std::vector<int> numbers;

	parts.emplace_back(check(memfd_create("mounts", MFD_CLOEXEC), what));
	write_all(parts[0], bytes, what);
	for (size_t at = 0; at < all.size(); at += fds_in_a_socket)
		parts.push_back(queue_fds(all.subspan(
			at, std::min(fds_in_a_socket, all.size() - at))));
	numbers.reserve(parts.size());
	for (const Fd &part : parts)
		numbers.push_back(part.get());
	return queue_fds(numbers);
}

Loader unpack_archive(const Fd &packed)
{
	std::vector<Fd> parts, fds;
	uint64_t count = 0;
	struct stat status;

	dequeue_fds(packed, parts);
	Loader::require(!parts.empty() && !fstat(parts[0].get(), &status) &&
			pread(parts[0].get(), &count, sizeof(count), 0) ==
				sizeof(count));
	for (const Fd &part : std::span(parts).subspan(1))
		dequeue_fds(part, fds);
	/* With any left out, the others would stand for the wrong files. */
	if (fds.size() != count)
		throw std::runtime_error(
			"it has more open files than this one may");

	std::string bytes(status.st_size - sizeof(count), '\0');

	Loader::require(pread(parts[0].get(), bytes.data(), bytes.size(),
			      sizeof(count)) == std::ssize(bytes));
	return Loader(std::move(bytes), std::move(fds));
}

} // namespace p9rdmad
