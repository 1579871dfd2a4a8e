// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Attaching, and running each request as whom it must. */
#include "local_files.hpp"

#include <tools/p9rdmad/base/log.hpp>

#include "fs_call.hpp"
#include "user_thread.hpp"

namespace p9rdmad
{
namespace
{

/* Of an extended attribute: whether reading it needs no permission. */
bool is_public(std::string_view name)
{
	return name == "security.capability" ||
	       name.starts_with("system.posix_acl_");
}

} // namespace

bool may_access(int fd, int mode)
{
	return !faccessat(fd, "", mode, AT_EACCESS | AT_EMPTY_PATH);
}

LocalFiles::LocalFiles(FileServer &server, std::string client,
		       const std::optional<HandleKeys> &handle_keys)
	: server_(server), client_(std::move(client)),
	  handle_keys_(handle_keys), descriptors_(server.descriptors),
	  locks_(server.locks), xattr_bytes_(server.xattr_bytes),
	  lock_events_(server.lock_watches)
{
	if (handle_keys_)
		delegations_.emplace(
			server.delegations,
			Signer(handle_keys_->fids).sign("delegations"),
			client_);
}

int LocalFiles::charge_descriptor(Charge &charge)
{
	charge = Charge(descriptors_, 1);
	if (charge)
		return 0;
	log_limited(client_ + ": it has had its share of fids and open files");
	return EMFILE;
}

/* Takes over @fd, which is what an open with O_PATH returned. */
int LocalFiles::make_node(int fd, HeldNode &node, struct statx &status)
{
	Fd owned(fd);

	PASS(errno_of(fd));
	PASS(get_status(fd, "", status));
	node = std::make_shared<const Node>(Node{
		std::move(owned), static_cast<mode_t>(status.stx_mode & S_IFMT),
		device_of(status), status.stx_ino,
		signers_ ? tree_->identify(fd, status) : "" });
	return 0;
}

int LocalFiles::make_node(int fd, HeldNode &node, Qid &qid)
{
	struct statx status;

	PASS(make_node(fd, node, status));
	return tree_->qid_of(fd, status, qid);
}

/* @number is the request's own fid, or one that is not in use. */
int LocalFiles::set_fid(const Operation &op, u32 number, Fid fid)
{
	if (!fid.charge)
		PASS(charge_descriptor(fid.charge));
	return fids_.set(number, number == op.request.fid ? op.fid : nullptr,
			 std::move(fid));
}

bool LocalFiles::has_fid(u32 number)
{
	return bool(fids_.find(number));
}

bool LocalFiles::has_no_fids()
{
	return fids_.empty();
}

bool LocalFiles::appends(u32 number)
{
	const Fids::Held fid = fids_.find(number);

	return fid && fid->file && fid->file->description->flags & O_APPEND;
}

int LocalFiles::as_user(Operation &op, const std::function<int()> &work)
{
	Credentials user;

	if (op.user || server_.only_uid)
		return work();
	if (op.uid == no_access)
		return EACCES;
	PASS(op.caller ?
		     server_.users.credentials(*op.caller, op.options, user) :
		     server_.users.credentials(op.uid, op.options, user));
	op.user = &user;

	const int error = run_as(user, work);

	op.user = nullptr;
	return error;
}

/* If @error is a refusal to the user, and this server can do more. */
int LocalFiles::retry_as_root(int error, const std::function<int()> &work) const
{
	if (server_.only_uid || (error != EACCES && error != EPERM))
		return error;
	return run_as(Credentials(), work);
}

/*
 * Whoever mounts is root there, and could claim any ID; so a server of one user
 * takes root for that user.
 */
int LocalFiles::admit(u32 uid, const ExportOptions &options)
{
	int error = 0;

	if (!server_.only_uid)
		error = server_.users.admit(uid, options);
	else if (uid && uid != no_uid && uid != server_.only_uid &&
		 !options.all_squash)
		error = EACCES;
	if (error == EACCES)
		log_limited(client_ + ": user " + std::to_string(uid) +
			    (server_.only_uid ?
				     " is not the one who started p9rdmad" :
				     " is not in the user database"));
	return error;
}

/* A mount's first attach has a name and no number. */
int LocalFiles::identify(const p9::Tattach &request,
			 const ExportOptions &options, u32 &uid)
{
	uid = request.uid;
	if (!server_.only_uid && uid == no_uid)
		PASS(server_.users.uid_of(text_in(request.uname), uid));
	return admit(uid, options);
}

LocalFiles::Signers
LocalFiles::signers_for(const std::string &export_path) const
{
	return { Signer(Signer(handle_keys_->fids).sign(export_path)),
		 Signer(Signer(handle_keys_->files).sign(export_path)) };
}

/* With attaching_ held. */
int LocalFiles::open_tree(const Rule &rule, std::shared_ptr<Tree> opened)
{
	if (tree_)
		return export_path_ == rule.path ? 0 : EACCES;
	if (!opened)
		PASS(server_.trees.open(rule, opened));
	tree_ = std::move(opened);
	export_path_ = rule.path;
	if (handle_keys_)
		signers_ = signers_for(rule.path);
	return 0;
}

/* All of a mount's users get the directory that its first attach found. */
int LocalFiles::find_root(Operation &op, const Rule &rule,
			  const std::string &path, HeldNode &root)
{
	const std::lock_guard lock(attaching_);
	const std::string within = "./" + path.substr(rule.path.size());
	Qid qid;

	if (root_ && path == root_path_) {
		root = root_;
		return 0;
	}
	PASS(open_tree(rule));
	if (path == rule.path) {
		PASS(make_node(fcntl(tree_->root(), F_DUPFD_CLOEXEC, 0), root,
			       qid));
	} else if (const int error = as_user(op, [&] {
			   return make_node(tree_->open_beneath(tree_->root(),
								within.c_str(),
								O_DIRECTORY),
					    root, qid);
		   })) {
		return error == EXDEV ? EACCES : error;
	}
	if (!root_) {
		root_ = root;
		root_path_ = path;
	}
	return 0;
}

int LocalFiles::attach(Job &job, const Rule &rule, const std::string &path)
{
	Operation op = { job, job.request, rule.options, no_uid, nullptr };
	struct statx status;
	HeldNode root;
	Qid qid;

	PASS(identify(job.request.as<p9::Tattach>(), rule.options, op.uid));
	PASS(find_root(op, rule, path, root));
	PASS(as_user(op,
		     [&] { return get_status(root->fd.get(), "", status); }));
	PASS(tree_->qid_of(root->fd.get(), status, qid));

	Fid fid = { {}, op.uid, root };

	job.reply.put(p9::Rattach{ qid });
	put_handle(op, &fid);
	return set_fid(op, job.request.fid, std::move(fid));
}

/*
 * The rest use only what a descriptor grants, or what anybody may know. They run
 * with no privilege at all, which saves passing them to another thread and back.
 */
bool LocalFiles::needs_user(const Operation &op) const
{
	const Request &request = op.request;
	const bool asks_who = !tree_->is_local() && op.uid != no_access;

	switch (request.type) {
	case tclunk:
		return op.fid->xattr && op.fid->xattr->name;
	case twalk:
		return request.as<p9::Twalk>().names.count &&
		       op.uid != no_access;
	case txattrcreate:
		return false;
	case txattrwalk:
		return asks_who ||
		       !is_public(text_in(request.as<p9::Txattrwalk>().name));
	case tgetxattr:
		return asks_who ||
		       !is_public(text_in(request.as<p9::Tgetxattr>().name));
	case tgetattr:
	case tstatfs:
	case treadlink:
	case tstatx:
	case tfstatfs:
	case treadlinkat:
		return asks_who;
	case twriteback:
		return asks_who ||
		       request.as<p9::Twriteback>().attributes.valid;
	case tfallocate:
	case tcopy:
		return true;
	default:
		return asks_who || request.fid_use != p9::FidUse::open;
	}
}

int LocalFiles::serve(Job &job, const ExportOptions &options)
{
	const Request &request = job.request;

	if (request.type == tversion)
		return 0;
	if (request.type == tsyncfs)
		return sync_all(options);
	if (request.type == tnotify)
		return delegations_ ? notify(job, options) : EOPNOTSUPP;

	Operation op = { job, request, options, no_uid,
			 request.ends_fid() ? fids_.remove(request.fid) :
					      fids_.find(request.fid) };

	if (!op.fid)
		return EBADF;
	op.uid = op.fid->uid;
	op.node = op.fid->node;
	if (op.fid->file && op.fid->file->opener)
		op.caller = &*op.fid->file->opener;

	std::optional<Delegations::Mount::Serving> serving;

	if (delegations_)
		serving.emplace(*delegations_);
	PASS(await_turn(op));
	if (request.has(p9::needs_resuming))
		return FsCall(*this, op).serve();
	return run(op, [&] { return dispatch(op); });
}

/* Behind others' gathered writes; or its own client's learning which locks it has lost. */
int LocalFiles::await_turn(const Operation &op)
{
	const u8 type = op.request.type;

	if (type == tclunk || type == tlock || type == twriteback)
		return 0;
	if (!op.fid->file)
		return await_writer(op, *op.node, Delegations::of_others);
	return delegations_ && delegations_->is_revoked() ? Job::try_later : 0;
}

/* Does @work as whom it must, and commits what that has changed. */
int LocalFiles::run(Operation &op, const std::function<int()> &work)
{
	const auto perform = [&] {
		PASS(work());
		op.change.reset();
		return op.changed_file || op.changed_nodes.front() ?
			       commit(op) :
			       0;
	};

	return needs_user(op) ? as_user(op, std::ref(perform)) : perform();
}

int LocalFiles::dispatch(Operation &op)
{
	const Request &request = op.request;
	const u8 type = request.type;
	const Fid &fid = *op.fid;

	if (fid.xattr && type == tclunk)
		return fid.xattr->name ? store_xattr(op) : 0;
	if (fid.xattr)
		return type == tread || type == twrite ? move_xattr(op) : EBADF;
	if (request.fid_use ==
	    (fid.file ? p9::FidUse::unopened : p9::FidUse::open))
		return EBADF;
	switch (type) {
	/* clang-format off */
	case tstatfs:		return get_usage(op);
	case tlopen:		return open(op);
	case tlcreate:		return create(op);
	case tsymlink:		return make_symlink(op);
	case tmknod:		return make_special(op);
	case tmkdir:		return make_directory(op);
	case trename:		return rename(op);
	case treadlink:		return read_link(op);
	case tgetattr:		return get_attributes(op);
	case tsetattr:		return set_attributes(op, request.as<p9::Tsetattr>().attributes);
	case txattrwalk:	return walk_xattr(op);
	case txattrcreate:	return create_xattr(op);
	case treaddir:		return read_directory(op);
	case tfsync:		return sync(op);
	case tlock:		return lock(op);
	case tgetlock:		return test_lock(op);
	case tlink:		return link(op);
	case trenameat:		return rename_at(op);
	case tunlinkat:		return unlink_at(op);
	case twalk:		return walk(op);
	case tread:		return read(op);
	case twrite:		return write(op);
	case tclunk:		return 0;
	case tremove:		return remove(op);
	default:		return EOPNOTSUPP;
		/* clang-format on */
	}
}

} // namespace p9rdmad
