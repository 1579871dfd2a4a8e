// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "fs_client.hpp"

#include <sys/mman.h>

#include <filesystem>

using namespace p9rdmad;
using namespace std::chrono_literals;

FsServer::FsServer(bool switches)
	: Scratch(switches), replies(memfd_create("replies", 0))
{
	restart(false);
}

void FsServer::restart(bool hands_over)
{
	std::vector<Fd> fds;
	Saver saved;

	if (hands_over)
		sessions->save(saved);
	fds.reserve(saved.fds.size());
	for (const int fd : saved.fds)
		fds.emplace_back(dup(fd));
	for (FsClient *client : clients)
		client->session.reset();
	sessions.reset();

	Loader loader(saved.bytes, std::move(fds));

	sessions.emplace(context, SessionTable::Config{ 8, 1h, 1h },
			 Recovery{ .is_synced = true }, replies);
	sessions->start(hands_over ? &loader : nullptr);
	for (FsClient *client : clients)
		client->connect();
}

FsClient::FsClient(FsServer &server) : server(server), number(server.mounts++)
{
	server.clients.push_back(this);
	connect();
	send(version(msize = 1 << 20));

	const Message reply = send(attach(1, 0, "")).value();

	REQUIRE(reply.type() != Rlerror);
	attach_handle.assign(reply.end() - 1 - reply.back(), reply.end() - 1);
}

FsClient::~FsClient()
{
	std::erase(server.clients, this);
	session->set_waker(nullptr);
	server.sessions->release(std::move(session), true);
}

void FsClient::connect()
{
	if (session)
		server.sessions->release(std::move(session), false);
	session = server.sessions
			  ->grant(*Address::parse("192.0.2.1", 700),
				  { {}, { number }, msize }, number)
			  .session;
	session->set_waker([this] { is_woken = true; });
	rig.emplace().dispatcher.allow_resuming(msize);
}

void FsClient::become(u32 uid, u32 gid, const std::vector<u32> &others)
{
	groups.resize(others.size() * sizeof(u32));
	for (Encoder out({ groups.data(), groups.size() });
	     const u32 group : others)
		out.put(group);
	user = { uid,
		 gid,
		 0,
		 { static_cast<u16>(others.size()),
		   { groups.data(), groups.size() } } };
}

std::vector<Message> FsClient::collect()
{
	if (is_woken.exchange(false))
		rig->dispatcher.wake();
	rig->serve([this](Job &job) { return session->serve(job); });
	return rig->take_replies();
}

std::optional<Message> FsClient::send(Message request)
{
	const size_t size = request.size();

	if (!p9::request_table[request.type() & ~Placed].has(p9::idempotent))
		request.add(slot, 1)
			.add(is_uncertain, 1)
			.add(++sequence, 8)
			.set(0, 4, size);
	rig->from_client(last_request = request);
	rig->serve([this](Job &job) { return session->serve(job); });

	const std::vector<Message> replies = rig->take_replies();

	REQUIRE(replies.size() <= 1);
	return replies.empty() ? std::nullopt : std::optional(replies.front());
}

Message FsClient::send_again()
{
	rig->from_client(last_request);
	return collect().at(0);
}

int FsClient::error_in(const Message &reply)
{
	if (reply.type() == rlater || reply.type() == rmissing)
		return -reply.type();
	return reply.type() == Rlerror ? static_cast<int>(reply.word()) : 0;
}

p9::AboutAFile FsClient::about(const Handle &file) const
{
	return { 0, view_of<p9::Opaque>(file), user };
}

Answer<p9::Rlookup> FsClient::look_up(const std::string &name,
				      const Handle &directory)
{
	return ask<p9::Rlookup>(p9::Tlookup{ about(directory),
					     view_of<p9::OptionalName>(name) });
}

FsClient::Handle FsClient::find(const std::string &name,
				const Handle &directory)
{
	const auto found = look_up(name, directory);

	REQUIRE(!found.error);
	return Handle(text_in(found.entry.handle));
}

Answer<p9::Rstatx> FsClient::status(const Handle &file)
{
	return ask<p9::Rstatx>(p9::Tstatx{ about(file) });
}

FsClient::Opened FsClient::open(const std::string &name, u32 flags,
				const Handle &directory, const Handle &expected)
{
	const auto reply = ask<p9::Ropenat>(p9::Topenat{
		about(directory), ++last_fid, view_of<p9::OptionalName>(name),
		view_of<p9::Opaque>(expected), flags, 0666, umask });
	const std::string &rest = reply.rest;

	REQUIRE(reply.error || static_cast<u8>(rest.back()) == rest.size() - 1);
	return { reply.error,
		 last_fid,
		 reply.flags,
		 reply.entry.status,
		 Handle(text_in(reply.entry.handle)),
		 rest.substr(0, rest.size() - 1) };
}

Answer<p9::Rmknodat> FsClient::make(const std::string &name, u32 mode,
				    const Handle &directory,
				    const std::string &target)
{
	return ask<p9::Rmknodat>(p9::Tmknodat{ about(directory), view_of(name),
					       mode, umask, 1, 3,
					       view_of<p9::String>(target) });
}

int FsClient::link(const Handle &file, const std::string &name)
{
	return fails(p9::Tlinkat{ about(""), view_of(name),
				  view_of<p9::Opaque>(file) });
}

int FsClient::rename(const std::string &from, const std::string &to, u32 flags)
{
	const Handle top = find(".");

	return fails(p9::Trenameat2{ about(top), view_of(from),
				     view_of<p9::Opaque>(top), view_of(to),
				     flags });
}

int FsClient::unlink(const std::string &name, u32 flags)
{
	return fails(p9::Tunlink{ about(""), view_of(name), flags });
}

int FsClient::set(const Handle &file, const p9::Attributes &attributes)
{
	return fails(p9::Tsetstat{ about(file), attributes });
}

int FsClient::set_xattr(const Handle &file, const std::string &name,
			const std::string &value, u32 flags)
{
	const u32 size = value.size();

	return fails(p9::Tsetxattr{ { { 0, 0, size } },
				    view_of<p9::Opaque>(file),
				    user,
				    view_of<p9::String>(name),
				    size,
				    flags },
		     value);
}

int FsClient::write(u32 fid, const std::string &text, u64 offset)
{
	return fails(
		p9::Twrite{ { fid, offset, static_cast<u32>(text.size()) } },
		text);
}

Answer<p9::Rappend> FsClient::append(u32 fid, const std::string &text,
				     u64 before, u64 total)
{
	const u32 count = text.size();

	return ask<p9::Rappend>(p9::Tappend{ { { fid, before, count } },
					     total ? total : count },
				text);
}

int FsClient::restore(u32 fid, const Handle &handle, bool is_open)
{
	return fails(p9::Trestore{ fid, is_open, view_of<p9::Opaque>(handle) });
}

int FsClient::close(u32 fid)
{
	return fails(p9::Tclunk{ fid });
}

int FsClient::lock(u32 fid, u8 type, u64 start, u64 length)
{
	const auto reply = ask<p9::Rlock>(
		p9::Tlock{ fid,
			   { type, start, length, fid + (1U << 31) },
			   p9::Tlock::wait_flag | p9::Tlock::notify_flag,
			   {} });

	return reply.status == reply.blocked ? EAGAIN : reply.error;
}

int descriptors_of(const std::string &text)
{
	int count = 0;

	for (const auto &entry :
	     std::filesystem::directory_iterator("/proc/self/fd")) {
		std::error_code gone;

		count += read_symlink(entry.path(), gone).string().find(text) !=
			 std::string::npos;
	}
	return count;
}
