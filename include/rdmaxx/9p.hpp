/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * 9P as far as a transport needs it, and the placement extension of
 * Documentation/9p-extension.md. For p9rdma.ko and p9rdmad alike.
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
};

/* In a type: the data is not in the message, but in the client's memory. */
constexpr u8 placed_bit = 0x80;

constexpr u16 no_tag = 0xffff;
constexpr u32 no_fid = ~0U;
/* What msize must allow for, besides a read's or a write's data. */
constexpr u32 io_overhead = 24;

constexpr u8 reply_to(u8 type)
{
	return type + 1;
}

constexpr bool is_transfer(u8 type)
{
	return type == tread || type == twrite || type == treaddir;
}

struct Header {
	Le32 size;
	u8 type;
	Le16 tag;
};

/* Tread, Treaddir and Twrite */
struct Transfer {
	Header header;
	Le32 fid;
	Le64 offset;
	Le32 count;
};

struct PlacedTransfer {
	Transfer transfer;
	Le32 key;
	Le64 address;
};

/* Rread, Rreaddir and Rwrite, with a count; Rlerror; Tclunk, with a fid. */
struct WordMessage {
	Header header;
	Le32 word;
};

struct Flush {
	Header header;
	Le16 old_tag;
};

/* The connection manager's private data. */
struct PrivateData {
	static constexpr u32 offer = 0x3f525039; /* "9PR?" */
	static constexpr u32 answer = 0x21525039; /* "9PR!" */
	static constexpr u8 current = 1;

	enum Refusal : u8 { none, address, port, full, failed };

	Le32 magic;
	u8 version;
	u8 refusal; /* in a rejection */
	Le16 credits; /* in an acceptance */
};

/* With the extension, the longest Send in either direction. */
constexpr u32 inline_size = 8192;

} // namespace p9rdma
