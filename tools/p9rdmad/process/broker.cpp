// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "broker.hpp"

#include <sys/mman.h>
#include <sys/socket.h>

#include <cstring>

#include <tools/p9rdmad/protocol/message.hpp>

namespace p9rdmad
{
namespace
{

/* Some bytes, and perhaps a descriptor. */
struct Parcel {
	explicit Parcel(std::string &bytes)
		: vector{ bytes.data(), bytes.size() }
	{
		message.msg_iov = &vector;
		message.msg_iovlen = 1;
		message.msg_control = control;
		message.msg_controllen = sizeof(control);
	}

	iovec vector;
	alignas(cmsghdr) char control[CMSG_LEN(sizeof(int))]{};
	msghdr message{};
};

bool send_parcel(const Fd &socket, std::string bytes, int fd, int flags = 0)
{
	Parcel parcel(bytes);
	cmsghdr *header = CMSG_FIRSTHDR(&parcel.message);

	header->cmsg_level = SOL_SOCKET;
	header->cmsg_type = SCM_RIGHTS;
	header->cmsg_len = CMSG_LEN(sizeof(fd));
	std::memcpy(CMSG_DATA(header), &fd, sizeof(fd));
	if (fd < 0)
		parcel.message.msg_controllen = 0;
	return sendmsg(socket.get(), &parcel.message, MSG_NOSIGNAL | flags) > 0;
}

/* Empty at the end. */
std::string receive_parcel(const Fd &socket, Fd &passed)
{
	const ssize_t length =
		recv(socket.get(), nullptr, 0, MSG_PEEK | MSG_TRUNC);
	std::string bytes(max<ssize_t>(length, 0), '\0');
	Parcel parcel(bytes);
	int fd = -1;

	if (length <= 0 ||
	    recvmsg(socket.get(), &parcel.message, MSG_CMSG_CLOEXEC) != length)
		return {};
	if (const cmsghdr *header = CMSG_FIRSTHDR(&parcel.message))
		std::memcpy(&fd, CMSG_DATA(header), sizeof(fd));
	passed = Fd(fd);
	return bytes;
}

/* Both ends are this program, so values pass as they lie in memory. */
template <typename... Values> std::string packed(const Values &...values)
{
	return (std::string(reinterpret_cast<const char *>(&values),
			    sizeof(values)) +
		...);
}

template <typename... Values>
bool unpack(std::string_view &bytes, Values &...values)
{
	if (bytes.size() < (sizeof(values) + ...))
		return false;
	((bytes.copy(reinterpret_cast<char *>(&values), sizeof(values)),
	  bytes.remove_prefix(sizeof(values))),
	 ...);
	return true;
}

std::string pack(const Ask &ask)
{
	return packed(ask.kind, ask.crossmnt, ask.uid) + ask.text;
}

} // namespace

Answer Broker::ask(const Ask &ask, Fd &socket)
{
	int ends[2];
	Answer answer;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return { errno };
	socket = Fd(ends[0]);
	if (const Fd theirs(ends[1]);
	    !send_parcel(socket_, pack(ask), theirs.get()))
		return { errno };

	const std::string bytes = receive_parcel(socket, answer.fd);
	std::string_view rest = bytes;

	if (!unpack(rest, answer.error))
		return { EIO };
	if (!answer.error && !answer.fd && ask.kind != Ask::user)
		return { EMFILE };
	answer.text = rest;
	return answer;
}

void Broker::report_listening()
{
	if (!send_parcel(socket_, pack({}), -1))
		fail("cannot reach the supervisor");
}

int Broker::open_export(const Rule &rule, OpenedExport &opened)
{
	Answer answer =
		ask({ Ask::open_export, rule.options.crossmnt, 0, rule.path },
		    opened.hold);

	opened.root = std::move(answer.fd);
	opened.identity = std::move(answer.text);
	return answer.error;
}

int Broker::look_up_user(uint32_t uid, std::string_view name,
			 Credentials &found)
{
	Fd socket;
	const Answer answer =
		ask({ Ask::user, false, uid, std::string(name) }, socket);
	std::string_view rest = answer.text;

	if (answer.error || !unpack(rest, found.uid, found.gid))
		return answer.error ? answer.error : EIO;
	for (uint32_t gid; unpack(rest, gid);)
		found.groups.push_back(gid);
	return 0;
}

Fd Broker::open_backend()
{
	Fd socket;
	Answer answer = ask({ Ask::backend }, socket);

	if (answer.error)
		fail("cannot reach the back end", answer.error);
	return std::move(answer.fd);
}

std::optional<Exports> Broker::take_exports()
{
	Fd file;
	const std::string note = receive_parcel(socket_, file);
	std::string_view rest = note;
	Rule rule = { {}, Network("::"), {} };
	Exports exports;
	size_t size;

	if (!unpack(rest, size))
		return {};

	std::string bytes(size, '\0');

	check(pread(file.get(), bytes.data(), size, 0), "cannot read exports");
	for (rest = bytes; unpack(rest, rule.clients, rule.options, size);
	     rest.remove_prefix(size)) {
		rule.path = rest.substr(0, size);
		exports.rules.push_back(rule);
	}
	return exports;
}

std::optional<Ask> take_ask(const Fd &socket)
{
	Ask ask;
	const std::string bytes = receive_parcel(socket, ask.answer_to);
	std::string_view rest = bytes;
	uint8_t crossmnt;

	if (!unpack(rest, ask.kind, crossmnt, ask.uid))
		return {};
	ask.crossmnt = crossmnt;
	ask.text = rest;
	return ask;
}

void give_answer(const Ask &ask, const Answer &answer)
{
	send_parcel(ask.answer_to, packed(answer.error) + answer.text,
		    answer.fd.get(), MSG_DONTWAIT);
}

std::string text_of(const Credentials &user)
{
	std::string text = packed(user.uid, user.gid);

	for (const uint32_t gid : user.groups)
		text += packed(gid);
	return text;
}

/* In a file, as they may be more than a socket holds. */
void give_exports(const Fd &socket, const Exports &exports)
{
	const std::string what = "cannot pass the exports on";
	const Fd file(check(memfd_create("exports", MFD_CLOEXEC), what));
	std::string bytes;

	for (const Rule &rule : exports.rules)
		bytes += packed(rule.clients, rule.options, rule.path.size()) +
			 rule.path;
	if (write(file.get(), bytes.data(), bytes.size()) !=
		    std::ssize(bytes) ||
	    !send_parcel(socket, packed(bytes.size()), file.get(),
			 MSG_DONTWAIT))
		fail(what);
}

} // namespace p9rdmad
