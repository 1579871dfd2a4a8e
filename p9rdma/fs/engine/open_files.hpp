/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The fids of the files that are open, from their numbers to their Tclunks. */
#pragma once

#include <p9rdma/fs/boundary.h>
#include <p9rdma/session/request.hpp>

/* It has all that closing needs, so that cannot fail. */
struct p9rdma_file : rdmaxx::Immovable {
	p9rdma_file(p9rdma::Session *session, u32 number)
		: fid(number), clunk(*session)
	{
	}

	p9rdma_file *next = nullptr;
	const u32 fid;
	u32 transfers =
		0; /* that are submitted; a readahead can outlast its close */
	u64 inode = 0;
	bool has_short_offsets = false;

	/* Of a closer that waits. */
	p9rdma_caller *closer = nullptr;
	bool *is_closed = nullptr;
	p9rdma::Request clunk;
	u8 message[p9rdma::p9::size_of(p9rdma::p9::Tclunk{})]{};
};

namespace p9rdma
{

/*
 * It is the heir of each request that is abandoned, as the server may yet make or
 * use that request's fid. Each function needs the session's lock.
 */
class OpenFiles : public Task {
public:
	explicit OpenFiles(Session &session);

	/* With a number that the server has no fid for. */
	Result<Box<p9rdma_file>> make();
	/* Clunks it, once the server is done with it. */
	void close(Box<p9rdma_file> file);
	/* @file may then be freed. */
	void end_transfer(p9rdma_file &file);

private:
	void review();

	Session &session_;
	BoxList<p9rdma_file> closing_;
	u32 last_fid_ = 0;
};

} // namespace p9rdma
