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

void save_networks(Saver &out, const Clients &clients)
{
	out.put(clients.is_complete, clients.networks.size());
	for (const Network &network : clients.networks)
		out.put_plain(network);
}

void load_networks(Loader &in, Clients &clients)
{
	clients.is_complete = in.number<bool>();
	for (uint64_t left = in.number(); left; left--)
		clients.networks.push_back(in.plain<Network>());
}

bool send_upcall(const Fd &socket, const Upcall &upcall, int fd)
{
	Saver out;

	out.put(upcall.kind, upcall.crossmnt, upcall.uid, upcall.text);
	return send_fd_message(socket, std::move(out.bytes), fd);
}

/* With the error @if_gone, if its helper has. */
Answer receive_answer(const Fd &socket, int if_gone)
{
	Fd fd;
	Loader in(receive_fd_message(socket, fd));

	if (in.is_at_end())
		return { if_gone };
	return { in.number<int>(), in.text(), std::move(fd) };
}

} // namespace

Answer UpcallClient::call(const Upcall &upcall, Fd &socket)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return { errno };
	socket = Fd(ends[0]);
	if (const Fd theirs(ends[1]);
	    !send_upcall(socket_, upcall, theirs.get()))
		return { errno };

	Answer answer = receive_answer(socket, EIO);

	if (!answer.error && !answer.fd &&
	    (upcall.kind == Upcall::open_export ||
	     upcall.kind == Upcall::connect))
		return { EMFILE };
	return answer;
}

void UpcallClient::report_listening()
{
	if (!send_upcall(socket_, {}, -1))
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
	Loader in(answer.text);

	if (in.is_at_end())
		return answer.error ? answer.error : EIO;
	outages = in.number<Outages>();
	found = { in.number<uint32_t>(), in.number<uint32_t>(), {} };
	while (!in.is_at_end())
		found.groups.push_back(in.plain<uint32_t>());
	return answer.error;
}

void UpcallClient::resolve(Clients &clients)
{
	Fd socket;
	Loader in(
		call({ Upcall::resolve, false, 0, clients.name }, socket).text);

	if (!in.is_at_end())
		load_networks(in, clients);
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
	if (!send_fd_message(opened.hold, std::string(handle),
			     opened.root.get()))
		return EPIPE;

	Answer answer = receive_answer(opened.hold, EPIPE);

	found = std::move(answer.fd);
	return answer.error || found ? answer.error : EMFILE;
}

int UpcallClient::watch_export(const OpenedExport &opened, Fd &group)
{
	return open_by_handle(opened, Upcall::watch, group);
}

int UpcallClient::note_holder(Holding kind, const Key &mount, bool may_hold)
{
	Fd socket;

	return call({ may_hold ? Upcall::note_holder : Upcall::forget_holder,
		      false, static_cast<uint32_t>(kind),
		      std::string(bytes_of(mount)) },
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
	if (!send_upcall(socket_, { Upcall::hand_over }, packed.get()))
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
	Loader note(receive_fd_message(socket_, file));
	Exports exports;

	if (note.is_at_end())
		return {};

	std::string bytes(note.number(), '\0');

	check(pread(file.get(), bytes.data(), bytes.size(), 0),
	      "cannot read exports");
	for (Loader in(std::move(bytes)); !in.is_at_end();) {
		Rule rule = { in.text(),
			      { in.number<Clients::Kind>(), in.text() },
			      in.plain<ExportOptions>(),
			      in.text() };

		load_networks(in, rule.clients);
		exports.rules.push_back(std::move(rule));
	}
	return exports;
}

std::optional<Upcall> take_upcall(const Fd &socket)
try {
	Fd answer_to;
	Loader in(receive_fd_message(socket, answer_to));

	return Upcall{ in.number<Upcall::Kind>(), in.number<bool>(),
		       in.number<uint32_t>(), in.text(), std::move(answer_to) };
} catch (const std::runtime_error &) {
	return {};
}

void give_answer(const Upcall &upcall, const Answer &answer)
{
	Saver out;

	out.put(answer.error, answer.text);
	send_fd_message(upcall.answer_to, std::move(out.bytes), answer.fd.get(),
			MSG_DONTWAIT);
}

void give_descriptor(const Fd &socket, const Fd &fd)
{
	if (!send_fd_message(socket, "-", fd.get()))
		fail("cannot reach the server");
}

std::string text_of(const Clients &clients)
{
	Saver out;

	save_networks(out, clients);
	return out.bytes;
}

std::string text_of(const Credentials &user, Outages outages)
{
	Saver out;

	out.put(outages, user.uid, user.gid);
	for (const uint32_t gid : user.groups)
		out.put_plain(gid);
	return out.bytes;
}

/* In a file, as they may be more than a socket holds. */
void give_exports(const Fd &socket, const Exports &exports)
{
	const std::string what = "cannot pass the exports on";
	const Fd file(check(memfd_create("exports", MFD_CLOEXEC), what));
	Saver out, note;

	for (const Rule &rule : exports.rules) {
		out.put(rule.path, rule.clients.kind, rule.clients.name);
		out.put_plain(rule.options);
		out.put(rule.unmet);
		save_networks(out, rule.clients);
	}
	write_all(file, out.bytes, what);
	note.put(out.bytes.size());
	if (!send_fd_message(socket, note.bytes, file.get(), MSG_DONTWAIT))
		fail(what);
}

} // namespace p9rdmad
