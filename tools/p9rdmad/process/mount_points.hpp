/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Where file systems should be mounted, and whether they are. */
#pragma once

#include <string>
#include <vector>

namespace p9rdmad
{

/* The mount points in /etc/fstab that need nobody's command, but for the root. */
std::vector<std::string> expected_mounts();

/* Both may wait for an automount, and throw std::system_error. */
void require_mount(const std::string &point);
/* Each of the expected ones that holds @path. */
void require_mounts_above(const std::string &path);

} // namespace p9rdmad
