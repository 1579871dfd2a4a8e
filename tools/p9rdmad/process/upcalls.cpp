// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "upcalls.hpp"

#include <sys/mman.h>
#include <sys/socket.h>

#include <tools/p9rdmad/base/log.hpp>

#include "confinement.hpp"
#include "fd_messages.hpp"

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

std::string packed_text(const std::string &text)
{
	return packed(text.size()) + text;
}

std::string unpack_text(std::string_view &bytes)
{
	size_t size = 0;

	unpack(bytes, size);

	const std::string text(bytes.substr(0, size));

	bytes.remove_prefix(text.size());
	return text;
}

/* What text_of() gave. */
void unpack_networks(std::string_view bytes, Clients &clients)
{
	unpack(bytes, clients.is_complete);
	for (Network network("::"); unpack(bytes, network);)
		clients.networks.push_back(network);
}

std::string pack(const Upcall &upcall)
{
	return packed(upcall.kind, upcall.crossmnt, upcall.uid) + upcall.text;
}

} // namespace

Answer UpcallClient::call(const Upcall &upcall, Fd &socket)
{
	int ends[2];
	Answer answer;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return { errno };
	socket = Fd(ends[0]);
	if (const Fd theirs(ends[1]);
	    !send_fd_message(socket_, pack(upcall), theirs.get()))
		return { errno };

	const std::string bytes = receive_fd_message(socket, answer.fd);
	std::string_view rest = bytes;

	if (!unpack(rest, answer.error))
		return { EIO };
	if (!answer.error && !answer.fd &&
	    (upcall.kind == Upcall::open_export ||
	     upcall.kind == Upcall::connect))
		return { EMFILE };
	answer.text = rest;
	return answer;
}

void UpcallClient::report_listening()
{
	if (!send_fd_message(socket_, pack({}), -1))
		fail("cannot reach the supervisor");
}

int UpcallClient::open_export(const Rule &rule, OpenedExport &opened)
{
	Answer answer = call({ Upcall::open_export, rule.options.crossmnt, 0,
			       rule.path },
			     opened.hold);

	if (answer.error) {
		if (!answer.text.empty())
			log_limited("'" + rule.path +
				    "' cannot be served: " + answer.text);
		return answer.error;
	}
	/* Landlock can never be widened, but the supervisor starts another server. */
	if (is_shut_out(answer.fd)) {
		log("'" + rule.path +
		    "' has come since the start; starting over");
		tgkill(getpid(), getpid(), SIGTERM);
		return EAGAIN;
	}
	opened.root = std::move(answer.fd);
	opened.identity = std::move(answer.text);
	return 0;
}

int UpcallClient::look_up_user(uint32_t uid, std::string_view name,
			       Credentials &found, Outages &outages)
{
	Fd socket;
	const Answer answer =
		call({ Upcall::user, false, uid, std::string(name) }, socket);
	std::string_view rest = answer.text;

	if (!unpack(rest, outages, found.uid, found.gid))
		return answer.error ? answer.error : EIO;
	for (uint32_t gid; unpack(rest, gid);)
		found.groups.push_back(gid);
	return answer.error;
}

void UpcallClient::resolve(Clients &clients)
{
	Fd socket;

	unpack_networks(
		call({ Upcall::resolve, false, 0, clients.name }, socket).text,
		clients);
}

std::optional<std::string> UpcallClient::name_of(const Address &client)
{
	Fd socket;
	const Answer answer = call(
		{ Upcall::host_name, false, 0, client.host_text() }, socket);

	return answer.error ? std::nullopt : std::optional(answer.text);
}

int UpcallClient::open_by_handle(const OpenedExport &opened,
				 std::string_view handle, Fd &found)
{
	int error = 0;

	if (!send_fd_message(opened.hold, std::string(handle),
			     opened.root.get()))
		return EPIPE;

	const std::string bytes = receive_fd_message(opened.hold, found);
	std::string_view rest = bytes;

	if (!unpack(rest, error))
		return EPIPE;
	return error || found ? error : EMFILE;
}

int UpcallClient::note_locks(const Key &mount, bool may_hold)
{
	Fd socket;

	return call({ may_hold ? Upcall::note_locks : Upcall::forget_locks,
		      false, 0, std::string(bytes_of(mount)) },
		    socket)
		.error;
}

Fd UpcallClient::take_descriptor()
{
	Fd fd;

	receive_fd_message(socket_, fd);
	return fd;
}

void UpcallClient::hand_over(const Fd &packed)
{
	if (!send_fd_message(socket_, pack({ Upcall::hand_over }),
			     packed.get()))
		fail("cannot reach the supervisor");
}

int UpcallClient::connect(Fd &connected)
{
	Fd socket;
	Answer answer = call({ Upcall::connect }, socket);

	connected = std::move(answer.fd);
	return answer.error;
}

std::optional<Exports> UpcallClient::take_exports()
{
	Fd file;
	const std::string note = receive_fd_message(socket_, file);
	std::string_view rest = note;
	Clients::Kind kind;
	ExportOptions options;
	Exports exports;
	size_t size;

	if (!unpack(rest, size))
		return {};

	std::string bytes(size, '\0');

	check(pread(file.get(), bytes.data(), size, 0), "cannot read exports");
	for (rest = bytes; unpack(rest, kind, options);) {
		Rule rule = { unpack_text(rest),
			      { kind, unpack_text(rest) },
			      options,
			      unpack_text(rest) };

		unpack_networks(unpack_text(rest), rule.clients);
		exports.rules.push_back(std::move(rule));
	}
	return exports;
}

std::optional<Upcall> take_upcall(const Fd &socket)
{
	Upcall upcall;
	const std::string bytes = receive_fd_message(socket, upcall.answer_to);
	std::string_view rest = bytes;
	uint8_t crossmnt;

	if (!unpack(rest, upcall.kind, crossmnt, upcall.uid))
		return {};
	upcall.crossmnt = crossmnt;
	upcall.text = rest;
	return upcall;
}

void give_answer(const Upcall &upcall, const Answer &answer)
{
	send_fd_message(upcall.answer_to, packed(answer.error) + answer.text,
			answer.fd.get(), MSG_DONTWAIT);
}

void give_descriptor(const Fd &socket, const Fd &fd)
{
	if (!send_fd_message(socket, "-", fd.get()))
		fail("cannot reach the server");
}

std::string text_of(const Clients &clients)
{
	std::string text = packed(clients.is_complete);

	for (const Network &network : clients.networks)
		text += packed(network);
	return text;
}

std::string text_of(const Credentials &user, Outages outages)
{
	std::string text = packed(outages, user.uid, user.gid);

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
		bytes += packed(rule.clients.kind, rule.options) +
			 packed_text(rule.path) +
			 packed_text(rule.clients.name) +
			 packed_text(rule.unmet) +
			 packed_text(text_of(rule.clients));
	if (write(file.get(), bytes.data(), bytes.size()) !=
		    std::ssize(bytes) ||
	    !send_fd_message(socket, packed(bytes.size()), file.get(),
			     MSG_DONTWAIT))
		fail(what);
}

} // namespace p9rdmad
