/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Putting page sets into the chip. */
#pragma once

#include "file.hpp"

namespace exp_rcv
{

using hfi1_filedata = exp_rcv_file;

/**
 * program_rcvarray - program a buffer's page sets into one RcvArray group
 * @fd: the open file that will own the entries
 * @tbuf: the pinned buffer, cut into page sets
 * @grp: the group. Each entry of it that is not programmed gets a filler write.
 * @count: the most sets to program, into the group's free entries
 * @tidlist: gets a TID for each, from index *@tididx on
 * @tididx: the first set to program; advanced past the last
 * @pmapped: set to the number of pages programmed, whose pins pass to the
 *	entries
 *
 * Context: May sleep. Needs the context's lock.
 * Return: The number of entries programmed. Otherwise nothing has changed, and
 * it is -EINVAL if @count exceeds the group's size or *@tididx the number of
 * sets, or -ENOMEM or -EFAULT if a set cannot be mapped for the chip.
 */
extern "C" int program_rcvarray(hfi1_filedata *fd, tid_user_buf *tbuf,
				tid_group *grp, u16 count, u32 *tidlist,
				unsigned int *tididx, unsigned int *pmapped);

} // namespace exp_rcv
