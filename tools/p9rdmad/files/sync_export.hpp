/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Putting all of an export on its disk, for the server and the supervisor alike. */
#pragma once

#include <tools/p9rdmad/base/system.hpp>

namespace p9rdmad
{

/*
 * @top is its directory, open for reading, or none if that cannot be had. Nor is
 * there a descriptor for the other file systems of @crossmnt. Returns an errno.
 */
inline int sync_export(const Fd &top, bool crossmnt)
{
	if (crossmnt || !top)
		sync();
	if (!top)
		return 0;
	if (syncfs(top.get()))
		return errno;
	/* In older kernels, only this tells of an ext4 that has shut down. */
	return fsync(top.get()) && errno == EIO ? EIO : 0;
}

} // namespace p9rdmad
