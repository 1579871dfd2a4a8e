/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What answers one mount's requests: local files, or a back end. */
#pragma once

#include <tools/p9rdmad/protocol/job.hpp>

#include "exports.hpp"

namespace p9rdmad
{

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
};

} // namespace p9rdmad
