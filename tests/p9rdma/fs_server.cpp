// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "fs_server.hpp"

#include <fcntl.h>
#include <sys/stat.h>

namespace
{

int type_of(const Message &request)
{
	return request.type() & ~Placed;
}

/* Where the fields after the file and the user begin, if those begin at @at. */
size_t past_user(const Message &request, size_t at)
{
	at += 2 + request.get(at, 2) + 9;
	return at + 2 + 4 * request.get(at, 2);
}

size_t past_text(const Message &request, size_t at)
{
	return at + 2 + request.get(at, 2);
}

u32 mode_to_make(const Message &tmknodat)
{
	return tmknodat.get(past_text(tmknodat, past_user(tmknodat, 11)), 4);
}

} // namespace

FsServer::FsServer(FakeMount &mount) : mount(mount)
{
	mount.server = [this] { answer_all(); };
	mount.on_connect = [this] { accept(); };
}

FsServer::~FsServer()
{
	mount.server = [] {};
}

void FsServer::accept()
{
	Message terms = greeting('!', credits, 0, 2);

	if (!is_reachable)
		return mount.raise(RDMAXX_CM_ERROR, -EHOSTUNREACH);
	mount.device.inbox.clear();
	terms.resize(40);
	terms.set(8, 8, 1).set(16, 8, instance_).set(24, 8, verifier_);
	mount.private_data = terms;
	mount.raise(RDMAXX_CM_ESTABLISHED);
}

void FsServer::cut()
{
	held.clear();
	mount.device.inbox.clear();
	mount.raise(RDMAXX_CM_DISCONNECTED);
}

void FsServer::crash(bool loses_data)
{
	fids.clear();
	instance_++;
	verifier_ += loses_data;
	cut();
}

Data FsServer::handle_of(u64 inode)
{
	return Message(Data(20)).set(8, 8, inode);
}

Message FsServer::error(const Message &request, int code)
{
	return Message(Rlerror, request.tag()).add(code);
}

std::vector<Message> FsServer::all(int type) const
{
	std::vector<Message> found;

	for (const Message &request : seen) {
		if (type_of(request) == type)
			found.push_back(request);
	}
	return found;
}

void FsServer::add_status(Message &reply, u32 mode, u64 inode) const
{
	reply.add(inode, 8).add(2, 8).add(file.size(), 8).add(4, 8).add(mode);
	for (u32 field = 5; field < 10; field++)
		reply.add(field);
	for (u32 time = 10; time < 18; time += 2)
		reply.add(time, 8).add(time + 1);
	reply.add(is_async ? 3 : 1, 1);
}

void FsServer::add_entry(Message &reply, u32 mode, u64 inode) const
{
	add_status(reply, mode, inode);
	reply.add(20, 2).append(handle_of(inode));
}

void FsServer::open(const Message &request, Message &reply)
{
	const size_t expected = past_text(request, past_user(request, 15));
	const u32 flags = request.get(past_text(request, expected), 4);
	const bool creates = flags & (O_CREAT | P9RDMA_OPEN_TEMPORARY);

	fids.insert(request.get(11, 4));
	add_entry(reply, S_IFREG | 0644, 77);
	reply.add(opened | (creates ? created : 0) |
			  (is_async ? 0 : stable_writes) |
			  (flags & P9RDMA_OPEN_WANTS_DELEGATION ?
				   as_sole_writer :
				   0),
		  1);
	reply.append(handle_of(77)).add(20, 1);
}

void FsServer::give(const Message &request, Message &reply, Data data)
{
	if (!(request.type() & Placed)) {
		reply.append(data);
		return;
	}
	REQUIRE(data.empty() || mount.device.move(request, data, false));
	reply.at(4) |= Placed;
}

Data FsServer::fetch(const Message &request, size_t size)
{
	Data data(request.count());

	if (request.type() & Placed)
		REQUIRE(mount.device.move(request, data, true));
	else
		data = request.from(request.get(0, 4) - data.size());
	data.resize(size);
	return data;
}

void FsServer::transfer(const Message &request, Message &reply)
{
	const int type = type_of(request);
	const u32 count = std::min(request.count(), most_data);
	const size_t offset = type == Tappend ? file.size() :
						request.get(11, 8);

	if (type == Tpread || type == Treadfile) {
		Data data = Message(file).from(std::min(offset, file.size()));
		const bool at_end = data.size() < count;

		data.resize(std::min<size_t>(data.size(), count));
		give(request, reply.add(data.size()).add(at_end, 1), data);
	} else if (type == Treaddir) {
		give(request, reply.add(entries.size()), entries);
	} else if (type == Tlistdir) {
		Message listed(Data{});

		listed.add(77, 8).add(1, 8).add(8, 1).text("name").add(1, 1);
		add_entry(listed, S_IFREG | 0644, 77);
		listed.set(0, 4, 77); /* where a message has its size */
		give(request, reply.add(listed.size()).add(1, 1), listed);
	} else if (type == Tgetxattr) {
		const Data data = xattr.size() <= count ? xattr : Data();

		give(request, reply.add(data.size()).add(xattr.size()), data);
	} else if (type == Tsetxattr) {
		const size_t at = past_text(request, past_user(request, 23));

		xattr = fetch(request, count);
		reply.add(count);
		if (count != request.get(at, 4))
			reply = error(request, EMSGSIZE);
	} else {
		file.resize(std::max(file.size(), offset + count));
		std::ranges::copy(fetch(request, count), file.data() + offset);
		reply.add(count);
		if (type == Tappend)
			reply.add(file.size(), 8);
		if (type == Twriteback)
			add_status(reply, S_IFREG | 0644, 77);
	}
}

Message FsServer::reply_to(const Message &request)
{
	const int type = type_of(request);
	Message reply(type + 1, request.tag());

	switch (type) {
	case Tversion:
		return version(request.word(), Tversion + 1);
	case Tattach:
		fids.insert(request.word());
		return reply.append(Data(13)).append(handle_of(1)).add(20, 1);
	case Trestore:
		fids.insert(request.word());
		break;
	case Tclunk:
		fids.erase(request.word());
		break;
	case Tlookup:
		if (request.back() == '.')
			add_entry(reply, S_IFDIR | 0755, 1);
		else
			add_entry(reply, S_IFREG | 0644, 77);
		break;
	case Tmknodat:
		add_entry(reply, mode_to_make(request), 78);
		break;
	case Topenat:
		open(request, reply);
		break;
	case Tlinkat:
	case Tstatx:
	case Tsetstat:
	case Taccess:
		add_status(reply, S_IFREG | 0644, 77);
		break;
	case Treadlinkat:
		return reply.text("target");
	case Tfstatfs:
		reply.add(1).add(2);
		for (u32 field = 3; field < 9; field++)
			reply.add(field, 8);
		return reply.add(1000);
	case Tlseek:
		return reply.add(request.get(11, 8) + 1, 8);
	case Tcopy:
		return reply.add(1, 8);
	case Tlock:
		return reply.add(blocks && request.at(11) != P9RDMA_UNLOCKED,
				 1);
	case Tgetlock:
		return reply.add(1, 1).add(10, 8).add(5, 8).add(0).text("");
	case Tnotify:
		return add_lease(reply.add(0, 2)).add(0, 2);
	case Tlistdir:
	case Treadfile:
	case Tpread:
	case Treaddir:
	case Tgetxattr:
	case Tsetxattr:
	case Twrite:
	case Tappend:
	case Twriteback:
		transfer(request, reply);
		break;
	default:
		break;
	}
	return reply;
}

void FsServer::answer(const Message &request)
{
	static const std::set<int> need_no_fid = { Tversion, Tattach,
						   Trestore, Tflush,
						   Tnotify,  Treclaimed,
						   Tsyncfs };
	const bool is_missing = !need_no_fid.contains(request.type()) &&
				!fids.contains(request.word());
	Message reply =
		is_missing ?
			Message(Rmissing, request.tag()).add(request.word()) :
			reply_to(request);

	if (request.type() == Tflush)
		std::erase_if(held, [&](const Message &each) {
			return each.tag() == request.get(7, 2);
		});
	if (!is_missing)
		edit(request, reply);
	if (!reply.empty())
		mount.device.deliver(reply);
}

void FsServer::answer_all()
{
	while (!mount.device.inbox.empty() && !mount.device.errored) {
		const Message request = mount.take();

		if (request.empty())
			continue; /* its goodbye */
		seen.push_back(request);
		/* A Tnotify may ask to be answered at once. */
		if (holds.contains(type_of(request)) &&
		    !(request.type() == Tnotify && request.at(19) & 2))
			held.push_back(request);
		else
			answer(request);
	}
}

void FsServer::release(int type)
{
	if (!type)
		holds = { Tnotify };
	for (const Message &request : std::vector(held)) {
		if (type ? type_of(request) != type : request.type() == Tnotify)
			continue;
		std::erase(held, request);
		answer(request);
		if (type)
			break;
	}
	mount.idle();
}

Message &FsServer::add_lease(Message &reply, bool recalls_all) const
{
	return reply.add(last_recall, 8).add(gives_lease | recalls_all << 1, 1);
}

/* Returns the start of its reply. */
Message FsServer::take_tnotify()
{
	mount.idle();

	const auto request = std::ranges::find(held, Tnotify, &Message::type);

	REQUIRE(request != held.end());

	Message reply(Tnotify + 1, request->tag());

	held.erase(request);
	return reply;
}

void FsServer::notify(const std::vector<u32> &fids, u8 kind)
{
	Message reply = take_tnotify().add(fids.size(), 2);

	for (const u32 fid : fids)
		reply.add(kind, 1).add(fid);
	mount.device.deliver(add_lease(reply).add(0, 2));
	mount.idle();
}

void FsServer::recall(const std::vector<u64> &inodes, bool is_of_all)
{
	Message reply = take_tnotify().add(0, 2);

	last_recall += inodes.size() + is_of_all;
	add_lease(reply, is_of_all).add(8 * inodes.size(), 2);
	for (const u64 inode : inodes)
		reply.add(inode, 8);
	mount.device.deliver(reply);
	mount.idle();
}
