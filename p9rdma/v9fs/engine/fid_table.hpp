/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * The fids that the transport must know more of than the 9P core does. The core
 * forgets a fid when a request fails, though the server may still have it, or an
 * abandoned request may still use it. Such a fid is held, so that its number is
 * not reused, until it is safely clunked.
 */
#pragma once

#include <p9rdma/session/request.hpp>
#include <p9rdma/v9fs/boundary.h>

namespace p9rdma
{

/* Each function needs the session's lock. It is the heir of each request. */
class FidTable : Task {
public:
	explicit FidTable(Session &session);

	/* For each request of the core. It may cancel one, for finish() to take on. */
	Error begin(Request &request);
	/* Once it is done, however it went. */
	void finish(const Request &request);

	/* Whether an abandoned request names it. */
	bool is_in_use(u32 fid) const;
	/* Whether its Tclunk would. */
	bool sets_xattr(u32 fid) const;

	/* These clunk and release fids that p9rdma_hold_fid() has. */

	/* Once neither it nor @awaited is in use. */
	void clunk_held(u32 fid, u32 awaited = no_fid);
	/* With one request. None may be in use. */
	void clunk_all_held(Span<const u32> fids);
	/* Those that were folded into @request, which is done. */
	void finish_clunks(const Request &request);

private:
	/* From its Txattrcreate, until the Tclunk that sets the attribute. */
	struct Xattr {
		Xattr *next = nullptr;
		u32 fid = no_fid;
	};

	struct Held {
		explicit Held(FidTable *in) : table(*in), clunk(in->session_)
		{
		}

		Held *next = nullptr;
		FidTable &table;
		Request clunk;
		Folding folding;
		u32 awaited = no_fid;
		u8 message[p9::size_of(p9::Tclunk{})]{};
		/* If not, it still does after the loss of one more connection. */
		bool needs_clunk = false;
		u32 connections_lost = 0;
	};

	Error add_xattr(u32 fid);
	Xattr *find_xattr(u32 fid) const;
	bool remove_xattr(u32 fid);
	Held *add_held(u32 fid, bool needs_clunk, bool dotl);
	void hold(u32 fid, bool needs_clunk, bool dotl);
	void review();
	static void on_clunked(void *context);

	Session &session_;
	BoxList<Xattr> xattrs_;
	BoxList<Held> held_; /* until no abandoned request names them */
};

} // namespace p9rdma
