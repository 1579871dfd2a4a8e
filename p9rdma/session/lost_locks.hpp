/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * The files on which the mount has lost a lock. Another client may have written to
 * them since. No request shows whether its process believes that it has the lock,
 * and cached pages are written through any fid. So such a file is refused to all,
 * until each fid that had it open is closed.
 */
#pragma once

#include <rdmaxx/table.hpp>
#include <rdmaxx/9p/wire.hpp>

namespace p9rdma
{

/*
 * How many of a request's names are known to be other files than those. By a name,
 * it could remove, replace or truncate a file of which it has no fid.
 */
struct CheckedNames {
	bool lacks_any(u8 type, u64 current_instance)
	{
		const bool has_one = type == tlcreate || type == trename ||
				     type == tunlinkat;

		if (instance != current_instance)
			*this = { .instance = current_instance };
		return count < (type == trenameat ? 2 : has_one);
	}

	u64 instance = 0; /* of the server that said so */
	u8 count = 0;
};

/* Each function needs the mount's lock. A file is the handle of any of its fids. */
class LostLocks {
public:
	Error init()
	{
		return files_.init();
	}

	bool empty() const
	{
		return files_.empty();
	}

	bool has(ConstBytes handle) const
	{
		return !empty() && !handle.empty() &&
		       files_.find(key_of(handle));
	}

	/* A qid's path shows only the inode number, so this may err towards yes. */
	bool may_have(u64 path) const
	{
		const u64 least = path << generation_bits;
		u64 key = least;

		return files_.find_from(key) &&
		       !((key ^ least) >> generation_bits);
	}

	/* It stays only if a fid joins it before prune(). */
	Error add(ConstBytes handle)
	{
		return files_.find_or_add(key_of(handle)) ? Error::none :
							    Error::no_memory;
	}

	/* For an open fid. If its file is one of these, leave() must follow. */
	bool join(ConstBytes handle)
	{
		File *file = empty() ? nullptr : files_.find(key_of(handle));

		if (file)
			file->fids++;
		return file;
	}

	void leave(ConstBytes handle)
	{
		File *file = files_.find(key_of(handle));

		if (file && !--file->fids)
			files_.erase(key_of(handle));
	}

	void prune()
	{
		files_.erase_if([](const File &file) { return !file.fids; });
	}

private:
	/* What is left is the 48 bits of an inode number that a qid's path keeps. */
	static constexpr u32 generation_bits = 16;

	struct File {
		u32 fids = 0;
	};

	static u64 key_of(ConstBytes handle)
	{
		const HandleStart start = decode<HandleStart>(handle).value();

		return start.inode.get() << generation_bits |
		       static_cast<u16>(start.generation.get());
	}

	Table<File> files_;
};

} // namespace p9rdma
