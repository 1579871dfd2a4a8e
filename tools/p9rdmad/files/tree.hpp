/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* An export that is in use, and the qids of its files. */
#pragma once

#include <sys/stat.h>

#include <map>
#include <mutex>

#include <tools/p9rdmad/base/archive.hpp>

#include "kernel_handle.hpp"
#include "nodes.hpp"
#include "search.hpp"
#include "services.hpp"

namespace p9rdmad
{

/* For any thread. */
class Tree {
public:
	Tree(OpenedExport opened, const Rule &rule, NodeBudget &budget);

	int root() const
	{
		return opened_.root.get();
	}

	/* Whether it is one file system, that never asks who uses an open file. */
	bool is_local() const
	{
		return is_local_;
	}

	/* Whether the kernel tells of each change to its files. */
	bool can_be_watched() const
	{
		return can_be_watched_;
	}

	dev_t device() const
	{
		return device_;
	}

	/* Whether no write is likely to be refused for want of space, in the next second. */
	bool has_room(u64 least_room);

	/* As Services::watch_export(). */
	int watch(Services &services, Fd &group);

	/* Whether it is a mount that is attached nowhere, so that its path stays "/". */
	bool is_detached() const
	{
		return is_detached_;
	}

	Nodes &nodes()
	{
		return nodes_;
	}

	/* With O_PATH, and never out of @directory. -1 and errno if it fails. */
	int open_beneath(int directory, const char *path, int flags) const;

	/* These return an errno. @fd is any file on that device. */
	int qid_path(int fd, dev_t device, u64 inode, u64 &path);
	int qid_of(int fd, const struct statx &status, Qid &qid);

	/* handles.cpp. What tells that file from any other, even after a reboot. */
	std::string identify(int fd, const struct statx &status);
	/* Whether find() is likely to do without search(). */
	bool can_find(std::string_view identity) const;
	/* How a notification names it; nothing if none would. */
	std::optional<u64> watched_as(const Node &node) const;
	/* With O_PATH. ESTALE if it has gone, and EPERM if search() must be used. */
	int find(std::string_view identity, Services &services, Fd &found);
	/* The same, but it reads directories as the calling thread's user. */
	int search(std::string_view identity, Fd &found);

	/* handover.cpp */
	void save(Saver &out);

private:
	using PrefixKey = std::pair<dev_t, u16>; /* and an inode's top bits */

	void add_prefix(u16 prefix, const PrefixKey &key);

	friend class Trees;

	/* With finding_ held. */
	int renew_hold(Services &services);
	void review(Services &services);

	OpenedExport opened_; /* only its hold changes, under finding_ */
	const std::string path_;
	int mount_id_ = -1;
	std::mutex finding_;
	const bool crossmnt_;
	bool is_local_ = false, is_fuse_ = false, is_detached_ = false;
	bool can_be_watched_ = false;
	dev_t device_ = 0;
	std::atomic<bool> opens_handles_ = true; /* until that is refused */
	std::atomic<bool> had_room_ = false;
	std::atomic<Nodes::Clock::time_point> room_known_until_{};
	Search search_{ *this };
	Nodes nodes_; /* after the hold, so that they are closed first */

	std::mutex mutex_;
	std::map<u16, PrefixKey> prefixes_;
	std::map<PrefixKey, u16> prefix_of_;
};

/* Lets an export's mounts share a tree. For any thread. */
class Trees {
public:
	explicit Trees(Services &services, size_t most_nodes = 256)
		: services_(services), budget_{ most_nodes }
	{
	}

	/* Of the directory that is at the rule's path now. Returns an errno. */
	int open(const Rule &rule, std::shared_ptr<Tree> &tree);
	/* May wait. Replaces the holds that have been lost, and drops idle nodes. */
	void review(Nodes::Clock::time_point now = Nodes::Clock::now());
	/* What Tree::save() wrote. Throws. */
	std::shared_ptr<Tree> load(Loader &in);

private:
	Services &services_;
	NodeBudget budget_;
	std::mutex mutex_;
	std::map<std::string, std::weak_ptr<Tree>> trees_;
};

/* Of the file itself if @name is empty, and never of a link's target. */
int get_status(int fd, const char *name, struct statx &status);
/* What the kernel calls that file now. */
int path_of(int fd, std::string &path);
dev_t device_of(const struct statx &status);
/* Differs between files that had one inode number in turn. */
u32 generation_of(const struct statx &status);

} // namespace p9rdmad
