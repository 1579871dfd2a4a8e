/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * 9P's numbers, and what has a fixed layout in it and in our extension of it. For
 * p9rdma.ko and p9rdmad alike.
 */
#pragma once

#include <rdmaxx/endian.hpp>

namespace p9rdma
{

using namespace rdmaxx;

/* A reply's type is its request's plus one. */
enum Type : u8 {
	rlerror = 7,
	tstatfs = 8,
	tlopen = 12,
	tlcreate = 14,
	tsymlink = 16,
	tmknod = 18,
	trename = 20,
	treadlink = 22,
	tgetattr = 24,
	tsetattr = 26,
	txattrwalk = 30,
	txattrcreate = 32,
	treaddir = 40,
	tfsync = 50,
	tlock = 52,
	tgetlock = 54,
	tlink = 70,
	tmkdir = 72,
	trenameat = 74,
	tunlinkat = 76,
	trestore = 90, /* these five are the extension's */
	treclaimed = 92,
	rmissing = 95,
	rlater = 97,
	tsyncfs = 98,
	tversion = 100,
	tauth = 102,
	tattach = 104,
	rerror = 107,
	tflush = 108,
	twalk = 110,
	topen = 112,
	tread = 116,
	twrite = 118,
	tclunk = 120,
	tremove = 122,
	tstat = 124,

	/* The extension's, for a client that is a file system itself. */
	twriteback = 10,
	treadfile = 28,
	tlookup = 34,
	topenat = 36,
	tmknodat = 38,
	tlinkat = 42,
	trenameat2 = 44,
	tunlink = 46,
	treadlinkat = 48,
	tstatx = 56,
	tsetstat = 58,
	taccess = 60,
	tfstatfs = 62,
	tgetxattr = 64,
	tsetxattr = 66,
	tnotify = 68,
	tpread = 78,
	tappend = 80,
	tfallocate = 82,
	tlseek = 84,
	tcopy = 86,
	tlistdir = 88,
};

/* In a type: the data is not in the message, but in the client's memory. */
constexpr u8 placed_bit = 0x80;

constexpr u16 no_tag = 0xffff;
constexpr u32 no_fid = ~0U;
/* The largest in an Rlerror, as in the kernel. */
constexpr u32 most_errno = 4095;
/* What msize must allow for, besides a read's or a write's data. */
constexpr u32 io_overhead = 24;

constexpr u8 reply_to(u8 type)
{
	return type + 1;
}

/* A transfer whose data goes to the server. */
constexpr bool is_write(u8 type)
{
	return type == twrite || type == tappend || type == tsetxattr ||
	       type == twriteback;
}

constexpr bool is_transfer(u8 type)
{
	return is_write(type) || type == tread || type == tpread ||
	       type == treaddir || type == tgetxattr || type == treadfile ||
	       type == tlistdir;
}

constexpr u32 max_handle_size = 112;

/* What a client may read of a handle. */
struct HandleStart {
	Le32 uid;
	Le32 flags;
	Le64 inode;
	Le32 generation; /* tells apart the files that have that number in turn */
};

/* The flags of Tlopen, Tlcreate and Topenat. */
enum OpenFlag : u32 {
	open_access = 03,
	open_execute = 040, /* Topenat's */
	open_create = 0100,
	open_exclusive = 0200,
	open_truncate = 01000,
	open_append = 02000,
	open_data_sync = 010000,
	open_directory = 0200000,
	open_sync = 04000000,
	open_temporary = 020000000, /* Topenat's */
	open_wants_delegation = 1U << 28, /* Topenat's, for writing */
	open_was_deferred = 1U << 29, /* Topenat's */
	open_32_bit_offsets = 1U << 30, /* the extension's, for a directory */
};

constexpr u64 last_offset = ~0ULL >> 1; /* in any file */
/* A lock of this byte alone stands for an flock(). */
constexpr u64 flock_byte = last_offset;

/* With the extension, this follows the fields of Rlopen and Rlcreate. */
struct OpenFacts {
	static constexpr u8 stable_writes = 1, has_link = 2;
	static constexpr u64 no_link = 0;

	u8 flags;
	Le64 link; /* link_hash() of the name that the file has now */
};

/* FNV-1a, begun with the qid's path of the directory. Never no_link. */
inline u64 link_hash(u64 directory, ConstBytes name)
{
	constexpr u64 prime = 0x100000001b3;
	u64 hash = directory * prime;

	for (const u8 byte : name)
		hash = (hash ^ byte) * prime;
	return hash ? hash : 1;
}

struct Header {
	Le32 size;
	u8 type;
	Le16 tag;
};

/* Follows a request that must take effect only once. Its size omits this. */
struct Sequence {
	static constexpr u32 slots = 64;

	u8 slot;
	u8 is_uncertain; /* it has been sent to another reply cache */
	Le64 number;
};

/* The connection manager's private data. */
struct PrivateData {
	static constexpr u32 offer = 0x3f525039; /* "9PR?" */
	static constexpr u32 answer = 0x21525039; /* "9PR!" */
	/* The versions. Each has all of the one before. */
	static constexpr u8 placing = 1, resuming = 2, folding = 3;

	enum Refusal : u8 { none, address, port, full, failed, busy };

	Le32 magic;
	u8 version;
	u8 refusal; /* in a rejection */
	Le16 credits; /* in an acceptance */
};

struct ResumeOffer {
	PrivateData terms;
	u8 session[16]; /* a secret */
	Le32 msize; /* 0 for a new mount */
};

/* Each is not 0, and changes when the server loses what it stands for. */
struct ServerState {
	Le64 cache; /* the mount's replies */
	Le64 instance; /* its fids and locks */
	Le64 verifier; /* data that has not been synced */
	Le64 synced_verifier; /* an earlier one, that lost nothing; or 0 */
};

struct ResumeAnswer {
	PrivateData terms;
	ServerState state;
};

/* With the extension, the longest Send in either direction. */
constexpr u32 inline_size = 8192;

} // namespace p9rdma
