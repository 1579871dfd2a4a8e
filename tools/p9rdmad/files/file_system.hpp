/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What answers one mount's requests: local files, or a back end. */
#pragma once

#include <tools/p9rdmad/base/archive.hpp>
#include <tools/p9rdmad/exports/exports.hpp>
#include <tools/p9rdmad/protocol/job.hpp>
#include <tools/p9rdmad/protocol/stats.hpp>

namespace p9rdmad
{

/* What lets a mount outlast its server. */
struct Resumable {
	/*
	 * A Trestore. ENOKEY if its handle was not given for that export, and
	 * Job::try_later if that cannot be opened now.
	 */
	virtual int restore(Job &job, const Rule &rule) = 0;
	virtual bool has_fid(u32 number) = 0;
	virtual bool has_no_fids() = 0;
	/* Whether a write through that fid goes to the file's end. */
	virtual bool appends(u32 number) = 0;
	/*
	 * Any thread calls @waker when a parked job could go on, until it is
	 * replaced. It may be null, and must neither wait nor run that job.
	 */
	virtual void set_waker(std::function<void()> waker) = 0;
	/* The client has connected anew, or has gone: it trusts no delegation. */
	virtual void end_lease() = 0;
	virtual std::shared_ptr<const DelegationCounts> delegation_counts() = 0;
	virtual void save(Saver &out) = 0;
	/* Before any other call. Throws. */
	virtual void load(Loader &in) = 0;

protected:
	~Resumable() = default;
};

/* For any number of threads at once. The calls may wait, and return an errno. */
struct FileSystem {
	virtual ~FileSystem() = default;

	/* @path is the export's, or lies within it. A mount has one export. */
	virtual int attach(Job &job, const Rule &rule,
			   const std::string &path) = 0;
	/* Any other request that the options allow. */
	virtual int serve(Job &job, const ExportOptions &options) = 0;

	/* Says that a job has been flushed. Does not wait. */
	virtual void interrupt()
	{
	}

	/* Says that the client has gone. Does not wait. */
	virtual void abandon()
	{
	}

	/* For a mount that resumes. Null if this kind cannot. */
	virtual Resumable *resumable()
	{
		return nullptr;
	}
};

} // namespace p9rdmad
