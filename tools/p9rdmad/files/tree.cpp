// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "tree.hpp"

#include <linux/dqblk_xfs.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <poll.h>
#include <sys/quota.h>
#include <sys/resource.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include <bit>
#include <climits>

#include <tools/p9rdmad/base/hash.hpp>

#include "descriptors.hpp"

namespace p9rdmad
{
namespace
{

constexpr unsigned inode_bits = 48;
constexpr u32 prefixes = 0xfffe; /* clients add 2 to a path */
constexpr u32 zfs_magic = 0x2fc12fc1;
constexpr u32 local_types[] = { EXT4_SUPER_MAGIC,  XFS_SUPER_MAGIC,
				BTRFS_SUPER_MAGIC, F2FS_SUPER_MAGIC,
				TMPFS_MAGIC,	   zfs_magic };

/* Each btrfs subvolume has its own. Some file systems have none. */
u64 file_system_id(int fd, dev_t device)
{
	struct statfs usage;
	const u64 id = fstatfs(fd, &usage) ? 0 :
					     std::bit_cast<u64>(usage.f_fsid);

	return id ? id : device;
}

bool may_enforce_quotas(int fd)
{
	constexpr u16 enforced = FS_QUOTA_UDQ_ENFD | FS_QUOTA_GDQ_ENFD |
				 FS_QUOTA_PDQ_ENFD;
	fs_quota_stat state;

	if (syscall(SYS_quotactl_fd, fd, QCMD(Q_XGETQSTAT, USRQUOTA), 0,
		    &state))
		return errno != ENOSYS && errno != EINVAL && errno != ESRCH;
	return state.qs_flags & enforced;
}

} // namespace

int get_status(int fd, const char *name, struct statx &status)
{
	return statx(fd, name, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW,
		     STATX_BASIC_STATS | STATX_BTIME, &status) ?
		       errno :
		       0;
}

int path_of(int fd, std::string &path)
{
	char text[PATH_MAX];
	const ssize_t length = readlink(ProcPath(fd).get(), text, sizeof(text));

	if (length < 0)
		return errno;
	path.assign(text, length);
	return 0;
}

dev_t device_of(const struct statx &status)
{
	return makedev(status.stx_dev_major, status.stx_dev_minor);
}

u32 generation_of(const struct statx &status)
{
	const statx_timestamp &birth = status.stx_btime;

	return status.stx_mask & STATX_BTIME ?
		       hash_of({ static_cast<u64>(birth.tv_sec),
				 birth.tv_nsec }) :
		       0;
}

Tree::Tree(OpenedExport opened, const Rule &rule, NodeBudget &budget)
	: opened_(std::move(opened)), path_(rule.path),
	  crossmnt_(rule.options.crossmnt), nodes_(budget)
{
	KernelHandle handle(MAX_HANDLE_SZ);
	struct statx status;
	struct statfs usage;
	std::string path;

	is_detached_ = !path_of(root(), path) && path == "/";
	if (!get_status(root(), "", status))
		device_ = device_of(status);
	name_to_handle_at(root(), "", handle.get(), &mount_id_, AT_EMPTY_PATH);

	const u32 type = fstatfs(root(), &usage) ? 0 : usage.f_type;

	is_local_ = !crossmnt_ && std::ranges::count(local_types, type);
	is_fuse_ = type == FUSE_SUPER_MAGIC;
	/* ZFS can roll a mounted file system back, and ignore case unasked. */
	can_be_watched_ = is_local_ && type != zfs_magic;
}

bool Tree::has_room(u64 least_room)
{
	const Nodes::Clock::time_point now = Nodes::Clock::now();
	struct statfs usage;
	rlimit size;

	if (now < room_known_until_.load())
		return had_room_;
	had_room_ = !fstatfs(root(), &usage) &&
		    usage.f_bavail * usage.f_frsize >= least_room &&
		    !getrlimit(RLIMIT_FSIZE, &size) &&
		    size.rlim_cur == RLIM_INFINITY &&
		    !may_enforce_quotas(root());
	room_known_until_ = now + std::chrono::seconds(1);
	return had_room_;
}

int Tree::watch(Services &services, Fd &group)
{
	const std::lock_guard lock(finding_);

	return services.watch_export(opened_, group);
}

int Tree::open_beneath(int directory, const char *path, int flags) const
{
	const open_how how = { static_cast<u64>(flags | O_PATH | O_CLOEXEC), 0,
			       RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS |
				       (crossmnt_ ? 0U : RESOLVE_NO_XDEV) };

	return static_cast<int>(
		syscall(SYS_openat2, directory, path, &how, sizeof(how)));
}

/*
 * A path is the inode number, if that is small and on the root's device. Otherwise
 * its top 16 bits stand for the device and for its own top bits. They are a hash of
 * the file system's ID, as a device's number can change with each boot.
 */
int Tree::qid_path(int fd, dev_t device, u64 inode, u64 &path)
{
	const PrefixKey key(device, inode >> inode_bits);

	path = inode;
	if (device == device_ && !key.second)
		return 0;

	std::unique_lock lock(mutex_);

	if (!prefix_of_.contains(key)) {
		lock.unlock();

		const u32 start =
			hash_of({ file_system_id(fd, device), key.second });

		lock.lock();
		for (u64 i = start; !prefix_of_.contains(key); i++) {
			if (prefixes_.size() == prefixes)
				return EOVERFLOW;
			add_prefix(1 + i % prefixes, key);
		}
	}
	path ^= u64{ static_cast<u16>(prefix_of_[key] ^ key.second) }
		<< inode_bits;
	return 0;
}

/* Unless it is taken. */
void Tree::add_prefix(u16 prefix, const PrefixKey &key)
{
	if (prefixes_.try_emplace(prefix, key).second)
		prefix_of_[key] = prefix;
}

/* Clients cache no file whose version is 0. */
int Tree::qid_of(int fd, const struct statx &status, Qid &qid)
{
	const statx_timestamp &change = status.stx_ctime;

	qid.type = S_ISDIR(status.stx_mode) ? Qid::directory :
		   S_ISLNK(status.stx_mode) ? Qid::symlink :
					      Qid::file;
	qid.version = max<u32>(1, hash_of({ static_cast<u64>(change.tv_sec),
					    change.tv_nsec, status.stx_size }));
	return qid_path(fd, device_of(status), status.stx_ino, qid.path);
}

/* Only a helper that has this very directory can open its handles. */
int Tree::renew_hold(Services &services)
{
	OpenedExport fresh;
	struct statx ours, theirs;

	PASS(services.open_export(
		{ path_, Network("::"), { .crossmnt = crossmnt_ } }, fresh));
	PASS(get_status(root(), "", ours));
	PASS(get_status(fresh.root.get(), "", theirs));
	if (device_of(ours) != device_of(theirs) ||
	    ours.stx_ino != theirs.stx_ino)
		return ESTALE;
	opened_.hold = std::move(fresh.hold);
	return 0;
}

/* Without its hold, the disk could be unmounted while we write to it. */
void Tree::review(Services &services)
{
	search_.trim(Search::Clock::now());

	const std::unique_lock lock(finding_, std::try_to_lock);

	if (!lock)
		return;

	pollfd hold = { opened_.hold.get(), 0, 0 };

	if (!opened_.hold || poll(&hold, 1, 0) > 0)
		renew_hold(services);
}

void Trees::review(Nodes::Clock::time_point now)
{
	std::unique_lock lock(mutex_);

	std::erase_if(trees_,
		      [](const auto &entry) { return entry.second.expired(); });

	const auto trees = trees_;

	lock.unlock();
	for (const auto &[key, each] : trees) {
		if (const std::shared_ptr tree = each.lock()) {
			tree->review(services_);
			tree->nodes().review(now, trees.size());
		}
	}
}

int Trees::open(const Rule &rule, std::shared_ptr<Tree> &tree)
{
	OpenedExport opened;

	if (const int error = services_.open_export(rule, opened))
		return error;

	const std::string key = opened.identity;
	const auto made =
		std::make_shared<Tree>(std::move(opened), rule, budget_);
	const std::lock_guard lock(mutex_);

	tree = trees_[key].lock();
	if (!tree)
		trees_[key] = tree = made;
	return 0;
}

} // namespace p9rdmad
