// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "mount_points.hpp"

#include <fstab.h>
#include <mntent.h>
#include <sys/stat.h>

#include <tools/p9rdmad/base/system.hpp>
#include <tools/p9rdmad/exports/exports.hpp>

namespace p9rdmad
{

std::vector<std::string> expected_mounts()
{
	const Owned<FILE, endmntent> table(setmntent(_PATH_FSTAB, "re"));
	std::vector<std::string> points;

	while (const mntent *entry = table ? getmntent(table.get()) : nullptr) {
		const std::string point = normal_path(entry->mnt_dir);

		if (point.starts_with('/') && point != "/" &&
		    !hasmntopt(entry, MNTOPT_NOAUTO))
			points.push_back(point);
	}
	return points;
}

void require_mount(const std::string &point)
{
	struct statx status;

	check(statx(AT_FDCWD, point.c_str(), AT_STATX_DONT_SYNC, 0, &status),
	      point);
	if (!(status.stx_attributes & STATX_ATTR_MOUNT_ROOT))
		fail("nothing is mounted on " + point, ENOENT);
}

void require_mounts_above(const std::string &path)
{
	for (const std::string &point : expected_mounts()) {
		if (is_within(path, point))
			require_mount(point);
	}
}

} // namespace p9rdmad
