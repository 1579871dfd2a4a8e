// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "confinement.hpp"

#include <grp.h>
#include <linux/capability.h>
#include <linux/landlock.h>
#include <pwd.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <filesystem>
#include <set>

#include <tools/p9rdmad/base/log.hpp>
#include <tools/p9rdmad/files/user_thread.hpp>

#include "export_path.hpp"

namespace p9rdmad
{
namespace
{

const std::string devices = "/dev/infiniband";

using Place = std::pair<dev_t, ino_t>;

/* The directories that Landlock allows, if it is in use. */
std::optional<std::set<Place>> allowed;

Place place_of(const Fd &directory)
{
	struct stat status = {};

	fstat(directory.get(), &status);
	return { status.st_dev, status.st_ino };
}

Fd copy_mount(const std::string &path, uint64_t attributes)
{
	const std::string what = "cannot bind " + path;
	Fd tree(check(open_tree(AT_FDCWD, path.c_str(),
				OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC |
					AT_RECURSIVE),
		      what));
	mount_attr attr = { attributes | MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOEXEC,
			    0, 0, 0 };

	check(mount_setattr(tree.get(), "", AT_EMPTY_PATH | AT_RECURSIVE, &attr,
			    sizeof(attr)),
	      what);
	return tree;
}

/* The exports are not in it: they come later, as descriptors. */
void enter_empty_root()
{
	const std::string what = "cannot change its root directory";
	/* Any directory would do: it is covered only in this namespace. */
	const std::string root = "/proc";
	std::vector<std::pair<std::string, Fd>> kept;

	check(unshare(CLONE_NEWNS), what);
	check(mount(nullptr, "/", nullptr, MS_SLAVE | MS_REC, nullptr), what);
	for (const std::string &path :
	     { devices, std::string("/sys"), std::string("/proc/self/fd") })
		kept.emplace_back(path, copy_mount(path, MOUNT_ATTR_RDONLY));
	check(mount("p9rdmad", root.c_str(), "tmpfs", MS_NODEV,
		    "mode=755,size=64k"),
	      what);
	umask(022);
	for (const auto &[path, tree] : kept) {
		std::filesystem::create_directories(root + path);
		check(move_mount(tree.get(), "", AT_FDCWD,
				 (root + path).c_str(),
				 MOVE_MOUNT_F_EMPTY_PATH),
		      "cannot bind " + path);
	}
	check(mount(nullptr, root.c_str(), nullptr,
		    MS_REMOUNT | MS_RDONLY | MS_NODEV, nullptr),
	      what);
	check(chdir(root.c_str()), what);
	/* The old mounts must go, or they could never be unmounted outside. */
	if (!syscall(SYS_pivot_root, ".", "."))
		check(umount2(".", MNT_DETACH), what);
	else if (chroot(".") || chdir("/")) /* as on an initramfs */
		fail(what); // NOLINT(*.Chroot): the process ends
}

void give_up_root(const Options &options, uint64_t at_hand)
{
	const passwd *user = getpwnam(options.user.c_str());
	const uint64_t in_use = (at_hand & 1U << CAP_LEASE) |
				(options.port < IPPORT_RESERVED ?
					 1U << CAP_NET_BIND_SERVICE :
					 0);

	if (!user || !user->pw_uid)
		throw std::runtime_error("--user '" + options.user +
					 "' is not an unprivileged user");
	enter_empty_root();
	check(prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0), "prctl");
	check(setgroups(0, nullptr), "setgroups");
	check(setgid(user->pw_gid), "setgid");
	check(setuid(user->pw_uid), "setuid");
	if (const int error = set_capabilities(
		    in_use, (in_use | at_hand) & permitted_capabilities()))
		fail("capset", error);
}

void allow_beneath(const Fd &rules, const Fd &directory, uint64_t access)
{
	const landlock_path_beneath_attr rule = { access, directory.get() };

	if (!directory)
		return;
	check(syscall(SYS_landlock_add_rule, rules.get(),
		      LANDLOCK_RULE_PATH_BENEATH, &rule, 0),
	      "Landlock");
	allowed->insert(place_of(directory));
}

Fd directory_of(const Rule &rule, const Exports &exports)
{
	try {
		return find_export(rule.path, exports).fd;
	} catch (const std::system_error &) {
		return {}; /* the supervisor says why */
	}
}

/* Mounting would need a user namespace, in which others' files lose their owners. */
void restrict_with_landlock(const Exports &exports)
{
	constexpr uint64_t all = 2 * LANDLOCK_ACCESS_FS_REFER - 1;
	constexpr uint64_t read = LANDLOCK_ACCESS_FS_READ_FILE |
				  LANDLOCK_ACCESS_FS_READ_DIR;
	const landlock_ruleset_attr handled = { all };
	const Fd rules(static_cast<int>(syscall(SYS_landlock_create_ruleset,
						&handled, sizeof(handled), 0)));

	if (!rules)
		return log(
			"warning: this kernel has no Landlock, so only p9rdmad's own checks keep it to the exports");
	allowed.emplace();
	allow_beneath(rules, Fd(open("/sys", O_PATH)), read);
	allow_beneath(rules, Fd(open(devices.c_str(), O_PATH)),
		      read | LANDLOCK_ACCESS_FS_WRITE_FILE);
	for (const Rule &rule : exports.rules)
		allow_beneath(rules, directory_of(rule, exports),
			      all & ~LANDLOCK_ACCESS_FS_EXECUTE);
	check(syscall(SYS_landlock_restrict_self, rules.get(), 0), "Landlock");
}

} // namespace

void confine(const Options &options, const Exports &exports, uint64_t at_hand)
{
	check(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "prctl");
	if (!geteuid())
		give_up_root(options, at_hand);
	else
		restrict_with_landlock(exports);
	check(chdir("/"), "chdir");
	check(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0), "prctl");
	umask(0); /* the client has applied its own */
}

bool is_shut_out(const Fd &directory)
{
	return allowed && !allowed->contains(place_of(directory)) &&
	       !Fd(openat(directory.get(), ".", O_RDONLY)) && errno == EACCES;
}

} // namespace p9rdmad
