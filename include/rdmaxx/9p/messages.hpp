/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * What follows the header in each request and reply of 9P2000.L and of our
 * extension. A request calls the fids that it names @fid and @second_fid.
 */
#pragma once

#include <rdmaxx/9p/codec.hpp>

namespace p9rdma::p9
{

/* Parts of several messages */

struct Qid {
	enum Type : u8 { file = 0, symlink = 0x02, directory = 0x80 };

	u8 type = file;
	u32 version = 0;
	u64 path = 0;
	RDMAXX_9P_FIELDS(type, version, path)
};

struct Time {
	u64 seconds, nanoseconds;
	RDMAXX_9P_FIELDS(seconds, nanoseconds)
};

/* A length of 0 reaches to the end of any file. */
struct FileLock {
	enum Type : u8 { shared, exclusive, unlocked };

	u8 type;
	u64 start, length;
	u32 process;
	RDMAXX_9P_FIELDS(type, start, length, process)
};

/* The client's memory. It follows the fields of a placed request. */
struct Remote {
	u32 key;
	u64 address;
	RDMAXX_9P_FIELDS(key, address)
};

/* Shapes that several messages have */

template <u8 Number> struct Empty {
	static constexpr u8 type = Number;

	RDMAXX_9P_FIELDS()
};

template <u8 Number> struct OnlyFid {
	static constexpr u8 type = Number;

	u32 fid;
	RDMAXX_9P_FIELDS(fid)
};

template <u8 Number> struct OnlyQid {
	static constexpr u8 type = Number;

	Qid qid;
	RDMAXX_9P_FIELDS(qid)
};

struct Rlerror {
	static constexpr u8 type = rlerror;

	u32 error;
	RDMAXX_9P_FIELDS(error)
};

/* The connection */

template <u8 Number> struct Version {
	static constexpr u8 type = Number;

	u32 msize;
	String version;
	RDMAXX_9P_FIELDS(msize, version)
};

using Tversion = Version<tversion>;
using Rversion = Version<reply_to(tversion)>;

struct Tflush {
	static constexpr u8 type = tflush;

	u16 old_tag;
	RDMAXX_9P_FIELDS(old_tag)
};

using Rflush = Empty<reply_to(tflush)>;

/* Fids */

struct Tauth {
	static constexpr u8 type = tauth;

	u32 fid;
	String uname, aname;
	u32 uid;
	RDMAXX_9P_FIELDS(fid, uname, aname, uid)
};

using Rauth = OnlyQid<reply_to(tauth)>;

struct Tattach {
	static constexpr u8 type = tattach;

	u32 fid, auth_fid;
	String uname, aname;
	u32 uid;
	RDMAXX_9P_FIELDS(fid, auth_fid, uname, aname, uid)
};

using Rattach = OnlyQid<reply_to(tattach)>;

struct Twalk {
	static constexpr u8 type = twalk;

	u32 fid, second_fid; /* the new one */
	List<Name> names;
	RDMAXX_9P_FIELDS(fid, second_fid, names)
};

struct Rwalk {
	static constexpr u8 type = reply_to(twalk);

	List<Qid> qids;
	RDMAXX_9P_FIELDS(qids)
};

using Tclunk = OnlyFid<tclunk>;
using Rclunk = Empty<reply_to(tclunk)>;

/* Opening. The flags are OpenFlag's. */

struct Tlopen {
	static constexpr u8 type = tlopen;

	u32 fid, flags;
	RDMAXX_9P_FIELDS(fid, flags)
};

struct Tlcreate {
	static constexpr u8 type = tlcreate;

	u32 fid;
	Name name;
	u32 flags, mode, gid;
	RDMAXX_9P_FIELDS(fid, name, flags, mode, gid)
};

/* With the extension, OpenFacts follow. */
template <u8 Number> struct OpenReply {
	static constexpr u8 type = Number;

	Qid qid;
	u32 io_size;
	RDMAXX_9P_FIELDS(qid, io_size)
};

using Rlopen = OpenReply<reply_to(tlopen)>;
using Rlcreate = OpenReply<reply_to(tlcreate)>;

/* Data. It follows the fields of a write, or of a read's reply, unless it is placed. */

struct TransferFields {
	u32 fid;
	u64 offset;
	u32 count;
	RDMAXX_9P_FIELDS(fid, offset, count)
};

template <u8 Number> struct TransferRequest : TransferFields {
	static constexpr u8 type = Number;
};

template <u8 Number> struct TransferReply {
	static constexpr u8 type = Number;

	u32 count;
	RDMAXX_9P_FIELDS(count)
};

using Tread = TransferRequest<tread>;
using Rread = TransferReply<reply_to(tread)>;
using Twrite = TransferRequest<twrite>;
using Rwrite = TransferReply<reply_to(twrite)>;
using Treaddir = TransferRequest<treaddir>;
using Rreaddir = TransferReply<reply_to(treaddir)>;

/* The data of an Rreaddir is a run of these. */
struct DirectoryEntry {
	/* The offset after the last, in a directory that Topenat has opened. */
	static constexpr u64 end(bool is_short)
	{
		return is_short ? ~0U >> 1 : ~0ULL >> 1;
	}

	Qid qid;
	u64 offset; /* of the next */
	u8 type;
	String name;
	RDMAXX_9P_FIELDS(qid, offset, type, name)
};

struct Tfsync {
	static constexpr u8 type = tfsync;

	u32 fid;
	Trailing<u32> only_data;
	RDMAXX_9P_FIELDS(fid, only_data)
};

using Rfsync = Empty<reply_to(tfsync)>;

/* Names. @fid is the directory, but in Trename, Tremove and Treadlink. */

struct Tsymlink {
	static constexpr u8 type = tsymlink;

	u32 fid;
	Name name;
	String target;
	u32 gid;
	RDMAXX_9P_FIELDS(fid, name, target, gid)
};

using Rsymlink = OnlyQid<reply_to(tsymlink)>;

struct Tmknod {
	static constexpr u8 type = tmknod;

	u32 fid;
	Name name;
	u32 mode, major, minor, gid;
	RDMAXX_9P_FIELDS(fid, name, mode, major, minor, gid)
};

using Rmknod = OnlyQid<reply_to(tmknod)>;

struct Tmkdir {
	static constexpr u8 type = tmkdir;

	u32 fid;
	Name name;
	u32 mode, gid;
	RDMAXX_9P_FIELDS(fid, name, mode, gid)
};

using Rmkdir = OnlyQid<reply_to(tmkdir)>;

struct Tlink {
	static constexpr u8 type = tlink;

	u32 fid, second_fid; /* the file */
	Name name;
	RDMAXX_9P_FIELDS(fid, second_fid, name)
};

using Rlink = Empty<reply_to(tlink)>;

struct Trename {
	static constexpr u8 type = trename;

	u32 fid, second_fid; /* the new directory */
	Name new_name;
	RDMAXX_9P_FIELDS(fid, second_fid, new_name)
};

using Rrename = Empty<reply_to(trename)>;

struct Trenameat {
	static constexpr u8 type = trenameat;

	u32 fid;
	Name name;
	u32 second_fid; /* the new directory */
	Name new_name;
	RDMAXX_9P_FIELDS(fid, name, second_fid, new_name)
};

using Rrenameat = Empty<reply_to(trenameat)>;

struct Tunlinkat {
	static constexpr u8 type = tunlinkat;
	static constexpr u32 directory_flag = 0x200;

	u32 fid;
	Name name;
	u32 flags;
	RDMAXX_9P_FIELDS(fid, name, flags)
};

using Runlinkat = Empty<reply_to(tunlinkat)>;

using Tremove = OnlyFid<tremove>;
using Rremove = Empty<reply_to(tremove)>;

using Treadlink = OnlyFid<treadlink>;

struct Rreadlink {
	static constexpr u8 type = reply_to(treadlink);

	String target;
	RDMAXX_9P_FIELDS(target)
};

/* Attributes */

struct Tgetattr {
	static constexpr u8 type = tgetattr;

	u32 fid;
	u64 wanted;
	RDMAXX_9P_FIELDS(fid, wanted)
};

struct Rgetattr {
	static constexpr u8 type = reply_to(tgetattr);
	static constexpr u64 has_basic = 0x7ff, has_birth = 0x800,
			     has_generation = 0x1000;

	u64 valid;
	Qid qid;
	u32 mode, uid, gid;
	u64 links, device, size, block_size, blocks;
	Time atime, mtime, ctime, btime;
	u64 generation, data_version;
	RDMAXX_9P_FIELDS(valid, qid, mode, uid, gid, links, device, size,
			 block_size, blocks, atime, mtime, ctime, btime,
			 generation, data_version)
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

	u32 valid, mode, uid, gid;
	u64 size;
	Time atime, mtime;
	RDMAXX_9P_FIELDS(valid, mode, uid, gid, size, atime, mtime)
};

struct Tsetattr {
	static constexpr u8 type = tsetattr;

	u32 fid;
	Attributes attributes;
	RDMAXX_9P_FIELDS(fid, attributes)
};

using Rsetattr = Empty<reply_to(tsetattr)>;

using Tstatfs = OnlyFid<tstatfs>;

struct Rstatfs {
	static constexpr u8 type = reply_to(tstatfs);

	u32 magic, block_size;
	u64 blocks, free_blocks, available_blocks, files, free_files, id;
	u32 longest_name;
	RDMAXX_9P_FIELDS(magic, block_size, blocks, free_blocks,
			 available_blocks, files, free_files, id, longest_name)
};

struct Txattrwalk {
	static constexpr u8 type = txattrwalk;

	u32 fid, second_fid; /* the new one */
	String name; /* empty: the list of names */
	RDMAXX_9P_FIELDS(fid, second_fid, name)
};

struct Rxattrwalk {
	static constexpr u8 type = reply_to(txattrwalk);

	u64 size;
	RDMAXX_9P_FIELDS(size)
};

struct Txattrcreate {
	static constexpr u8 type = txattrcreate;

	u32 fid;
	String name;
	u64 size;
	u32 flags;
	RDMAXX_9P_FIELDS(fid, name, size, flags)
};

using Rxattrcreate = Empty<reply_to(txattrcreate)>;

/* Locks */

struct Tlock {
	static constexpr u8 type = tlock;
	static constexpr u32 wait_flag = 1, reclaim_flag = 2, notify_flag = 4;
	/* The client has granted it already, under a write delegation. */
	static constexpr u32 delegated_flag = 8;

	u32 fid;
	FileLock lock;
	u32 flags;
	String client;
	RDMAXX_9P_FIELDS(fid, lock.type, flags, lock.start, lock.length,
			 lock.process, client)
};

struct Rlock {
	static constexpr u8 type = reply_to(tlock);
	enum Status : u8 { granted, blocked };

	u8 status;
	RDMAXX_9P_FIELDS(status)
};

struct Tgetlock {
	static constexpr u8 type = tgetlock;

	u32 fid;
	FileLock lock;
	String client;
	RDMAXX_9P_FIELDS(fid, lock, client)
};

struct Rgetlock {
	static constexpr u8 type = reply_to(tgetlock);

	FileLock lock;
	String client;
	RDMAXX_9P_FIELDS(lock, client)
};

/* The extension's, for a mount that resumes */

struct Trestore {
	static constexpr u8 type = trestore;

	u32 fid;
	u8 is_open;
	Opaque handle;
	RDMAXX_9P_FIELDS(fid, is_open, handle)
};

using Rrestore = Empty<reply_to(trestore)>;

template <u8 Number> struct ForTheMount {
	static constexpr u8 type = Number;

	u32 unused = no_fid;
	RDMAXX_9P_FIELDS(unused)
};

using Treclaimed = ForTheMount<treclaimed>;
using Rreclaimed = Empty<reply_to(treclaimed)>;
using Tsyncfs = ForTheMount<tsyncfs>;
using Rsyncfs = Empty<reply_to(tsyncfs)>;

/* Either may answer any request, which has then not been done. */
using Rmissing = OnlyFid<rmissing>;
using Rlater = Empty<rlater>;

/* Those of the older dialects that change nothing, or may not */

struct Topen {
	static constexpr u8 type = topen;
	static constexpr u8 execute = 3, truncate = 0x10; /* in @mode */

	u32 fid;
	u8 mode;
	RDMAXX_9P_FIELDS(fid, mode)
};

using Ropen = OpenReply<reply_to(topen)>;

using Tstat = OnlyFid<tstat>;

struct Rstat {
	static constexpr u8 type = reply_to(tstat);

	Opaque status;
	RDMAXX_9P_FIELDS(status)
};

} // namespace p9rdma::p9
