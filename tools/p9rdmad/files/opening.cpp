// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Requests that open a file. */
#include "local_files.hpp"

namespace p9rdmad
{

/* Not O_DIRECT: a message's data is not aligned, and the client skips its cache. */
int LocalFiles::open_flags(u32 flags, const ExportOptions &options)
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

std::shared_ptr<OpenFile> LocalFiles::make_open_file(const HeldNode &node,
						     Locks::Opened opened)
{
	const FileId id = node->id();
	auto file = std::make_shared<OpenFile>(
		inodes_.get(id, id, locks_, lock_events_), std::move(opened));

	if (file->description->flags & Description::by_openat)
		file->pin.emplace(tree_->nodes(), node, is_lasting(*node),
				  Nodes::Use{ this });
	return file;
}

int LocalFiles::finish_open(Operation &op, Fid fid, Qid qid,
			    std::optional<u64> link)
{
	constexpr u32 any_io_size = 0;
	const Locks::Opened &opened = fid.file->description;
	const u8 facts = (opened->flags & Description::stable_writes ?
				  OpenFacts::stable_writes :
				  0) |
			 (link ? OpenFacts::has_link : 0);

	/* Or the client would cache, and append whole pages for a second time. */
	if (opened->flags & O_APPEND)
		qid.version = 0;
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
	std::optional<Versions::Change> change;
	Locks::Opened opened;

	PASS(begin_open(op, *node, open_flags(flags, op.options)));
	if (flags & open_truncate) {
		change.emplace(server_.versions, *node);
		op.note_change(node);
	}
	PASS(reopen(*node, open_flags(flags, op.options), opened));
	return finish_open(
		op,
		{ {}, op.uid, node, make_open_file(node, std::move(opened)) },
		qid, link);
}

/*
 * A client does not look up again a name that it has cached, or that is in use. So
 * it is told what the file is called now, if it has it open or would write to it.
 */
int LocalFiles::open(Operation &op)
{
	const HeldNode &node = op.fid->node;
	const bool is_open = inodes_.has(node->id()),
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

/* Gives @fid a new file in the operation's directory. @flags say how it is made. */
int LocalFiles::make_file(Operation &op, const char *name, int flags,
			  mode_t mode, Fid &fid, struct statx &status)
{
	constexpr int making = O_CREAT | O_EXCL | O_TMPFILE;
	const auto opened = std::make_shared<Description>(
		Description{ {}, Fd(), flags & ~making });

	if (flags & O_CREAT)
		PASS(begin_change(op, nullptr, { { *op.node } }));
	PASS(charge_descriptor(fid.charge));
	PASS(charge_descriptor(opened->charge));
	opened->fd = Fd(
		openat(op.fd(), name, flags & ~Description::own_flags, mode));
	PASS(errno_of(opened->fd.get()));
	PASS(make_node(::open(ProcPath(opened->fd.get()).get(),
			      O_PATH | O_CLOEXEC),
		       fid.node, status));
	fid.file = make_open_file(fid.node, opened);
	if (flags & O_CREAT && op.options.sync) {
		op.changed_file = opened;
		op.note_change(op.node);
	}
	return 0;
}

int LocalFiles::create_new(Operation &op, const std::string &name)
{
	const auto &request = op.request.as<p9::Tlcreate>();
	const int flags = open_flags(request.flags, op.options) & ~O_DIRECTORY;
	Fid fid = { {}, op.uid, nullptr };
	struct statx status;
	Qid qid;

	PASS(with_group(op, request.gid, request.mode, [&](mode_t mode) {
		return make_file(op, name.c_str(), flags | O_CREAT | O_EXCL,
				 mode, fid, status);
	}));
	PASS(tree_->qid_of(fid.node->fd.get(), status, qid));
	return finish_open(op, std::move(fid), qid);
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

} // namespace p9rdmad
