// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "disk.hpp"

#include <linux/capability.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include <filesystem>

#include <tests/fakes/kernel.hpp>
#include <tools/p9rdmad/files/descriptors.hpp>

namespace fs = std::filesystem;
using p9rdmad::Fd;
using p9rdmad::ProcPath;

namespace
{

Disk *the;

struct stat status_of(const std::string &path)
{
	struct stat status = {};

	lstat(path.c_str(), &status);
	return status;
}

/* The server syncs in a user's thread, which may not read all that is to be stored. */
class AllCapabilities {
public:
	AllCapabilities()
	{
		REQUIRE(!syscall(SYS_capget, &header_, before_));

		__user_cap_data_struct all[] = { before_[0], before_[1] };

		for (__user_cap_data_struct &set : all)
			set.effective = set.permitted;
		REQUIRE(!syscall(SYS_capset, &header_, all));
	}

	~AllCapabilities()
	{
		REQUIRE(!syscall(SYS_capset, &header_, before_));
	}

private:
	__user_cap_header_struct header_ = { _LINUX_CAPABILITY_VERSION_3, 0 };
	__user_cap_data_struct before_[_LINUX_CAPABILITY_U32S_3]{};
};

std::map<off_t, std::string> data_of(const std::string &path)
{
	const Fd file(open(path.c_str(), O_RDONLY));
	std::map<off_t, std::string> data;

	for (off_t at = 0; (at = lseek(file.get(), at, SEEK_DATA)) >= 0;) {
		std::string &part = data[at];

		part.resize(lseek(file.get(), at, SEEK_HOLE) - at);
		REQUIRE(pread(file.get(), part.data(), part.size(), at) ==
			part.size());
		at += std::ssize(part);
	}
	return data;
}

void restore_data(const std::string &path, off_t size,
		  const std::map<off_t, std::string> &data)
{
	const Fd file(open(path.c_str(), O_WRONLY | O_TRUNC));

	REQUIRE(!ftruncate(file.get(), size));
	for (const auto &[at, part] : data)
		REQUIRE(pwrite(file.get(), part.data(), part.size(), at) ==
			part.size());
}

template <typename Store> int sync_with(Store store)
{
	const AllCapabilities capabilities;

	the->syncs++;
	errno = the->on_sync();
	if (errno)
		return -1;
	store();
	return 0;
}

} // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
extern "C" int __real_fsync(int fd);
extern "C" int __real_syncfs(int fd);

extern "C" int __wrap_fsync(int fd)
{
	return the ? sync_with([&] { the->store(fd); }) : __real_fsync(fd);
}

extern "C" int __wrap_fdatasync(int fd)
{
	return __wrap_fsync(fd);
}

extern "C" int __wrap_syncfs(int fd)
{
	return the ? sync_with([] { the->store_all(); }) : __real_syncfs(fd);
}
// NOLINTEND(bugprone-reserved-identifier)

Disk::Disk(std::string top)
	: top_(std::move(top)), spares_("/dev/shm/disk-XXXXXX"),
	  root_(status_of(top_).st_ino)
{
	REQUIRE(!the && mkdtemp(spares_.data()));
	the = this;
	store_all();
}

Disk::~Disk()
{
	the = nullptr;
	fs::remove_all(spares_);
}

std::string Disk::spare_path(ino_t number) const
{
	return spares_ + '/' + std::to_string(number);
}

/* One that is new to the disk is empty there. */
Disk::Inode &Disk::adopt(const std::string &path, const struct stat &status,
			 int link_flags)
{
	const auto [found, is_new] = inodes_.try_emplace(status.st_ino);
	Inode &inode = found->second;

	if (!is_new)
		return inode;
	inode.status = status;
	inode.xattrs = xattrs_of(path);
	if (S_ISDIR(status.st_mode))
		inode.directory = Fd(open(path.c_str(), O_PATH));
	else
		REQUIRE(!linkat(AT_FDCWD, path.c_str(), AT_FDCWD,
				spare_path(status.st_ino).c_str(), link_flags));
	return inode;
}

void Disk::store_path(const std::string &path, bool with_all_below)
{
	const struct stat status = status_of(path);
	Inode &inode = adopt(path, status);

	inode.status = status;
	inode.xattrs = xattrs_of(path);
	if (S_ISREG(status.st_mode)) {
		inode.size = status.st_size;
		inode.data = data_of(path);
	}
	if (!S_ISDIR(status.st_mode))
		return;
	inode.names.clear();
	for (const fs::path &entry : fs::directory_iterator(path)) {
		const struct stat its = status_of(entry);

		adopt(entry, its);
		inode.names[entry.filename()] = its.st_ino;
		if (with_all_below)
			store_path(entry, true);
	}
}

void Disk::store_all()
{
	store_path(top_, true);
}

void Disk::store(int fd)
{
	struct stat status;

	REQUIRE(!fstat(fd, &status));
	if (!status.st_nlink)
		return;
	if (S_ISDIR(status.st_mode))
		return store_path(fs::read_symlink(ProcPath(fd).get()), false);
	adopt(ProcPath(fd).get(), status, AT_SYMLINK_FOLLOW);
	store_path(spare_path(status.st_ino), false);
}

bool Disk::has_link_to(ino_t number) const
{
	return inodes_.contains(number) && !inodes_.at(number).directory;
}

/* A name that is right stays, and so keeps its place in a listing. */
void Disk::restore_names(const std::string &path, const Inode &inode)
{
	for (const fs::path &entry : std::vector<fs::path>(
		     fs::directory_iterator(path), fs::directory_iterator())) {
		const struct stat status = status_of(entry);
		const auto stored = inode.names.find(entry.filename());

		if (stored != inode.names.end() &&
		    stored->second == status.st_ino)
			continue;
		if (S_ISDIR(status.st_mode))
			fs::rename(entry, spare_path(status.st_ino));
		else
			fs::remove(entry);
	}
	for (const auto &[name, number] : inode.names) {
		const std::string to = fs::path(path) / name;
		Inode &child = inodes_.at(number);

		if (!child.directory) {
			REQUIRE(!link(spare_path(number).c_str(), to.c_str()) ||
				errno == EEXIST);
		} else if (rename(fs::read_symlink(
					  ProcPath(child.directory.get()).get())
					  .c_str(),
				  to.c_str())) {
			fs::create_directory(to); /* it had been removed */
			child.directory = Fd(open(to.c_str(), O_PATH));
			has_new_numbers_ = true;
		}
		restore(to, child);
	}
}

void Disk::restore(const std::string &path, const Inode &inode)
{
	const mode_t mode = inode.status.st_mode;
	const timespec times[] = { inode.status.st_atim, inode.status.st_mtim };

	REQUIRE(!lchown(path.c_str(), inode.status.st_uid,
			inode.status.st_gid));
	if (!S_ISLNK(mode))
		REQUIRE(!chmod(path.c_str(), S_IRWXU));
	if (S_ISDIR(mode))
		restore_names(path, inode);
	if (S_ISREG(mode))
		restore_data(path, inode.size, inode.data);
	for (const auto &[name, value] : xattrs_of(path))
		lremovexattr(path.c_str(), name.c_str());
	for (const auto &[name, value] : inode.xattrs)
		REQUIRE(!lsetxattr(path.c_str(), name.c_str(), value.data(),
				   value.size(), 0));
	if (!S_ISLNK(mode))
		REQUIRE(!chmod(path.c_str(), mode & ALLPERMS));
	REQUIRE(!utimensat(AT_FDCWD, path.c_str(), times, AT_SYMLINK_NOFOLLOW));
}

void Disk::forget()
{
	restore(top_, inodes_.at(root_));
	if (std::exchange(has_new_numbers_, false))
		store_all();
}
