/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Putting page sets into the chip. */
#pragma once

#include "file.hpp"

namespace exp_rcv
{

using hfi1_filedata = exp_rcv_file;

/*
 * Programs up to @count page sets of @tbuf, from set *@tididx on, into the free
 * entries of @grp, and gives each of its other entries a filler write. Appends
 * a TID for each to @tidlist at *@tididx, and sets *@pmapped to their pages,
 * whose pins pass to the entries. Needs the context's lock.
 *
 * Returns the number of entries programmed. Otherwise nothing has changed, and
 * it returns -EINVAL if @count exceeds the group's size, or -ENOMEM or -EFAULT
 * if a set cannot be mapped for the chip.
 */
extern "C" int program_rcvarray(hfi1_filedata *fd, tid_user_buf *tbuf,
				tid_group *grp, u16 count, u32 *tidlist,
				unsigned int *tididx, unsigned int *pmapped);

} // namespace exp_rcv
