/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * The fids that the transport must know more of than the 9P core does. The core
 * forgets a fid when a request fails, though the server may still have it, or an
 * abandoned request may still use it. Such a fid is held, so that its number is
 * not reused, until it is safely clunked.
 */
#pragma once

#include <p9rdma/link/connection.hpp>

namespace p9rdma
{

enum class Outcome : u8 { unsent, unknown, replied };

/* Each function needs the mount's lock. */
class FidTable {
public:
	struct Entry {
		Entry *next = nullptr;
		u32 fid = no_fid;
		bool needs_clunk = false;
		bool dotl = false;
	};

	FidTable(p9rdma_mount *mount, const Box<Connection> &connection)
		: mount_(mount), connection_(connection)
	{
	}

	/* From its Txattrcreate, until the Tclunk that sets the attribute. */
	void add_xattr(Box<Entry> entry);
	/* Whether @fid was one of those. */
	bool remove_xattr(u32 fid);

	/* Whether @request must be left unsent, for finish() to take on. */
	bool defers(const Request &request) const;
	/* For a caller that is leaving, however @request went. */
	void finish(const Request &request, Outcome outcome);

	/* Any Tclunk that was on its way must be sent again. */
	void note_connection_lost();

	/* Lets go of the fids that nothing uses now, or queues their Tclunks. */
	void review()
	{
		if (!held_.empty()) [[unlikely]]
			review_held();
	}

	bool holds_any() const
	{
		return !held_.empty() || has_clunk();
	}

	bool has_clunk() const
	{
		return !clunks_.empty();
	}

	/* Puts the first Tclunk that is queued in @buffers. */
	Error write_clunk(RequestBuffers &buffers);

private:
	void hold(u32 fid, bool needs_clunk, bool dotl);
	void review_held();

	p9rdma_mount *const mount_;
	const Box<Connection> &connection_; /* the mount's, at the time */
	BoxList<Entry> xattrs_;
	BoxList<Entry> held_; /* until no abandoned request names them */
	BoxList<Entry> clunks_; /* held too, and waiting for a credit */
};

} // namespace p9rdma
