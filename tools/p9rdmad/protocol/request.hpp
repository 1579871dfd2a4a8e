/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A client's message, decoded once into the struct of its type. */
#pragma once

#include <optional>
#include <variant>

#include "message.hpp"

namespace p9rdmad
{

constexpr u32 no_uid = ~0U;

/* Its strings and bytes lie in the message, which the reply will overwrite. */
struct Request : p9::Summary {
	/* The requests that are served. */
	using Fields = std::variant<
		std::monostate, p9::Tversion, p9::Tflush, p9::Tattach,
		p9::Twalk, p9::Tclunk, p9::Tlopen, p9::Tlcreate, p9::Tread,
		p9::Treaddir, p9::Twrite, p9::Tfsync, p9::Tsymlink, p9::Tmknod,
		p9::Tmkdir, p9::Tlink, p9::Trename, p9::Trenameat,
		p9::Tunlinkat, p9::Tremove, p9::Treadlink, p9::Tgetattr,
		p9::Tsetattr, p9::Tstatfs, p9::Txattrwalk, p9::Txattrcreate,
		p9::Tlock, p9::Tgetlock, p9::Trestore, p9::Treclaimed,
		p9::Tsyncfs, p9::Tlookup, p9::Topenat, p9::Tmknodat,
		p9::Tlinkat, p9::Trenameat2, p9::Tunlink, p9::Treadlinkat,
		p9::Tstatx, p9::Tsetstat, p9::Taccess, p9::Tfstatfs,
		p9::Tgetxattr, p9::Tsetxattr, p9::Tnotify, p9::Tpread,
		p9::Tappend, p9::Tfallocate, p9::Tlseek, p9::Tcopy,
		p9::Treadfile, p9::Tlistdir, p9::Twriteback>;

	/* Throws if it is of another type. */
	template <typename T> const T &as() const
	{
		return std::get<T>(fields);
	}

	bool ends_fid() const
	{
		return fid_use == p9::FidUse::ended;
	}

	bool takes_lock() const
	{
		return type == tlock &&
		       as<p9::Tlock>().lock.type != FileLock::unlocked;
	}

	/* Whether it is a Tlock that wants an event if it is blocked. */
	bool watches_lock() const
	{
		return takes_lock() &&
		       as<p9::Tlock>().flags & p9::Tlock::notify_flag;
	}

	/* Those of a Topenat, and 0 for any other. */
	u32 openat_flags() const
	{
		return type == topenat ? as<p9::Topenat>().flags : 0;
	}

	/* For one that is refused, but whose fid must end. */
	void turn_into_clunk();

	u16 tag = 0;
	u32 error = 0; /* why it must be refused, though it is well formed */
	u64 offset = 0; /* of a transfer */
	Bytes data; /* of a write that is not placed */
	std::optional<p9::User> user;
	p9::Opaque file, second_file; /* handles, or empty */
	std::optional<Remote> remote;
	std::optional<Sequence> sequence;
	std::optional<p9::Folded> folded;
	Fields fields;
};

/* Throws Violation unless @message is well formed, for a mount that does those. */
void decode_request(Bytes message, Request &request, bool resumes = false,
		    bool folds = false);

} // namespace p9rdmad
