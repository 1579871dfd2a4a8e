// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "scratch.hpp"

#include <sys/fanotify.h>
#include <sys/socket.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <sstream>

#include <tools/p9rdmad/base/log.hpp>
#include <tools/p9rdmad/exports/exports_file.hpp>

using namespace p9rdmad;

std::vector<std::string> logged;

bool server_logged(std::string_view text)
{
	return std::ranges::any_of(logged, [&](const std::string &line) {
		return line.find(text) != std::string::npos;
	});
}

void p9rdmad::log(std::string_view line)
{
	static std::mutex mutex;
	const std::lock_guard guard(mutex);

	logged.emplace_back(line);
}

void p9rdmad::log_limited(std::string_view line)
{
	log(line);
}

Scratch::Scratch(bool switches, u64 descriptors)
	: top("/dev/shm/p9rdmad-XXXXXX"), server{
		  *this, Trees(*this), Users(*this, false),
		  switches ? std::nullopt : std::optional(geteuid()),
		  Limit(descriptors / 10, descriptors)
	  }
{
	umask(0);
	signal(SIGIO, SIG_IGN);
	REQUIRE(mkdtemp(top.data()) && !chmod(top.c_str(), 0755));
	REQUIRE(!mkdir((*this / "").c_str(), 0777));
	set_exports("@/export *(rw)");
	logged.clear();
}

Scratch::~Scratch()
{
	std::filesystem::remove_all(top);
}

int Scratch::open_export(const Rule &rule, OpenedExport &opened)
{
	opened.identity = rule.path;
	opened.root = Fd(open(rule.path.c_str(), O_PATH));
	return opened.root ? 0 : errno;
}

int Scratch::look_up_user(u32 uid, std::string_view name, Credentials &found,
			  Outages &missed)
{
	missed = outages;
	if (lookup_error)
		return lookup_error;
	if (!name.empty())
		uid = name == "root" ? 0 : ~0U;
	if (!accounts.contains(uid))
		return ENOENT;
	found = accounts[uid];
	return 0;
}

int Scratch::open_by_handle(const OpenedExport &, std::string_view handle,
			    Fd &found)
{
	PASS(handle_error);
	for (const auto &entry :
	     std::filesystem::recursive_directory_iterator(top)) {
		KernelHandle its(MAX_HANDLE_SZ);
		int mount;

		if (name_to_handle_at(AT_FDCWD, entry.path().c_str(), its.get(),
				      &mount, 0) ||
		    its.text() != handle)
			continue;
		found = Fd(open(entry.path().c_str(), O_PATH | O_NOFOLLOW));
		return 0;
	}
	return ESTALE;
}

int Scratch::note_holder(Holding kind, const Key &mount, bool may_hold)
{
	static std::mutex mutex;
	const std::lock_guard guard(mutex);
	std::set<Key> &holders = kind == Holding::locks ? lock_holders :
				 kind == Holding::delegations ?
							  delegation_holders :
							  writers;

	if (kind != Holding::locks)
		PASS(storage_error);
	if (may_hold)
		holders.insert(mount);
	else
		holders.erase(mount);
	return 0;
}

int Scratch::watch_export(const OpenedExport &, Fd &group)
{
	int ends[2];

	PASS(watch_error);
	REQUIRE(!socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, ends));
	group = Fd(ends[0]);
	watch = Fd(ends[1]);
	return 0;
}

void Scratch::notify(const std::string &name, u64 mask, pid_t process) const
{
	KernelHandle handle(MAX_HANDLE_SZ);
	std::string record;
	int mount;

	if (!name.empty()) {
		REQUIRE(!name_to_handle_at(AT_FDCWD, (*this / name).c_str(),
					   handle.get(), &mount, 0));
		record = bytes_of(fanotify_event_info_header{
			FAN_EVENT_INFO_TYPE_FID, 0, 0 });
		record.append(sizeof(__kernel_fsid_t), 0)
			.append(reinterpret_cast<char *>(handle.get()),
				sizeof(file_handle) +
					handle.get()->handle_bytes);
	}

	fanotify_event_metadata event = { 0,	  FANOTIFY_METADATA_VERSION,
					  0,	  sizeof(event),
					  mask,	  FAN_NOFD,
					  process };

	event.event_len = sizeof(event) + record.size();
	write_all(watch, std::string(bytes_of(event)) + record, "notify");
}

void Scratch::set_exports(std::string text)
{
	for (size_t at; (at = text.find('@')) != std::string::npos;)
		text.replace(at, 1, top);
	exports.replace(parse_exports(text, "exports"));
}

void Scratch::write(const std::string &name, const std::string &text,
		    mode_t mode) const
{
	std::ofstream(*this / name) << text;
	REQUIRE(!chmod((*this / name).c_str(), mode));
}

std::string Scratch::read(const std::string &name) const
{
	std::ostringstream contents;

	contents << std::ifstream(*this / name).rdbuf();
	return contents.str();
}

struct stat Scratch::status(const std::string &name) const
{
	struct stat status = {};

	lstat((*this / name).c_str(), &status);
	return status;
}

Client::Client(Scratch &scratch, std::unique_ptr<FileSystem> files, u16 port)
	: mount(scratch.exports, *Address::parse("192.0.2.1", port),
		files ? std::move(files) :
			std::make_unique<LocalFiles>(scratch.server, "client"))
{
	ask(version(~0U));
}

Client::Client(Scratch &scratch, u32 uid) : Client(scratch, nullptr)
{
	REQUIRE(!fails(attach(1, uid, "")));
}

Message Client::ask(const Message &request)
{
	rig.from_client(request);
	rig.serve([this](Job &job) { return mount.serve(job); });
	return rig.take_replies().at(0);
}

u32 Client::fails(const Message &request)
{
	const Message reply = ask(request);

	return reply.type() == Rlerror ? reply.word() : 0;
}

u32 Client::find(const Names &names)
{
	const Message reply = ask(walk(1, 0, ++last_fid, names));

	REQUIRE(reply.type() != Rlerror && reply.get(7, 2) == names.size());
	return last_fid;
}

u32 Client::open(const Names &names, u32 flags)
{
	REQUIRE(!fails(Message(Tlopen, 1).add(find(names)).add(flags)));
	return last_fid;
}

u32 Client::create(const std::string &name, u32 gid, u32 mode, u32 flags,
		   const Names &directory)
{
	return fails(Message(Tlcreate, 1)
			     .add(find(directory))
			     .text(name)
			     .add(flags)
			     .add(mode)
			     .add(gid));
}

u32 Client::write(u32 fid, const std::string &text, u64 offset)
{
	return fails(transfer(Twrite, 1, fid, offset, text.size())
			     .append({ text.begin(), text.end() }));
}

u32 Client::set_xattr(const Names &names, const std::string &name,
		      const std::string &value, u32 flags)
{
	const u32 fid = find(names);
	const u32 refusal = fails(Message(Txattrcreate, 1)
					  .add(fid)
					  .text(name)
					  .add(value.size(), 8)
					  .add(flags));

	REQUIRE(refusal || value.empty() || !write(fid, value));
	return refusal ? refusal : fails(clunk(fid));
}

Message getattr(u32 fid)
{
	return Message(Tgetattr, 1).add(fid).add(~0ULL, 8);
}

Message clunk(u32 fid)
{
	return Message(Tclunk, 1).add(fid);
}

Message setattr(u32 fid, u32 valid, u64 value, u64 nanoseconds)
{
	Message message = Message(Tsetattr, 1).add(fid).add(valid);

	message.add(value).add(value).add(value).add(value, 8);
	for (int times = 2; times--;)
		message.add(value, 8).add(nanoseconds, 8);
	return message;
}

Message lock(u32 fid, u32 process, int type, u64 start, u64 length)
{
	return Message(Tlock, 1)
		.add(fid)
		.add(type, 1)
		.add(0)
		.add(start, 8)
		.add(length, 8)
		.add(process)
		.text("client");
}
