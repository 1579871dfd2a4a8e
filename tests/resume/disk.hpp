/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * The disk beneath a directory. It has only what fsync(), fdatasync() and syncfs()
 * gave it, which the linker diverts here. It has no journal: syncing a file keeps
 * no name, and syncing a directory keeps nothing of the files that it had before.
 */
#pragma once

#include <sys/stat.h>

#include <functional>
#include <map>
#include <string>

#include <tools/p9rdmad/base/system.hpp>

#include "snapshot.hpp"

class Disk {
public:
	/* With all that is in @top now. There is one at a time. */
	explicit Disk(std::string top);
	Disk(const Disk &) = delete;
	~Disk();

	void store_all();
	void store(int fd);
	/* Takes the directory back to what the disk has. Files keep their identity. */
	void forget();
	/* Whether it has a link of its own to that file, which st_nlink counts. */
	bool has_link_to(ino_t number) const;

	/* Before each sync. It may throw, or return an errno. */
	std::function<int()> on_sync = [] { return 0; };
	long syncs = 0;

private:
	struct Inode {
		struct stat status;
		p9rdmad::Fd directory; /* wherever it has moved */
		off_t size = 0;
		std::map<off_t, std::string> data; /* between its holes */
		Xattrs xattrs;
		std::map<std::string, ino_t> names;
	};

	std::string spare_path(ino_t number) const;
	Inode &adopt(const std::string &path, const struct stat &status,
		     int link_flags = 0);
	void store_path(const std::string &path, bool with_all_below);
	void restore(const std::string &path, const Inode &inode);
	void restore_names(const std::string &path, const Inode &inode);

	const std::string top_;
	std::string spares_; /* a link to each file, so that none is freed */
	ino_t root_;
	bool has_new_numbers_ =
		false; /* for directories that were made again */
	std::map<ino_t, Inode> inodes_;
};
