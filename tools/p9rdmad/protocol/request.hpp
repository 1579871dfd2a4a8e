/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A client's message, decoded once into named fields. */
#pragma once

#include <array>
#include <optional>

#include "message.hpp"

namespace p9rdmad
{

constexpr u32 no_uid = ~0U;

/* The client's memory. */
struct Remote {
	u64 address = 0;
	u32 key = 0;
};

/* What Tsetattr changes. */
struct Attributes {
	enum Valid : u32 {
		has_mode = 1 << 0,
		has_uid = 1 << 1,
		has_gid = 1 << 2,
		has_size = 1 << 3,
		has_atime = 1 << 4,
		has_mtime = 1 << 5,
		has_ctime = 1 << 6,
		atime_given = 1 << 7,
		mtime_given = 1 << 8,
	};

	struct Time {
		u64 seconds, nanoseconds;
	};

	u32 valid, mode, uid, gid;
	u64 size;
	Time atime, mtime;
};

/* Of Tlock and Tgetlock. A length of 0 reaches to the end of any file. */
struct Lock {
	using enum LockRequest::Type;
	using enum LockRequest::Status;

	u8 type;
	u64 start, length;
	u32 process;
};

/* Its strings and bytes lie in the message, which the reply will overwrite. */
struct Request {
	static constexpr u32 max_names = 16;

	u8 type = 0; /* without the placed bit */
	u16 tag = 0;
	u32 error = 0; /* why it must be refused, though it is well formed */
	u32 fid = no_fid;
	/* The new one of a walk; a rename's new directory; a link's file. */
	u32 other_fid = no_fid;
	/* Of a file or an attribute; also aname, a dialect, or a handle. */
	std::string_view name;
	/* A rename's new name, a symbolic link's target, or uname. */
	std::string_view other_name;
	u32 flags = 0;
	u32 mode = 0;
	u32 major = 0, minor = 0;
	u32 uid = no_uid;
	u32 gid = 0;
	Bytes gid_field; /* where a request that makes a file has @gid */
	u64 offset = 0;
	u64 count = 0; /* bytes of data or of an attribute; msize; names */
	u16 old_tag = 0;
	Bytes data; /* of a write that is not placed */
	std::optional<Remote> remote;
	std::optional<Sequence> sequence;
	Attributes attributes{};
	Lock lock{};
	std::array<std::string_view, max_names> names;

	/* Whether a read-only export must refuse it. */
	bool modifies() const;

	bool ends_fid() const
	{
		return type == tclunk || type == tremove;
	}
};

/* Throws Violation unless @message is well formed, for a mount that @resumes or not. */
void decode_request(Bytes message, Request &request, bool resumes = false);

} // namespace p9rdmad
