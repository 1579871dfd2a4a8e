/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Bytes and descriptors, over a socket between processes of ours. */
#pragma once

#include <span>
#include <vector>

#include <tools/p9rdmad/base/archive.hpp>

namespace p9rdmad
{

/* @fd may be negative, for none. */
bool send_fd_message(const Fd &socket, std::string bytes, int fd,
		     int flags = 0);
/* Empty at the end. */
std::string receive_fd_message(const Fd &socket, Fd &passed);

/* These throw. One descriptor that holds all of an archive, until it is unpacked. */
Fd pack_archive(const Saver &saved);
Loader unpack_archive(const Fd &packed);

} // namespace p9rdmad
