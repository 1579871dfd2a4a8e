/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Enough of NFS to put real arguments and results in chunks. */
#pragma once

#include "peer.hpp"

namespace client
{

namespace nfs3
{
enum Procedure : uint32_t {
	null,
	getattr,
	lookup = 3,
	readlink = 5,
	read,
	write,
	create,
	symlink = 10,
	remove = 12,
	fsinfo = 19,
};
} // namespace nfs3

namespace nfs4
{
enum Operation : uint32_t {
	create = 6,
	getfh = 10,
	lookup = 15,
	open = 18,
	putfh = 22,
	putrootfh = 24,
	read,
	readlink = 27,
	savefh = 32,
	write = 38,
	exchange_id = 42,
	create_session,
	destroy_session,
	sequence = 53,
	destroy_clientid = 57,
	reclaim_complete,
};
} // namespace nfs4

constexpr uint32_t nfs_program = 100003;
constexpr uint32_t err_vers = 1, err_chunk = 2, garbage_args = 4;

/* Throws, saying what was expected, unless it is so. */
void expect(bool ok, const char *what, const char *file = __builtin_FILE(),
	    int line = __builtin_LINE());
void expect_same(const Data &got, const Data &wanted,
		 const char *file = __builtin_FILE(),
		 int line = __builtin_LINE());
#define EXPECT(...) expect(bool(__VA_ARGS__), #__VA_ARGS__)

uint32_t fresh_xid();
Data bytes_of(const std::string &string);
Data text(const std::string &string);
Data take_opaque(Reader &in);
/* Expects an NFSv3 result that succeeded, and passes over its attributes. */
Reader past_attributes(Reader in);

/* One RPC, as root. Its message may be changed in any way before it is run. */
class Call {
public:
	Call(Peer &peer, uint32_t version, uint32_t procedure,
	     uint32_t program = nfs_program);

	Call &add(const Data &data);
	/* Takes @data out of the stream, leaving no count. */
	Call &add_chunk(const Data &data, uint32_t segments);
	/* With no segments, it goes inline. */
	Call &add_opaque(const Data &data, uint32_t segments);
	Call &offer_write_chunk(uint32_t length, uint32_t segments = 1);
	Call &offer_reply_chunk(uint32_t length, uint32_t segments = 1);
	Call &make_long(uint32_t segments = 1);

	/* Sends it, and returns the answer. */
	const Message &exchange();
	/* Expects the answer to be an accepted RPC; returns its results. */
	Reader results() const;
	Reader run();
	/* What came back in a Write chunk. */
	Data pushed(size_t index = 0) const;

	Message message, reply;

private:
	Peer &peer_;
	uint32_t position_ = 0;
};

/* NFSv4.0 operations on one file, with the anonymous stateid. */
class Compound : public Call {
public:
	Compound(Peer &peer, const Data &handle, uint32_t operations);

	void add_write(uint32_t offset, const Data &data, uint32_t segments);
	void add_read(uint32_t offset, uint32_t count);
	/* Expects success; returns the results of the added operations. */
	Data succeed();
};

Call getattr3(Peer &peer, const Data &handle);
Call read3(Peer &peer, const Data &handle, uint32_t count, uint32_t offset = 0);
/* All but the data, which is to be @count bytes. */
Call start_write3(Peer &peer, const Data &handle, uint32_t count);
Call write3(Peer &peer, const Data &handle, const Data &data,
	    uint32_t segments);
Call symlink3(Peer &peer, const std::string &name, const Data &target,
	      uint32_t segments);

/* That a NULL call is answered, and that nothing else comes first. */
void expect_served(Peer &peer);
/* Of $EXPORT, or of a name in it. NFSv3 is assumed to take the same handle. */
Data find_handle(Peer &peer, const std::string &name = "");

/*
 * What follows prepares and inspects the export, over a connection of its own
 * and with the plainest of calls.
 */
Peer &caretaker();
const Data &export_handle();

/* A fresh name in the export, which is removed afterwards. */
class Entry {
public:
	Entry();
	Entry(const Entry &) = delete;
	~Entry();

	const Data &handle() const;
	Data link_target() const;

	const std::string name;

private:
	mutable Data handle_;
};

class File : public Entry {
public:
	explicit File(const Data &data = {});

	/* Up to @most bytes from its start. */
	Data contents(uint32_t most = 1 << 17) const;
};

/* A file for reading, and a part of what it holds. */
const Data &sample();
Data sample_data(uint32_t length, uint32_t offset = 0);

} // namespace client
