/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * The extension's requests for a client that is a file system itself. Only a file
 * that is open has a fid. Documentation/reference/9p-fs.md says what each does.
 */
#pragma once

#include <rdmaxx/9p/messages.hpp>

namespace p9rdma::p9
{

/* Parts of several messages */

/* Who asks. */
struct User {
	/* So that the longest request fits a Send. */
	static constexpr u16 most_groups = 768;
	/* In @flags: it has more than that, so the server must look them up. */
	static constexpr u8 groups_omitted = 1;

	u32 uid, gid;
	u8 flags;
	List<u32> groups;
	RDMAXX_9P_FIELDS(uid, gid, flags, groups)
};

struct Timestamp {
	u64 seconds; /* signed */
	u32 nanoseconds;
	RDMAXX_9P_FIELDS(seconds, nanoseconds)
};

struct Status {
	enum Flag : u8 {
		has_btime = 1,
		is_async = 2,
		/* The rest come only with this one, and hold until it is recalled. */
		is_delegated = 4,
		has_no_xattrs = 8,
		user_reads = 16,
		user_executes = 32,
		all_read = 64,
		all_execute = 128,
	};
	/* Its next change might not show in @version. */
	static constexpr u64 no_version = 0;

	u64 inode; /* the path of its qid */
	u64 version, size, blocks;
	u32 mode, uid, gid, links, major, minor;
	Timestamp atime, mtime, ctime, btime;
	u8 flags;
	RDMAXX_9P_FIELDS(inode, version, size, blocks, mode, uid, gid, links,
			 major, minor, atime, mtime, ctime, btime, flags)
};

/* What a name leads to. */
struct Entry {
	Status status;
	Opaque handle;
	RDMAXX_9P_FIELDS(status, handle)
};

/* Shapes that several messages have */

/* @file is a handle. If it is empty, the file is that of @fid. */
struct AboutAFile {
	u32 fid;
	Opaque file;
	User user;
	RDMAXX_9P_FIELDS(fid, file, user)
};

template <u8 Number> struct OnlyFile : AboutAFile {
	static constexpr u8 type = Number;
};

template <u8 Number> struct OnlyStatus {
	static constexpr u8 type = Number;

	Status status;
	RDMAXX_9P_FIELDS(status)
};

template <u8 Number> struct OnlyEntry {
	static constexpr u8 type = Number;

	Entry entry;
	RDMAXX_9P_FIELDS(entry)
};

/* Names. @file is the directory. */

/* With no @name it finds the directory's parent. */
struct Tlookup : AboutAFile {
	static constexpr u8 type = tlookup;

	OptionalName name;
	RDMAXX_9P_FIELDS(fid, file, user, name)
};

using Rlookup = OnlyEntry<reply_to(tlookup)>;

/* With no @name it opens @file itself, or makes a temporary file in it. */
struct Topenat : AboutAFile {
	static constexpr u8 type = topenat;

	u32 second_fid; /* the new one */
	OptionalName name;
	Opaque expected; /* if not empty, the handle that @name must lead to */
	u32 flags, mode, umask;
	RDMAXX_9P_FIELDS(fid, second_fid, file, user, name, expected, flags,
			 mode, umask)
};

struct Ropenat {
	static constexpr u8 type = reply_to(topenat);
	enum Flag : u8 {
		opened = 1,
		created = 2,
		stable_writes = 4,
		/* The rest come only with this one, and say what its user may set. */
		write_delegated = 8,
		as_owner = 16,
		as_root = 32,
	};

	Entry entry;
	u8 flags;
	RDMAXX_9P_FIELDS(entry, flags)
};

/* Of any type, which is in @mode. */
struct Tmknodat : AboutAFile {
	static constexpr u8 type = tmknodat;

	Name name;
	u32 mode, umask, major, minor;
	String target;
	RDMAXX_9P_FIELDS(fid, file, user, name, mode, umask, major, minor,
			 target)
};

using Rmknodat = OnlyEntry<reply_to(tmknodat)>;

struct Tlinkat : AboutAFile {
	static constexpr u8 type = tlinkat;

	Name name;
	Opaque second_file; /* that gets the name */
	RDMAXX_9P_FIELDS(fid, file, user, name, second_file)
};

using Rlinkat = OnlyStatus<reply_to(tlinkat)>;

struct Trenameat2 : AboutAFile {
	static constexpr u8 type = trenameat2;
	enum Flag : u32 { no_replace = 1, exchange = 2, whiteout = 4 };

	Name name;
	Opaque second_file; /* the new directory */
	Name new_name;
	u32 flags;
	u64 known = 0, new_known = 0; /* as in Tunlink */
	RDMAXX_9P_FIELDS(fid, file, user, name, second_file, new_name, flags,
			 known, new_known)
};

using Rrenameat2 = Empty<reply_to(trenameat2)>;

struct Tunlink : AboutAFile {
	static constexpr u8 type = tunlink;

	Name name;
	u32 flags; /* as in Tunlinkat */
	/* The inode number in the handle that the client takes @name to lead to. */
	u64 known = 0;
	RDMAXX_9P_FIELDS(fid, file, user, name, flags, known)
};

using Runlink = Empty<reply_to(tunlink)>;

using Treadlinkat = OnlyFile<treadlinkat>;

struct Rreadlinkat : Rreadlink {
	static constexpr u8 type = reply_to(treadlinkat);
};

/* Attributes */

using Tstatx = OnlyFile<tstatx>;
using Rstatx = OnlyStatus<reply_to(tstatx)>;

struct Tsetstat : AboutAFile {
	static constexpr u8 type = tsetstat;

	Attributes attributes;
	RDMAXX_9P_FIELDS(fid, file, user, attributes)
};

using Rsetstat = OnlyStatus<reply_to(tsetstat)>;

struct Taccess : AboutAFile {
	static constexpr u8 type = taccess;

	u8 wanted; /* as the three bits of a mode */
	RDMAXX_9P_FIELDS(fid, file, user, wanted)
};

using Raccess = OnlyStatus<reply_to(taccess)>;

using Tfstatfs = OnlyFile<tfstatfs>;

struct Rfstatfs : Rstatfs {
	static constexpr u8 type = reply_to(tfstatfs);
};

/* These two are transfers, whose data is the value. @offset is 0. */

struct Tgetxattr : TransferRequest<tgetxattr> {
	Opaque file;
	User user;
	String name; /* empty: the list of names */
	RDMAXX_9P_FIELDS(fid, offset, count, file, user, name)
};

/* It has no data if the value does not fit. */
struct Rgetxattr : TransferReply<reply_to(tgetxattr)> {
	u32 size;
	RDMAXX_9P_FIELDS(count, size)
};

struct Tsetxattr : TransferRequest<tsetxattr> {
	enum Flag : u32 { create = 1, replace = 2, remove = 4 };

	Opaque file;
	User user;
	String name;
	u32 size, flags;
	RDMAXX_9P_FIELDS(fid, offset, count, file, user, name, size, flags)
};

using Rsetxattr = TransferReply<reply_to(tsetxattr)>;

/* Data. @fid is open. */

using Tpread = TransferRequest<tpread>;

struct Rpread : TransferReply<reply_to(tpread)> {
	u8 at_end;
	RDMAXX_9P_FIELDS(count, at_end)
};

/* @offset is how much of the @total has been appended before. */
struct Tappend : TransferRequest<tappend> {
	u64 total;
	RDMAXX_9P_FIELDS(fid, offset, count, total)
};

struct Rappend : TransferReply<reply_to(tappend)> {
	u64 end; /* of these bytes, in the file */
	RDMAXX_9P_FIELDS(count, end)
};

struct Tfallocate {
	static constexpr u8 type = tfallocate;
	/* In @mode, which is Linux's: those that move what follows the range. */
	static constexpr u32 collapse_range = 0x08, insert_range = 0x20;

	u32 fid;
	User user;
	u32 mode;
	u64 offset, length;
	RDMAXX_9P_FIELDS(fid, user, mode, offset, length)
};

using Rfallocate = Empty<reply_to(tfallocate)>;

struct Tlseek {
	static constexpr u8 type = tlseek;

	u32 fid;
	u64 offset;
	u8 for_hole; /* or else for data */
	RDMAXX_9P_FIELDS(fid, offset, for_hole)
};

struct Rlseek {
	static constexpr u8 type = reply_to(tlseek);

	u64 offset;
	RDMAXX_9P_FIELDS(offset)
};

struct Tcopy {
	static constexpr u8 type = tcopy;

	u32 fid, second_fid; /* the source */
	User user;
	u64 offset, source_offset, length;
	u8 clones;
	RDMAXX_9P_FIELDS(fid, second_fid, user, offset, source_offset, length,
			 clones)
};

struct Rcopy {
	static constexpr u8 type = reply_to(tcopy);

	u64 length;
	RDMAXX_9P_FIELDS(length)
};

/* For a client that has a delegation, and so no fid. */

struct Treadfile : TransferRequest<treadfile> {
	Opaque file;
	User user;
	RDMAXX_9P_FIELDS(fid, offset, count, file, user)
};

struct Rreadfile : TransferReply<reply_to(treadfile)> {
	u8 at_end;
	RDMAXX_9P_FIELDS(count, at_end)
};

struct Tlistdir : TransferRequest<tlistdir> {
	Opaque file;
	User user;
	u8 wants_entries;
	RDMAXX_9P_FIELDS(fid, offset, count, file, user, wants_entries)
};

/* In the data of an Rlistdir. An Entry follows, if it @has_entry. */
struct Listed {
	u64 inode;
	u64 offset; /* of the next */
	u8 type;
	String name;
	u8 has_entry;
	RDMAXX_9P_FIELDS(inode, offset, type, name, has_entry)
};

struct Rlistdir : TransferReply<reply_to(tlistdir)> {
	u8 at_end;
	RDMAXX_9P_FIELDS(count, at_end)
};

/* For a client that has a write delegation. Its data may take several. */

struct Twriteback : TransferRequest<twriteback> {
	enum Flag : u8 { clunks = 1 };

	u64 end; /* of all the data. The one that gets there does the rest too. */
	Timestamp ctime; /* as the client last knew it */
	Attributes attributes;
	u8 flags;
	RDMAXX_9P_FIELDS(fid, offset, count, end, ctime, attributes, flags)
};

struct Rwriteback : TransferReply<reply_to(twriteback)> {
	Status status;
	RDMAXX_9P_FIELDS(count, status)
};

/* The server answers this once it has something to tell, or a lease is to be renewed. */

struct Tnotify {
	static constexpr u8 type = tnotify;
	enum Flag : u8 { wants_lease = 1, at_once = 2 };

	u32 fid = no_fid; /* the attach's, if it wants a lease */
	u64 answered = 0; /* the last recall that the client has obeyed */
	u8 flags = 0;
	RDMAXX_9P_FIELDS(fid, answered, flags)
};

struct Event {
	enum Kind : u8 { lock_may_be_free = 1 };

	u8 kind;
	u32 fid;
	RDMAXX_9P_FIELDS(kind, fid)
};

struct Rnotify {
	static constexpr u8 type = reply_to(tnotify);
	enum Flag : u8 { has_lease = 1, recalls_all = 2 };
	/* From the moment when the Tnotify was made. */
	static constexpr u32 lease_ms = 10000;
	static constexpr u32 most_recalls = 256;
	static constexpr u32 largest = 128 + most_recalls * sizeof(u64);

	List<Event> events;
	u64 last_recall;
	u8 flags;
	Opaque recalled; /* the inode of each, as in its Status */
	RDMAXX_9P_FIELDS(events, last_recall, flags, recalled)
};

} // namespace p9rdma::p9
