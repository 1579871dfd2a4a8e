/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * Does each operation on one of two mounts, as the VFS would, and then by system calls
 * in a local directory. It throws std::runtime_error if they differ by more than
 * Documentation/guide/resuming.md allows.
 */
#pragma once

#include "simulation.hpp"

struct Process {
	int mount;
	p9rdmad::Credentials user;
	mode_t umask;
	/* For each local file, a description that stands in for it in record locks. */
	std::map<ino_t, p9rdmad::Fd> lockers{};
};

struct LockRequest {
	enum Kind { record, description, flock };

	Kind kind;
	p9rdma_lock_type type;
	u64 first = 0, last = INT64_MAX;
};

struct Descriptor {
	Process &process;
	u32 flags;
	p9rdma_opening remote{};
	p9rdmad::Fd local{};
	ino_t inode = 0; /* the local one */
	bool may_be_lost = false; /* by a server, and not restored since */
	bool has_had_name = false;
	p9rdma_lock_type flock_type = P9RDMA_UNLOCKED;
	std::optional<LockRequest> awaited{};
	FakeWaiter waiter{};
};

class Comparison : public Simulation {
public:
	using Path = std::string;

	/* The first mount takes several requests for more than this. */
	static constexpr u32 most_data = 16384;

	/* Only root can have the server switch between users. */
	explicit Comparison(bool switches);
	~Comparison() override;

	/*
	 * Each operation returns its errno, or 0. So does one that a crash cut short,
	 * if it was done; and if not, -1.
	 */

	/* comparison_names.cpp */

	int make(Process &who, const Path &path, mode_t mode,
		 const std::string &target = "");
	int link(Process &who, const Path &from, const Path &to);
	int link(Descriptor &file, const Path &to);
	int remove(Process &who, const Path &path, bool is_directory);
	int rename(Process &who, const Path &from, const Path &to, u32 flags);
	int read_link(Process &who, const Path &path);
	int list(Process &who, const Path &path);
	int stat(Process &who, const Path &path);
	int statfs(Process &who, const Path &path);
	int access(Process &who, const Path &path, int wanted);
	/* One of the mode, the owner, the size and the time of modification. */
	int change(Process &who, const Path &path,
		   const p9rdma_changes &changes);
	/* With no @name, the list. */
	int get_xattr(Process &who, const Path &path, const std::string &name,
		      u32 room);
	/* With no @value, it is removed. */
	int set_xattr(Process &who, const Path &path, const std::string &name,
		      const std::optional<Data> &value, int flags = 0);

	/* comparison_files.cpp */

	/* What it opens is the last of @descriptors. */
	int open(Process &who, const Path &path, u32 flags, mode_t mode = 0666);
	void close(Descriptor &file);
	int stat(Descriptor &file);
	int read(Descriptor &file, u64 offset, u32 size, bool submits = false);
	int write(Descriptor &file, u64 offset, const Data &data,
		  bool submits = false);
	int append(Descriptor &file, const Data &data);
	int truncate(Descriptor &file, u64 size);
	int allocate(Descriptor &file, int mode, u64 offset, u64 length);
	int seek(Descriptor &file, u64 offset, bool for_hole);
	int copy(Descriptor &to, u64 offset, Descriptor &from, u64 from_offset,
		 u64 length);
	int sync(Descriptor &file);

	/* comparison_locks.cpp */

	/* One that @waits is taken once it is free, after some later operation. */
	int lock(Descriptor &file, const LockRequest &lock, bool waits = false);
	int test_lock(Descriptor &file, const LockRequest &lock);

	/* comparison.cpp */

	/* Each fault must be told of, with @step if it comes within a request. */
	void note_fault(Fault fault, Step step = Step::sent);
	/* Between operations: deals with lost files, and with locks that are free. */
	void settle();
	void compare_trees();
	/* In the local directory, with "" for itself. */
	std::vector<std::pair<Path, mode_t>> paths() const;

	std::deque<Process> processes;
	std::list<Descriptor> descriptors;
	/* How often each operation has succeeded, and each thing of note happened. */
	std::map<std::string, long> tally;

private:
	/* What an operation throws if it fails. */
	struct Failure {
		int error;
	};

	/* Returns what must be the same on both sides. */
	using Side = std::function<std::string()>;

	struct Operation {
		std::string name, details;
		Process &who;
		Side remote, local;
		bool is_only_once = false;
		std::vector<Descriptor *> files{};
		/* Makes the local side as the server left it. Returns whether it was done. */
		std::function<bool()> catch_up{};
	};

	using Outcome = std::pair<int, std::string>;

	/* For the engine's results, and for those of system calls. */
	static int must(int result);
	static long sys(long result);
	static std::string text_for(const p9rdma_status &status);
	static std::string text_for(const struct stat &status);
	static struct stat status_of(const p9rdmad::Fd &file);
	static Path parent_of(const Path &path);
	static std::string_view name_of(const Path &path);

	FakeFs &fs_of(const Process &who);
	p9rdma_entry find(const Process &who, const Path &path);
	p9rdmad::Fd find_locally(const Path &path) const;
	std::string with_links(const p9rdma_status &status) const;
	std::string open_locally(const Path &path, mode_t mode,
				 Descriptor &file) const;

	int compare(const Operation &operation);
	static Outcome attempt(const Side &side);
	Outcome attempt_locally(const Process &who, const Side &side) const;
	bool is_allowed(const Operation &operation, int error) const;
	bool find_out(const Operation &operation);
	bool is_gone(const Descriptor &file) const;
	void close_if_gone();
	[[noreturn]] void fail(const std::string &why) const;

	p9rdma_lock describe(Descriptor &file, const LockRequest &lock) const;
	int locker_of(Descriptor &file, const LockRequest &lock) const;
	bool is_free(Descriptor &file, const LockRequest &lock) const;
	void stop_waiting(Descriptor &file);
	void unlock_all(Descriptor &file);
	void wake_waiters();

	const bool switches_;
	Scratch local_;
	FakeFs *mounts_[2];
	bool is_in_doubt_[2] = {}; /* what it sends may be refused as uncertain */
	int active_ = 0;
	long losses_ = 0; /* of the server's process */
	std::set<ino_t>
		allocated_; /* the local files that fallocate() has added to */
	std::deque<std::string> history_;
};
