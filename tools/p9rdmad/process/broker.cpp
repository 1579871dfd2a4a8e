// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "broker.hpp"

#include <sys/mman.h>
#include <sys/socket.h>

#include "parcels.hpp"

namespace p9rdmad
{
namespace
{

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
	if (!answer.error && !answer.fd &&
	    (ask.kind == Ask::open_export || ask.kind == Ask::backend))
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

int Broker::open_by_handle(const OpenedExport &opened, std::string_view handle,
			   Fd &found)
{
	int error = 0;

	if (!send_parcel(opened.hold, std::string(handle), opened.root.get()))
		return ESTALE;

	const std::string bytes = receive_parcel(opened.hold, found);
	std::string_view rest = bytes;

	if (!unpack(rest, error))
		return EIO;
	return error || found ? error : EMFILE;
}

int Broker::note_locks(const Key &mount, bool may_hold)
{
	Fd socket;

	return ask({ may_hold ? Ask::note_locks : Ask::forget_locks, false, 0,
		     std::string(bytes_of(mount)) },
		   socket)
		.error;
}

Fd Broker::take_descriptor()
{
	Fd fd;

	receive_parcel(socket_, fd);
	return fd;
}

void Broker::hand_over(const Fd &packed)
{
	if (!send_parcel(socket_, pack({ Ask::hand_over }), packed.get()))
		fail("cannot reach the supervisor");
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

void give_descriptor(const Fd &socket, const Fd &fd)
{
	if (!send_parcel(socket, "-", fd.get()))
		fail("cannot reach the server");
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
