/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * One of the requests in Documentation/reference/9p-fs.md. Their client checks no
 * permission, so none of the allowances that are made for the kernel's apply.
 */
#pragma once

#include "local_files.hpp"

struct dirent64;

namespace p9rdmad
{

/* Everything here returns an errno. */
class LocalFiles::FsCall {
public:
	FsCall(LocalFiles &files, Operation &op)
		: files_(files), op_(op),
		  since_(files.server_.delegations.changes())
	{
	}

	int serve();

private:
	/* A file, and what it was like when it was found. */
	struct Found {
		HeldNode node;
		struct statx status;
		int fd = -1; /* if it is open */
	};

	/* The last is for a file that has no writer but this mount. */
	enum class Offer : u8 { none, delegation, to_sole_writer };

	template <typename T> const T &request() const
	{
		return op_.request.as<T>();
	}

	/* fs_call.cpp */
	int dispatch();
	int describe(const Found &file, p9::Status &status, Offer offer);
	void put_entry(const Node &node, const p9::Status &status);
	int put_entry(const Found &file, Offer offer);
	int put_status(const HeldNode &node, Offer offer = Offer::none);

	/* fs_delegating.cpp */
	std::optional<Delegations::Facts> examine(const Found &file,
						  Offer offer);
	u8 permissions(const Found &file,
		       const Delegations::Facts &facts) const;
	u8 delegate(const Found &file, u64 inode, Offer offer);

	/* fs_writeback.cpp */
	WriteLease lease_for_writes(const Fid &fid);
	u8 delegate_writes(const Fid &fid, const p9::Status &status,
			   WriteLease lease);
	int check_writeback(std::optional<WriteLease> &lease);
	int write_back();

	/* fs_listing.cpp */
	int put_listed(const dirent64 &name, bool wants_entry, Encoder &out);
	int list();

	/* fs_names.cpp. The directory is the operation's node, unless one is given. */
	int find(const std::string &name, Found &found, bool is_shown = false);
	mode_t masked(mode_t mode, mode_t umask) const;
	int find_parent(Found &found);
	int look_up();
	int make();
	int link();
	int replace(const HeldNode &directory, const std::string &name,
		    const std::function<int()> &work);
	int rename();
	int unlink();

	/* fs_opening.cpp */
	int description_flags() const;
	int finish_open(Fid fid, const struct statx &status, u8 flags);
	int create(const char *name, int how);
	int open_description(const Node &node, Locks::Opened &opened);
	int open_found(const Found &found);
	int open_name(const std::string &name);
	int open();

	/* fs_attributes.cpp */
	int set_attributes();
	int check_access();
	int get_xattr();
	int set_xattr();

	/* fs_data.cpp */
	int descriptor() const;
	void note_data_change();
	int read(int fd);
	int read_file();
	int append();
	int allocate();
	int seek();
	int copy();

	LocalFiles &files_;
	Operation &op_;
	u64 since_; /* for Delegations::Mount::grant() */
	Caller caller_;
	HeldNode second_node_;
};

} // namespace p9rdmad
