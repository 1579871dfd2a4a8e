/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What the kernel's 9P client gets wrong in an open, and a transport can mend. */
#pragma once

#include <p9rdma/v9fs/boundary.h>
#include <rdmaxx/9p/wire.hpp>

namespace p9rdma
{

/* In the Tlopen or Tlcreate in @message. */
Error adjust_open_flags(const p9rdma_v9fs &client, Bytes message, u8 type);

/*
 * The opens that were failed so that the VFS would look their names up again. It
 * does that once. Needs the mount's lock.
 */
class Retries {
public:
	void expect(u64 file)
	{
		entries_[next_++ % most] = { file, p9rdma_task_id() };
	}

	/* Whether the current task is in one. */
	bool is_expected() const
	{
		return index() < most;
	}

	/* Ends the current task's, if any. Returns whether it was for @file. */
	bool finish(u64 file)
	{
		const u32 at = index();

		return at < most && take(entries_[at]).file == file;
	}

private:
	static constexpr u32 most = 64;

	struct Entry {
		u64 file;
		u32 task;
	};

	u32 index() const
	{
		const u32 used = min<u64>(next_, most);
		const u32 task = used ? p9rdma_task_id() : 0;

		for (u32 at = 0; at < used; at++) {
			if (entries_[at].task == task)
				return at;
		}
		return most;
	}

	Entry entries_[most]{};
	u64 next_ = 0;
};

/*
 * For a Tlopen or Tlcreate of @fid that has its reply. Makes that ESTALE if the name
 * that was opened no longer leads to the file. Without the lock.
 */
Error check_opened_name(p9rdma_v9fs &client, p9rdma_call &call, u32 fid);

} // namespace p9rdma
