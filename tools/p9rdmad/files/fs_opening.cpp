// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Topenat: a lookup, and an open of what it finds or makes. */
#include "fs_call.hpp"

namespace p9rdmad
{
namespace
{

/* Each takes another client's making the name, and removing it again. */
constexpr int most_tries = 64;

bool is_valid(const p9::Topenat &request)
{
	const u32 flags = request.flags;

	if (flags & open_execute)
		return !(flags & (open_access | open_create | open_temporary));
	if (flags & open_temporary)
		return !(flags & open_create) && request.name.bytes.empty();
	return !(flags & open_create && flags & open_directory);
}

bool is_to_be_opened(mode_t type, u32 flags)
{
	if (S_ISDIR(type))
		return !(flags & (open_access | open_create | open_execute));
	return S_ISREG(type) && !(flags & open_directory);
}

} // namespace

/* With O_APPEND, a Twrite would not go where it says. */
int LocalFiles::FsCall::description_flags() const
{
	constexpr u32 unused = open_truncate | open_append | open_directory;

	return open_flags(request<p9::Topenat>().flags & ~unused, op_.options) |
	       Description::by_openat;
}

int LocalFiles::FsCall::finish_open(Fid fid, const struct statx &status,
				    u8 flags)
{
	const Description &description = *fid.file->description;
	const bool is_new = flags & p9::Ropenat::created;
	Found file = { fid.node, status, description.fd.get() };
	WriteLease lease = lease_for_writes(fid);
	const Offer offer = is_new || lease	 ? Offer::to_sole_writer :
			    description.writes() ? Offer::none :
						   Offer::delegation;
	p9::Status described;

	if (lease && !is_new)
		PASS(get_status(file.fd, "", file.status));
	PASS(describe(file, described, offer));
	flags |= delegate_writes(fid, described, std::move(lease));
	if (description.flags & (Description::stable_writes | O_DSYNC))
		flags |= p9::Ropenat::stable_writes;
	fid.file->opener = caller_;
	put_entry(*fid.node, described);
	op_.job.reply.put(static_cast<u8>(flags | p9::Ropenat::opened));
	files_.put_handle(op_, &fid);
	return files_.set_fid(op_, op_.request.second_fid, std::move(fid));
}

int LocalFiles::FsCall::create(const char *name, int how)
{
	const auto &asked = request<p9::Topenat>();
	Fid fid = { {}, op_.uid, nullptr };
	struct statx status;

	if (op_.options.read_only)
		return EROFS;
	PASS(files_.make_file(op_, name, description_flags() | how,
			      masked(asked.mode, asked.umask), fid, status));
	return finish_open(std::move(fid), status, p9::Ropenat::created);
}

int LocalFiles::FsCall::open_description(const Node &node,
					 Locks::Opened &opened)
{
	const u32 asked = request<p9::Topenat>().flags;
	int flags = description_flags();
	const auto attempt = [&] { return files_.reopen(node, flags, opened); };

	if (asked & open_access && op_.options.read_only)
		return EROFS;
	PASS(files_.begin_open(op_, node, flags));
	if (asked & open_execute)
		return may_access(node.fd.get(), X_OK) ?
			       files_.retry_as_root(attempt(), attempt) :
			       errno;

	const int error = attempt();

	if (error != EPERM || !(asked & open_append))
		return error;
	flags |= O_APPEND; /* the file may be append-only */
	return attempt();
}

int LocalFiles::FsCall::open_found(const Found &found)
{
	const auto &asked = request<p9::Topenat>();
	Locks::Opened opened;

	if (!asked.expected.bytes.empty() &&
	    text_in(asked.expected) != files_.handle_of(*found.node))
		return ESTALE;
	if (asked.flags & open_create && asked.flags & open_exclusive)
		return EEXIST;
	if (!is_to_be_opened(found.node->type, asked.flags)) {
		PASS(put_entry(found, Offer::delegation));
		op_.job.reply.put(u8{ 0 });
		files_.put_handle(op_, nullptr);
		return 0;
	}

	const int error = open_description(*found.node, opened);

	/* It may be the file that this request made, whose mode did not count. */
	if (error == EACCES && op_.job.may_be_done && asked.flags & open_create)
		return EIO;
	PASS(error);
	return finish_open(
		{ {},
		  op_.uid,
		  found.node,
		  files_.make_open_file(found.node, std::move(opened)) },
		found.status, 0);
}

int LocalFiles::FsCall::open_name(const std::string &name)
{
	const auto &asked = request<p9::Topenat>();

	for (int tries = most_tries; tries; tries--) {
		Found found;
		int error = find(name, found, true);

		if (error != ENOENT)
			return error ? error : open_found(found);
		if (!asked.expected.bytes.empty())
			return ESTALE;
		if (!(asked.flags & open_create))
			return ENOENT;
		/* It may have been made, and moved since. */
		if (op_.job.may_be_done)
			return EIO;
		error = create(name.c_str(), O_CREAT | O_EXCL);
		if (error != EEXIST || asked.flags & open_exclusive)
			return error;
	}
	return ESTALE;
}

int LocalFiles::FsCall::open()
{
	const auto &asked = request<p9::Topenat>();
	Found itself = { op_.node, {} };

	if (!is_valid(asked))
		return EINVAL;
	if (asked.second_fid == no_fid || files_.has_fid(asked.second_fid))
		return EBADF;
	if (asked.flags & open_temporary)
		return create(".", O_TMPFILE | (asked.flags & open_exclusive ?
							O_EXCL :
							0));
	if (!asked.name.bytes.empty())
		return open_name(std::string(text_in(asked.name)));
	PASS(get_status(op_.fd(), "", itself.status));
	return open_found(itself);
}

} // namespace p9rdmad
