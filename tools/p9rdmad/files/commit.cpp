// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Putting a change on the disk before its reply. No lock is held meanwhile, so the
 * file system's journal commits concurrent changes together.
 */
#include <tools/p9rdmad/base/log.hpp>

#include "local_files.hpp"
#include "sync_export.hpp"

namespace p9rdmad
{

/* Whoever may change a file need not be allowed to read it. */
Fd LocalFiles::open_to_read(int fd) const
{
	Fd opened;
	const auto attempt = [&] {
		opened = Fd(::open(ProcPath(fd).get(),
				   O_RDONLY | O_NONBLOCK | O_CLOEXEC));
		return errno_of(opened.get());
	};

	retry_as_root(attempt(), attempt);
	return opened;
}

/* A link or a device cannot be opened, and goes with all of its file system. */
int LocalFiles::commit_node(const Node &node) const
{
	if (const auto leased =
		    server_.delegations.description_of_writer(node.id()))
		return errno_of(fsync(leased->fd.get()));

	const Fd file = S_ISREG(node.type) || S_ISDIR(node.type) ?
				open_to_read(node.fd.get()) :
				Fd();
	struct statx top;

	if (file)
		return errno_of(fsync(file.get()));
	PASS(get_status(tree_->root(), "", top));
	return sync_export(open_to_read(tree_->root()),
			   device_of(top) != node.device);
}

int LocalFiles::commit(Operation &op) const
{
	int error = 0;

	if (op.job.before_commit)
		op.job.before_commit();
	if (op.changed_file)
		error = errno_of(fsync(op.changed_file->fd.get()));
	for (const HeldNode &node : op.changed_nodes) {
		if (node && !error)
			error = commit_node(*node);
	}
	/* Some file systems have nothing to sync, and say so. */
	if (!error || error == EINVAL)
		return 0;
	log_limited(client_ + ": cannot commit a change to '" + export_path_ +
		    "': " + std::generic_category().message(error));
	return error;
}

int LocalFiles::sync_all(const ExportOptions &options)
{
	if (const std::lock_guard lock(attaching_); !tree_)
		return EBADF;
	return sync_export(open_to_read(tree_->root()), options.crossmnt);
}

} // namespace p9rdmad
