/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A server of a scratch directory, and clients that wait for each reply. */
#pragma once

#include <tools/p9rdmad/files/local_files.hpp>
#include <tools/p9rdmad/session/mount.hpp>

#include "fake_fabric.hpp"

/* What p9rdmad has logged. */
extern std::vector<std::string> logged;
/* Whether any of its lines has @text. */
bool server_logged(std::string_view text);

/* Its exports are plain descriptors, so no mount helps to keep it within them. */
struct Scratch : p9rdmad::Services {
	/* Unless @switches, all is done as the caller. */
	explicit Scratch(bool switches = false, u64 descriptors = 1000);
	virtual ~Scratch();

	int open_export(const p9rdmad::Rule &rule,
			p9rdmad::OpenedExport &opened) override;
	int look_up_user(u32 uid, std::string_view name,
			 p9rdmad::Credentials &found,
			 p9rdmad::Outages &missed) override;
	/* It searches the export, which needs no privilege. */
	int open_by_handle(const p9rdmad::OpenedExport &opened,
			   std::string_view handle,
			   p9rdmad::Fd &found) override;
	int note_holder(p9rdmad::Holding kind, const p9rdmad::Key &mount,
			bool may_hold) override;
	/* Its group is a socket, for notify(). */
	int watch_export(const p9rdmad::OpenedExport &opened,
			 p9rdmad::Fd &group) override;
	/* As fanotify would. With no @name, the event has no handle. */
	void notify(const std::string &name, u64 mask, pid_t process = 0) const;

	/* In an exports file, @ stands for the scratch directory. */
	void set_exports(std::string text);
	void write(const std::string &name, const std::string &text,
		   mode_t mode = 0666) const;
	std::string read(const std::string &name) const;
	struct stat status(const std::string &name) const;

	std::string operator/(const std::string &name) const
	{
		return top + "/export/" + name;
	}

	std::string top; /* which holds "export" */
	std::map<u32, p9rdmad::Credentials> accounts;
	int lookup_error = 0;
	p9rdmad::Outages outages = 0;
	int handle_error = 0;
	int watch_error = EPERM, storage_error = 0;
	p9rdmad::Fd watch;
	std::set<p9rdmad::Key> lock_holders, delegation_holders, writers;
	p9rdmad::CurrentExports exports{ nullptr, nullptr };
	p9rdmad::FileServer server;
};

struct Client {
	using Names = std::vector<std::string>;

	Client(Scratch &scratch, std::unique_ptr<p9rdmad::FileSystem> files,
	       u16 port = 700);
	/* Attaches fid 0 as well. */
	explicit Client(Scratch &scratch, u32 uid = 0);

	Message ask(const Message &request);
	/* 0, or the reply's error. */
	u32 fails(const Message &request);
	/* These give a new fid, and must succeed. */
	u32 find(const Names &names);
	u32 open(const Names &names, u32 flags = O_RDWR);

	u32 create(const std::string &name, u32 gid = 0, u32 mode = 0644,
		   u32 flags = O_RDWR, const Names &directory = {});
	u32 write(u32 fid, const std::string &text, u64 offset = 0);
	u32 set_xattr(const Names &names, const std::string &name,
		      const std::string &value, u32 flags = 0);

	Rig rig;
	p9rdmad::Mount mount;
	u32 last_fid = 0;
};

Message getattr(u32 fid);
Message clunk(u32 fid);
/* Fills in each field that @valid may name with @value. */
Message setattr(u32 fid, u32 valid, u64 value, u64 nanoseconds = 0);
Message lock(u32 fid, u32 process, int type, u64 start = 0, u64 length = 0);
