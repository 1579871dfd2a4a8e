// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "jail.hpp"

#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <filesystem>

#include "system.hpp"

namespace p9rdmad
{
namespace
{

namespace fs = std::filesystem;

/* Any directory would do: it is covered only in this namespace. */
const char *const root = "/proc";

struct Graft {
	std::string path;
	Fd tree;
	bool is_directory;
};

Graft copy_tree(const std::string &path, bool read_only)
{
	const std::string what = "cannot bind " + path;
	Fd tree(check(open_tree(AT_FDCWD, path.c_str(),
				OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC |
					AT_RECURSIVE),
		      what));
	mount_attr attr{};

	attr.attr_set = MOUNT_ATTR_NODEV | MOUNT_ATTR_NOSUID |
			(read_only ? MOUNT_ATTR_RDONLY : 0);
	check(mount_setattr(tree.get(), "", AT_EMPTY_PATH | AT_RECURSIVE, &attr,
			    sizeof(attr)),
	      what);
	return { path, std::move(tree), fs::is_directory(path) };
}

std::string make_place(const std::string &path, bool is_directory)
{
	const fs::path place = root + path;

	fs::create_directories(is_directory ? place : place.parent_path());
	if (!is_directory && !fs::exists(place))
		check(mknod(place.c_str(), S_IFREG | 0444, 0), place);
	return place;
}

std::vector<Graft> gather(const Options &options)
{
	std::vector<std::string> needed = {
		"/lib",	      "/lib64",		"/usr/lib",
		"/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache"
	};
	std::vector<Graft> grafts;

	if (options.user_database)
		needed.insert(needed.end(), { "/etc/passwd", "/etc/group" });
	for (const std::string &path : needed) {
		if (fs::exists(path))
			grafts.push_back(copy_tree(path, true));
	}
	for (const std::string &path : options.policy.exports)
		grafts.push_back(copy_tree(path, options.policy.read_only));
	return grafts;
}

} // namespace

void enter_jail(const Options &options)
{
	const std::string what = "cannot confine diod to the exports";

	if (options.policy.exports.front() == "/")
		return;
	check(unshare(CLONE_NEWNS), what);
	check(mount(nullptr, "/", nullptr, MS_SLAVE | MS_REC, nullptr), what);

	const std::vector<Graft> grafts = gather(options);

	umask(022);
	check(mount("p9rdmad", root, "tmpfs", MS_NODEV, "mode=755,size=64k"),
	      what);
	make_place("/dev/null", false); /* diod's empty configuration */
	for (const Graft &graft : grafts) {
		const std::string place =
			make_place(graft.path, graft.is_directory);

		check(move_mount(graft.tree.get(), "", AT_FDCWD, place.c_str(),
				 MOVE_MOUNT_F_EMPTY_PATH),
		      "cannot bind " + graft.path);
	}
	check(mount(nullptr, root, nullptr, MS_REMOUNT | MS_RDONLY | MS_NODEV,
		    nullptr),
	      what);
	check(chdir(root), what);
	/* The old mounts must go, or they could never be unmounted outside. */
	if (!syscall(SYS_pivot_root, ".", "."))
		check(umount2(".", MNT_DETACH), what);
	else /* as on an initramfs. NOLINTNEXTLINE(*.Chroot): it is next */
		check(chroot("."), what);
	check(chdir("/"), what);
}

} // namespace p9rdmad
