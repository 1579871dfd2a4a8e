/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * The fids of the files that are open, from their numbers to their Tclunks. One that is
 * opened under a delegation is deferred: most are closed before they need a fid.
 */
#pragma once

#include <p9rdma/fs/boundary.h>
#include <p9rdma/session/caller.hpp>

namespace p9rdma
{
class OpenFiles;
class WriteDelegation;

/* What a qid's path has of the inode number in a handle. */
constexpr u64 inode_mask = (1ULL << 48) - 1;
} // namespace p9rdma

/* It has all that closing needs, and a deferred open, so that neither lacks memory. */
struct p9rdma_file : rdmaxx::Immovable {
	enum class State : u8 { open, deferred, opening, failed, clunked };

	p9rdma_file(p9rdma::Session *session, u32 number)
		: fid(number), request(*session)
	{
	}

	p9rdma_file *next = nullptr;
	const u32 fid;
	/* Those that are submitted. A readahead can outlast its close. */
	u32 requests = 0;
	u64 inode = 0;
	bool has_short_offsets = false;

	p9rdma::WriteDelegation *write_delegation = nullptr;
	int write_error = 0; /* if any that was gathered has been lost */

	State state = State::open;
	bool is_older = false; /* than a tick, while it is deferred */
	int error = 0; /* if it has failed */
	p9rdma::OpenFiles *files = nullptr;
	rdmaxx::Array<u8> open_room;

	/* Of a closer that waits. */
	p9rdma_caller *closer = nullptr;
	bool *is_closed = nullptr;
	p9rdma::Request request; /* a deferred Topenat, and then the Tclunk */
	u8 clunk_room[p9rdma::p9::size_of(p9rdma::p9::Tclunk{})]{};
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
	void end_request(p9rdma_file &file);

	/* Keeps @message until it is needed. */
	Error defer(p9rdma_file &file, const p9::Topenat &message);
	/* Each of these starts to open some of those that are deferred. */
	void open_those_of(u64 inode);
	void open_older();
	void open_all();
	/* These two wait, and return a negative errno or 0. */
	int finish_opening(Caller &caller, p9rdma_caller *task,
			   p9rdma_file &file);
	int finish_opening_all(Caller &caller, p9rdma_caller *task);

	/* Whether a deferred open of that file may yet reach the server. */
	bool may_be_deferred(u64 inode) const;

	bool is_opening() const
	{
		return opening_;
	}

private:
	struct Sleeper {
		Sleeper *next;
		p9rdma_caller *task;
	};

	static void on_opened(void *context);
	void review();
	void start_opening(p9rdma_file &file);
	template <typename Test> void open_if(Test test);
	template <typename Done>
	int await(Caller &caller, p9rdma_caller *task, Done done);

	Session &session_;
	BoxList<p9rdma_file> closing_;
	List<p9rdma_file> deferred_;
	List<Sleeper> sleepers_;
	u32 last_fid_ = 0, deferred_count_ = 0, opening_ = 0;
};

} // namespace p9rdma
