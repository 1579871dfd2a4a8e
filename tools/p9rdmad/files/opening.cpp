// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Requests that open a file, or lock one that is open. */
#include <thread>

#include "local_files.hpp"

namespace p9rdmad
{
namespace
{

using namespace std::chrono_literals;

/* So that waiting for locks leaves a mount most of its credits. */
constexpr u32 most_lock_waiters = 3;
constexpr auto longest_lock_pause = 256ms;

/* Not O_DIRECT: a message's data is not aligned, and the client skips its cache. */
int open_flags(u32 flags, const ExportOptions &options)
{
	constexpr std::pair<u32, int> known[] = {
		{ open_truncate, O_TRUNC },
		{ open_append, O_APPEND },
		{ open_data_sync, O_DSYNC },
		{ open_sync, O_SYNC },
		{ open_directory, O_DIRECTORY },
		{ open_32_bit_offsets, Description::short_offsets },
	};
	int result = static_cast<int>(flags & open_access);

	for (const auto &[theirs, ours] : known)
		result |= flags & theirs ? ours : 0;
	return result | O_CLOEXEC |
	       (options.sync ? Description::stable_writes : 0);
}

} // namespace

/* A client opens devices, FIFOs and sockets for itself, and follows links itself. */
int LocalFiles::reopen(const Node &node, int flags, Locks::Opened &opened)
{
	Charge charge;

	if (!S_ISREG(node.type) && !S_ISDIR(node.type))
		return S_ISLNK(node.type) ? ELOOP : ENXIO;
	PASS(charge_descriptor(charge));

	Fd fd(::open(ProcPath(node.fd.get()).get(),
		     flags & ~Description::own_flags));

	PASS(errno_of(fd.get()));
	opened = std::make_shared<Description>(
		Description{ std::move(charge), std::move(fd), flags });
	return 0;
}

std::shared_ptr<OpenFile> LocalFiles::make_open_file(const Node &node,
						     Locks::Opened opened)
{
	return std::make_shared<OpenFile>(fids_.inode_of(node, locks_),
					  std::move(opened));
}

int LocalFiles::finish_open(Operation &op, Fid fid, Locks::Opened opened,
			    Qid qid, std::optional<u64> link)
{
	constexpr u32 any_io_size = 0;
	const u8 facts = (opened->flags & Description::stable_writes ?
				  OpenFacts::stable_writes :
				  0) |
			 (link ? OpenFacts::has_link : 0);

	/* Or the client would cache, and append whole pages for a second time. */
	if (opened->flags & O_APPEND)
		qid.version = 0;
	fid.file = make_open_file(*fid.node, std::move(opened));
	op.job.reply.put(p9::Rlopen{ qid, any_io_size });
	if (op.job.is_extended)
		op.job.reply.put(
			OpenFacts{ facts, link.value_or(OpenFacts::no_link) });
	put_handle(op, &fid);
	return set_fid(op, op.request.fid, std::move(fid));
}

int LocalFiles::open_node(Operation &op, u32 flags, const HeldNode &node,
			  Qid qid, std::optional<u64> link)
{
	Locks::Opened opened;

	PASS(reopen(*node, open_flags(flags, op.options), opened));
	if (flags & open_truncate)
		op.note_change(node);
	return finish_open(op, { {}, op.uid, node }, std::move(opened), qid,
			   link);
}

/*
 * A client does not look up again a name that it has cached, or that is in use. So
 * it is told what the file is called now, if it has it open or would write to it.
 */
int LocalFiles::open(Operation &op)
{
	const HeldNode &node = op.fid->node;
	const bool is_open = fids_.is_open(*node),
		   modifies = op.request.has(p9::modifies);
	std::optional<u64> link;
	struct statx status;
	Qid qid;

	PASS(get_status(op.fd(), "", status));
	PASS(tree_->qid_of(op.fd(), status, qid));
	/* What it wrote would be lost. If it is open, it may mean /proc/self/fd. */
	if (!status.stx_nlink && modifies && !is_open)
		return ESTALE;
	if (op.job.is_extended && S_ISREG(node->type) && (is_open || modifies))
		link = status.stx_nlink ? link_of(*node) : OpenFacts::no_link;
	return open_node(op, op.request.as<p9::Tlopen>().flags, node, qid,
			 link);
}

int LocalFiles::create_new(Operation &op, const std::string &name)
{
	const auto &request = op.request.as<p9::Tlcreate>();
	const int flags = open_flags(request.flags, op.options) & ~O_DIRECTORY;
	const auto opened =
		std::make_shared<Description>(Description{ {}, Fd(), flags });
	Fid fid = { {}, op.uid, nullptr };
	Qid qid;

	PASS(charge_descriptor(fid.charge));
	PASS(charge_descriptor(opened->charge));
	PASS(with_group(op, request.gid, request.mode, [&](mode_t mode) {
		const int fd = openat(op.fd(), name.c_str(),
				      (flags & ~Description::own_flags) |
					      O_CREAT | O_EXCL,
				      mode);

		opened->fd = Fd(fd);
		return errno_of(fd);
	}));
	PASS(make_node(::open(ProcPath(opened->fd.get()).get(),
			      O_PATH | O_CLOEXEC),
		       fid.node, qid));
	if (op.options.sync)
		op.changed_file = opened;
	op.note_change(op.fid->node);
	return finish_open(op, std::move(fid), opened, qid);
}

/* If another client made the name first, it may be anything, such as a FIFO. */
int LocalFiles::create(Operation &op)
{
	const auto &request = op.request.as<p9::Tlcreate>();
	const std::string name(text_in(request.name));
	int error = ENOENT;

	for (int tries = 8; tries && error == ENOENT; tries--) {
		HeldNode node = op.fid->node;
		Qid qid;

		error = create_new(op, name);
		if (error != EEXIST || request.flags & open_exclusive)
			return error;
		error = step(name, node, qid);
		if (!error)
			return S_ISDIR(node->type) ?
				       EISDIR :
				       open_node(op, request.flags, node, qid);
	}
	return error;
}

/*
 * A client that is told to wait sleeps for a second or more. Most locks are held
 * for less, so it is worth trying for half a second first.
 */
int LocalFiles::lock(Operation &op)
{
	const auto &request = op.request.as<p9::Tlock>();
	const OpenFile &file = *op.fid->file;
	const Locks::Reopen again = [&](int access) {
		Locks::Opened opened;

		if (access == O_RDONLY || !op.options.read_only)
			as_user(op, [&] {
				return reopen(*op.fid->node, access | O_CLOEXEC,
					      opened);
			});
		return opened;
	};
	const auto attempt = [&] {
		const std::lock_guard guard(file.inode->mutex);

		return file.inode->locks.set(file.description, request.lock,
					     again);
	};
	int error = attempt();

	if (error == EAGAIN && request.flags & request.wait_flag) {
		const bool may_wait = lock_waiters_++ < most_lock_waiters;

		for (auto pause = 1ms;
		     may_wait && error == EAGAIN &&
		     pause <= longest_lock_pause && !op.job.flushed;
		     pause *= 2) {
			std::this_thread::sleep_for(pause);
			error = attempt();
		}
		lock_waiters_--;
	}
	if (error && error != EAGAIN)
		return error;
	op.job.reply.put(
		p9::Rlock{ error ? p9::Rlock::blocked : p9::Rlock::granted });
	return 0;
}

int LocalFiles::test_lock(Operation &op)
{
	const OpenFile &file = *op.fid->file;
	const std::lock_guard guard(file.inode->mutex);
	FileLock lock = op.request.as<p9::Tgetlock>().lock;

	PASS(file.inode->locks.test(file.description, lock));
	op.job.reply.put(p9::Rgetlock{ lock, {} });
	return 0;
}

} // namespace p9rdmad
