/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What a confined server cannot do for itself. */
#pragma once

#include <vector>

#include <tools/p9rdmad/base/key.hpp>
#include <tools/p9rdmad/exports/exports.hpp>

namespace p9rdmad
{

struct Credentials {
	uint32_t uid = 0;
	uint32_t gid = 0;
	std::vector<uint32_t> groups;

	bool operator==(const Credentials &) const = default;
};

/* A bit for each daemon of the name service that could not be reached. */
using Outages = uint32_t;

struct OpenedExport {
	Fd hold; /* while it is open, the export's file systems are busy */
	Fd root;
	std::string identity; /* the same if the directory and its mounts are */
};

/* What a server that restarts must know that a mount may have. */
enum class Holding : uint8_t { locks, delegations, write_delegations };

/* In both of these, the calls are for any thread, may wait, and return an errno. */
struct Holders {
	/* Puts on stable storage whether that mount may hold any. */
	virtual int note_holder(Holding kind, const Key &mount,
				bool may_hold) = 0;

protected:
	~Holders() = default;
};

struct Services : Holders {
	virtual int open_export(const Rule &rule, OpenedExport &opened) = 0;
	/* By name if there is one. ENOENT if there is no such user. */
	virtual int look_up_user(uint32_t uid, std::string_view name,
				 Credentials &found, Outages &outages) = 0;
	/*
	 * With O_PATH. One thread at a time for each export. EPERM if that is
	 * not allowed, and EPIPE if the export's hold has been lost.
	 */
	virtual int open_by_handle(const OpenedExport &opened,
				   std::string_view handle, Fd &found) = 0;
	/* Likewise. A group of fanotify's for the export's file system. */
	virtual int watch_export(const OpenedExport &opened, Fd &group) = 0;

protected:
	~Services() = default;
};

} // namespace p9rdmad
