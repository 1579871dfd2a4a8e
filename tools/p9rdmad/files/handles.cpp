// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Handles, from which a server that has lost a fid makes it again. One says who had
 * which file, and how it was open. It is signed for one mount and one export.
 */
#include "local_files.hpp"
#include "user_thread.hpp"

namespace p9rdmad
{
namespace
{

constexpr u32 not_open = ~0U;

struct Holder {
	Le32 uid;
	Le32 flags;
};

/* The file system's own handle follows, if it gives one. */
struct Identity {
	Le64 inode;
	Le32 generation;
};

static_assert(sizeof(Holder) + sizeof(Identity) == sizeof(HandleStart));

constexpr size_t most_kernel_bytes = max_handle_size - sizeof(Holder) -
				     sizeof(Identity) - sizeof(Le32) -
				     sizeof(Key);

Identity identity_in(const struct statx &status)
{
	return { status.stx_ino, generation_of(status) };
}

} // namespace

std::string Tree::identify(int fd, const struct statx &status) const
{
	std::string identity(bytes_of(identity_in(status)));
	KernelHandle handle(most_kernel_bytes);
	int mount = -1;

	if (!name_to_handle_at(fd, "", handle.get(), &mount, AT_EMPTY_PATH) &&
	    mount == mount_id_)
		identity += handle.text();
	return identity;
}

int Tree::find(std::string_view identity, Services &services, Fd &found)
{
	const std::string_view kernels = identity.substr(sizeof(Identity));
	struct statx status;

	PASS(get_status(root(), "", status));
	if (identify(root(), status) == identity) {
		found = Fd(fcntl(root(), F_DUPFD_CLOEXEC, 0));
		return errno_of(found.get());
	}
	if (kernels.empty())
		return EPERM;
	{
		const std::lock_guard lock(finding_);
		int error = services.open_by_handle(opened_, kernels, found);

		if (error == EPIPE && !renew_hold(services))
			error = services.open_by_handle(opened_, kernels,
							found);
		PASS(error == EPIPE ? EPERM : error);
	}
	PASS(get_status(found.get(), "", status));
	return identity.starts_with(bytes_of(identity_in(status))) ? 0 : ESTALE;
}

int Tree::search(std::string_view identity, Fd &found)
{
	const auto wanted = peek<Identity>(bytes_in(identity));

	/* Another file could then have all that we know of this one. */
	if (identity.size() == sizeof(Identity) &&
	    (crossmnt_ || !wanted.generation.get()))
		return ESTALE;
	found = search_.find(wanted.inode.get(),
			     [&](int fd, const struct statx &status) {
				     return identify(fd, status) == identity;
			     });
	return found ? 0 : ESTALE;
}

/*
 * A mount takes a tree only once one of its files is found there. Until its disk is
 * mounted, an export's path may lead to another directory.
 */
int LocalFiles::find_again(const Rule &rule, std::string_view identity,
			   Fd &found)
{
	std::unique_lock lock(attaching_);
	std::shared_ptr<Tree> tree = tree_;
	const auto search = [&] { return tree->search(identity, found); };

	lock.unlock();
	if (!tree && server_.trees.open(rule, tree))
		return Job::try_later;

	int error = tree->find(identity, server_.services, found);

	if (error == EPERM)
		error = server_.only_uid ? search() :
					   run_as(Credentials(), search);
	PASS(error);
	lock.lock();
	PASS(open_tree(rule, tree));
	return tree_ == tree ? 0 : Job::try_later;
}

/* After the fields of a reply. With no @fid, it is empty. */
void LocalFiles::put_handle(Operation &op, const Fid *fid) const
{
	Encoder &reply = op.job.reply;

	if (!signer_)
		return;

	const u32 start = reply.length();

	if (fid) {
		const int flags = fid->file ? fid->file->description->flags :
					      -1;

		reply.put(fid->uid, static_cast<u32>(flags));
		reply.append(bytes_in(fid->node->identity));

		reply.append(bytes_in(bytes_of(signer_->sign(
			text_in(p9::Opaque{ reply.written() }).substr(start)))));
	}
	reply.put(static_cast<u8>(reply.length() - start));
}

/* It was allowed once, and a change of mode since then must not undo that. */
int LocalFiles::open_again(Operation &op, const Node &node, int flags,
			   Locks::Opened &opened)
{
	const auto attempt = [&] {
		return reopen(node, flags & ~O_TRUNC, opened);
	};

	return retry_as_root(as_user(op, attempt), attempt);
}

int LocalFiles::restore(Job &job, const Rule &rule)
{
	const auto &request = job.request.as<p9::Trestore>();
	std::string_view handle = text_in(request.handle);

	if (!handle_key_ ||
	    handle.size() < sizeof(Holder) + sizeof(Identity) + sizeof(Key) ||
	    !signer_for(rule.path).has_signed(handle))
		return ENOKEY;
	if (fids_.find(request.fid))
		return 0;

	const auto start = peek<Holder>(request.handle.bytes);
	Operation op = { job, job.request, rule.options, start.uid.get(),
			 nullptr };
	Fid fid = { {}, op.uid, nullptr };
	Fd found;
	Qid qid;

	handle.remove_prefix(sizeof(start));
	handle.remove_suffix(sizeof(Key));
	PASS(find_again(rule, handle, found));
	PASS(make_node(found.release(), fid.node, qid));
	if (request.is_open) {
		Locks::Opened opened;

		if (start.flags.get() == not_open)
			return EBADF;
		PASS(open_again(op, *fid.node,
				static_cast<int>(start.flags.get()), opened));
		fid.file = make_open_file(*fid.node, std::move(opened));
	}

	const int error = set_fid(op, request.fid, std::move(fid));

	/* Several of its callers may have found it missing at once. */
	return error == EBADF && fids_.find(request.fid) ? 0 : error;
}

} // namespace p9rdmad
