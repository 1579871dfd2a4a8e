/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Answers one mount's requests from the server's own files. */
#pragma once

#include "delegations.hpp"
#include "fids.hpp"
#include "file_system.hpp"
#include "tree.hpp"
#include "users.hpp"
#include "versions.hpp"

namespace p9rdmad
{

/* What all mounts have in common. */
struct FileServer {
	Services &services;
	Trees trees;
	Users users;
	/* Of a server that cannot change user, and so serves its own alone. */
	std::optional<u32> only_uid;
	Limit descriptors; /* one for a fid, and one for each description */
	Delegations delegations{ services, 1 << 16 };
	Limit locks{ 1024, 256 << 10 };
	Limit xattr_bytes{ 256 << 10, 256 << 20 };
	LockWatches lock_watches{};
	Versions versions{};
	PerFile<AppendTurn> append_turns{};
	/* Between the requests of one append. */
	AppendTurn::Clock::duration longest_append_pause =
		std::chrono::seconds(10);
	/* A request that waits for a recall keeps a credit, which its client's answers may need. */
	Delegations::Clock::duration patience = std::chrono::milliseconds(100);
	u64 least_room = 256 << 20; /* on a disk, for writes to be gathered */
};

class LocalFiles final : public FileSystem, Resumable {
public:
	/* With @handle_keys, its replies have handles. */
	LocalFiles(FileServer &server, std::string client,
		   const std::optional<HandleKeys> &handle_keys = {});

	int attach(Job &job, const Rule &rule,
		   const std::string &path) override;
	int serve(Job &job, const ExportOptions &options) override;

	Resumable *resumable() override
	{
		return this;
	}

private:
	using HeldNode = Nodes::Held;

	class FsCall;

	/* The user of a fid that is good only for what anybody may know. */
	static constexpr u32 no_access = ~2U;

	struct Location {
		Fd directory; /* O_PATH */
		std::string name;
	};

	struct Operation {
		Job &job;
		const Request &request;
		const ExportOptions &options;
		u32 uid;
		Fids::Held fid;
		/* What it is about: the fid's, unless it has a handle. */
		HeldNode node{};
		const Caller *caller = nullptr; /* if more than @uid is known */
		const Credentials *user = nullptr; /* while it runs as one */
		/* What must be on the disk before the reply. */
		Locks::Opened changed_file{};
		std::array<HeldNode, 2> changed_nodes{};
		std::optional<Delegations::Change> change{}; /* until then */

		void note_change(HeldNode one, HeldNode other = {})
		{
			if (other && other->is_same(*one))
				other.reset();
			if (options.sync)
				changed_nodes = { std::move(one),
						  std::move(other) };
		}

		int fd() const
		{
			return node->fd.get();
		}
	};

	/* local_files.cpp. Everything here returns an errno. */
	int admit(u32 uid, const ExportOptions &options);
	int identify(const p9::Tattach &request, const ExportOptions &options,
		     u32 &uid);
	struct Signers {
		Signer fids, files;
	};

	Signers signers_for(const std::string &export_path) const;
	int open_tree(const Rule &rule, std::shared_ptr<Tree> opened = {});
	int find_root(Operation &op, const Rule &rule, const std::string &path,
		      HeldNode &root);
	bool needs_user(const Operation &op) const;
	int as_user(Operation &op, const std::function<int()> &work);
	int retry_as_root(int error, const std::function<int()> &work) const;
	int await_turn(const Operation &op);
	int run(Operation &op, const std::function<int()> &work);
	int dispatch(Operation &op);
	int charge_descriptor(Charge &charge);
	int make_node(int fd, HeldNode &node, struct statx &status);
	int make_node(int fd, HeldNode &node, Qid &qid);
	int set_fid(const Operation &op, u32 number, Fid fid);
	bool has_fid(u32 number) override;
	bool has_no_fids() override;
	bool appends(u32 number) override;

	/* commit.cpp */
	Fd open_to_read(int fd) const;
	int commit_node(const Node &node) const;
	int commit(Operation &op) const;
	int sync_all(const ExportOptions &options);

	/* recalling.cpp */
	struct ChangedName {
		const Node &directory;
		const char *name = nullptr; /* if it may lead to a file */
		u64 known = 0; /* as in Tunlink */
		bool is_removed = false; /* that file, or else it is moved */
	};

	int give_way(const Operation &op) const;
	int await_writer(const Operation &op, FileId id,
			 Delegations::Awaited awaited);
	int await_writer(const Operation &op, const Node &node,
			 Delegations::Awaited awaited);
	int step_to_current(const Operation &op, const std::string &name,
			    HeldNode &node, struct statx &status);
	int begin_change(Operation &op, const Node *file,
			 std::initializer_list<ChangedName> names = {});
	int begin_open(Operation &op, const Node &node, int flags);
	bool may_delegate();
	int notify(Job &job, const ExportOptions &options);
	void set_waker(std::function<void()> waker) override;
	void end_lease() override;
	std::shared_ptr<const DelegationCounts> delegation_counts() override;

	/* walking.cpp */
	int step(const std::string &name, HeldNode &node, struct statx &status);
	int step(const std::string &name, HeldNode &node, Qid &qid);
	int step_to_known(const std::string &name, HeldNode &node, Qid &qid,
			  u32 &uid);
	int walk(Operation &op);
	int locate(const Node &node, Location &location);
	int locate(const Node &node, HeldNode &directory, std::string &name);
	std::optional<u64> link_of(const Node &node);

	/* names.cpp */
	static int with_group(Operation &op, u32 group, mode_t mode,
			      const std::function<int(mode_t)> &make);
	int finish_making(Operation &op, const std::string &name,
			  bool can_be_opened);
	int make_directory(Operation &op);
	int make_symlink(Operation &op);
	int make_special(Operation &op);
	int find_second(const Operation &op, HeldNode &node);
	int add_name(Operation &op, const HeldNode &file, p9::Name name);
	int link(Operation &op);
	int move_name(Operation &op, const HeldNode &from,
		      const std::string &name, p9::Name new_name);
	int rename_at(Operation &op);
	static int remove_name(Operation &op, const std::string &name,
			       u32 flags);
	int unlink_at(Operation &op);
	int rename(Operation &op);
	int remove(Operation &op);
	static int read_link(Operation &op);

	/* opening.cpp */
	static int open_flags(u32 flags, const ExportOptions &options);
	int reopen(const Node &node, int flags, Locks::Opened &opened);
	std::shared_ptr<OpenFile> make_open_file(const HeldNode &node,
						 Locks::Opened opened);
	int finish_open(Operation &op, Fid fid, Qid qid,
			std::optional<u64> link = {});
	int open(Operation &op);
	int open_node(Operation &op, u32 flags, const HeldNode &node, Qid qid,
		      std::optional<u64> link = {});
	int create(Operation &op);
	int make_file(Operation &op, const char *name, int flags, mode_t mode,
		      Fid &fid, struct statx &status);
	int create_new(Operation &op, const std::string &name);

	/* locking.cpp */
	Locks::Opened open_for_locks(Operation &op, int access);
	int check_delegated_lock(Operation &op);
	int try_lock(Operation &op);
	int await_lock(Operation &op);
	int lock(Operation &op);
	static int test_lock(Operation &op);

	/* data.cpp */
	static int read(Operation &op);
	int write(Operation &op);
	int read_directory(Operation &op);
	static int sync(Operation &op);

	/* attributes.cpp */
	int get_attributes(Operation &op);
	int apply_attributes(Operation &op, const Attributes &set);
	int set_attributes(Operation &op, const Attributes &set);
	static int get_usage(Operation &op);

	/* xattrs.cpp */
	static ssize_t fetch_xattr(int fd, const std::string &name, Bytes room);
	int make_xattr(u64 size, std::shared_ptr<Xattr> &xattr);
	int walk_xattr(Operation &op);
	int create_xattr(Operation &op);
	static int move_xattr(Operation &op);
	int store_xattr(Operation &op);

	/* handles.cpp */
	std::string handle_of(const Node &node) const;
	void put_handle(Operation &op, const Fid *fid) const;
	bool is_lasting(const Node &node) const;
	void remember(HeldNode &node);
	int find_in(Tree &tree, std::string_view identity, Fd &found);
	int find_node(p9::Opaque handle, HeldNode &node);
	int open_again(Operation &op, const Node &node, int flags,
		       Locks::Opened &opened);
	int find_again(const Rule &rule, std::string_view identity, Fd &found);
	int restore(Job &job, const Rule &rule) override;

	/* handover.cpp */
	void save(Saver &out) override;
	void load(Loader &in) override;
	void load_open_file(Loader &in, Fid &fid,
			    std::vector<Locks::Opened> &met);

	FileServer &server_;
	const std::string client_;
	const std::optional<HandleKeys> handle_keys_;
	MountLimit descriptors_, locks_, xattr_bytes_;
	std::atomic<u32> lock_waiters_ = 0;
	LockEvents lock_events_;

	std::mutex attaching_;
	/* Set before there is any fid, and never again. */
	std::shared_ptr<Tree> tree_;
	std::string export_path_;
	std::optional<Signers> signers_;
	std::string root_path_;
	HeldNode root_;

	/* If it resumes. After the tree, whose file system it watches. */
	std::optional<Delegations::Mount> delegations_;
	std::atomic<bool> has_logged_refusal_ = false;
	PerFile<Inode> inodes_;
	Fids fids_;
	std::map<u32, Fids::Held>
		saved_; /* so that no late job closes their files */
};

/* As the calling thread's user. */
bool may_access(int fd, int mode);

inline int errno_of(long result)
{
	return result < 0 ? errno : 0;
}

} // namespace p9rdmad
