// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Handles, from which a server that has lost a fid makes it again. One says who had
 * which file, and how it was open. It is signed for one mount and one export. A
 * file's own handle has the same form, names no holder, and is signed for the export.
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

const Holder nobody = { 0, not_open };

/* The file system's own handle follows, or a Digest. */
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

/* In place of a handle that cannot be opened, as it is another mount's, or none. */
struct Digest {
	/* No handle has these types. */
	static constexpr u32 of_handle = ~0U, of_nothing = ~1U;

	Le32 type;
	Le64 value; /* also of the qid's path, which tells file systems apart */
};

/* What follows the Identity. Those of release 0.1.0 have no Digest. */
u32 type_in(std::string_view identity)
{
	if (identity.size() <= sizeof(Identity))
		return Digest::of_nothing;
	return peek<Le32>(bytes_in(identity.substr(sizeof(Identity)))).get();
}

bool has_kernel_handle(std::string_view identity)
{
	return type_in(identity) < Digest::of_nothing;
}

bool is_match(std::string_view found, std::string_view wanted)
{
	return found == wanted || (!has_kernel_handle(found) &&
				   found.substr(0, sizeof(Identity)) == wanted);
}

std::string signed_handle(const Signer &signer, Holder holder, const Node &node)
{
	std::string handle;

	handle.reserve(sizeof(holder) + node.identity.size() + sizeof(Key));
	handle.append(bytes_of(holder)).append(node.identity);
	handle += bytes_of(signer.sign(handle));
	return handle;
}

/* Empty unless @signer has made @handle. */
std::string_view identity_in(std::string_view handle, const Signer &signer)
{
	constexpr size_t others = sizeof(Holder) + sizeof(Key);

	if (handle.size() < others + sizeof(Identity) ||
	    !signer.has_signed(handle))
		return {};
	return handle.substr(sizeof(Holder), handle.size() - others);
}

} // namespace

std::string Tree::identify(int fd, const struct statx &status)
{
	std::string identity(bytes_of(identity_in(status)));
	KernelHandle handle(MAX_HANDLE_SZ);
	int mount = -1;
	const std::string text =
		name_to_handle_at(fd, "", handle.get(), &mount, AT_EMPTY_PATH) ?
			"" :
			handle.text();
	u64 path;

	if (!text.empty() && mount == mount_id_ &&
	    handle.get()->handle_bytes <= most_kernel_bytes)
		return identity += text;
	qid_path(fd, device_of(status), status.stx_ino, path);
	return identity += bytes_of(Digest{ text.empty() ? Digest::of_nothing :
							   Digest::of_handle,
					    link_hash(path, bytes_in(text)) });
}

/* FUSE gives handles, but most of its servers lose them with the last descriptor. */
bool Tree::can_find(std::string_view identity) const
{
	return opens_handles_ && !is_fuse_ && has_kernel_handle(identity);
}

std::optional<u64> Tree::watched_as(const Node &node) const
{
	if (node.device != device_ || !has_kernel_handle(node.identity))
		return {};
	return ChangeWatches::hash_of_handle(
		device_,
		std::string_view(node.identity).substr(sizeof(Identity)));
}

int Tree::find(std::string_view identity, Services &services, Fd &found)
{
	const std::string_view kernels = identity.substr(sizeof(Identity));
	struct statx status;

	PASS(get_status(root(), "", status));
	if (is_match(identify(root(), status), identity)) {
		found = Fd(fcntl(root(), F_DUPFD_CLOEXEC, 0));
		return errno_of(found.get());
	}
	if (!has_kernel_handle(identity))
		return EPERM;
	{
		const std::lock_guard lock(finding_);
		int error = services.open_by_handle(opened_, kernels, found);

		if (error == EPIPE && !renew_hold(services))
			error = services.open_by_handle(opened_, kernels,
							found);
		opens_handles_ = error != EPERM;
		PASS(error == EPIPE ? EPERM : error);
	}
	PASS(get_status(found.get(), "", status));
	return identity.starts_with(bytes_of(identity_in(status))) ? 0 : ESTALE;
}

int Tree::search(std::string_view identity, Fd &found)
{
	const auto wanted = peek<Identity>(bytes_in(identity));

	/* Another file could then have all that we know of this one. */
	if ((identity.size() == sizeof(Identity) && crossmnt_) ||
	    (type_in(identity) == Digest::of_nothing &&
	     !wanted.generation.get()))
		return ESTALE;
	found = search_.find(
		wanted.inode.get(), [&](int fd, const struct statx &status) {
			return is_match(identify(fd, status), identity);
		});
	return found ? 0 : ESTALE;
}

int LocalFiles::find_in(Tree &tree, std::string_view identity, Fd &found)
{
	const auto search = [&] { return tree.search(identity, found); };
	const int error = tree.find(identity, server_.services, found);

	if (error != EPERM)
		return error;
	return server_.only_uid ? search() : run_as(Credentials(), search);
}

/* Whether it is likely to be wanted again, or would be slow to find. */
bool LocalFiles::is_lasting(const Node &node) const
{
	return S_ISDIR(node.type) || server_.only_uid ||
	       !tree_->can_find(node.identity);
}

void LocalFiles::remember(HeldNode &node)
{
	node = tree_->nodes().add(node, is_lasting(*node), { this });
}

/* It leaves @node as it is if @handle is empty. */
int LocalFiles::find_node(p9::Opaque handle, HeldNode &node)
{
	if (handle.bytes.empty())
		return 0;

	const std::string_view identity =
		identity_in(text_in(handle), signers_->files);
	struct statx status;
	Fd found;

	if (identity.empty())
		return ESTALE;
	if (const int error = tree_->nodes().find(identity, { this }, node);
	    error != ENOENT)
		return error;
	PASS(find_in(*tree_, identity, found));
	PASS(make_node(found.release(), node, status));
	if (!status.stx_nlink)
		return ESTALE;
	remember(node);
	return 0;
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

	lock.unlock();
	if (!tree && server_.trees.open(rule, tree))
		return Job::try_later;
	PASS(find_in(*tree, identity, found));
	lock.lock();
	PASS(open_tree(rule, tree));
	return tree_ == tree ? 0 : Job::try_later;
}

std::string LocalFiles::handle_of(const Node &node) const
{
	return signed_handle(signers_->files, nobody, node);
}

/* After the fields of a reply. With no @fid, it is empty. */
void LocalFiles::put_handle(Operation &op, const Fid *fid) const
{
	std::string handle;

	if (!signers_)
		return;
	if (fid) {
		const u32 flags = fid->file ? fid->file->description->flags :
					      not_open;

		handle = signed_handle(signers_->fids, { fid->uid, flags },
				       *fid->node);
	}
	op.job.reply.append(bytes_in(handle));
	op.job.reply.put(static_cast<u8>(handle.size()));
}

/* It was allowed once, and a change of mode since then must not undo that. */
int LocalFiles::open_again(Operation &op, const Node &node, int flags,
			   Locks::Opened &opened)
{
	const auto attempt = [&] {
		return reopen(node, flags & ~O_TRUNC, opened);
	};

	PASS(begin_open(op, node, flags & ~O_TRUNC));
	return retry_as_root(as_user(op, attempt), attempt);
}

int LocalFiles::restore(Job &job, const Rule &rule)
{
	const auto &request = job.request.as<p9::Trestore>();
	const std::string_view identity =
		handle_keys_ ? identity_in(text_in(request.handle),
					   signers_for(rule.path).fids) :
			       "";

	if (identity.empty())
		return ENOKEY;
	if (fids_.find(request.fid))
		return 0;

	const auto start = peek<Holder>(request.handle.bytes);
	Operation op = { job, job.request, rule.options, start.uid.get(),
			 nullptr };
	Fid fid = { {}, op.uid, nullptr };
	Fd found;
	Qid qid;

	PASS(find_again(rule, identity, found));
	PASS(make_node(found.release(), fid.node, qid));
	if (request.is_open) {
		Locks::Opened opened;

		if (start.flags.get() == not_open)
			return EBADF;
		PASS(open_again(op, *fid.node,
				static_cast<int>(start.flags.get()), opened));
		fid.file = make_open_file(fid.node, std::move(opened));
	}

	const int error = set_fid(op, request.fid, std::move(fid));

	/* Several of its callers may have found it missing at once. */
	return error == EBADF && fids_.find(request.fid) ? 0 : error;
}

} // namespace p9rdmad
