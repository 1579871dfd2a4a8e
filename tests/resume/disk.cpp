// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "disk.hpp"

#include <sys/xattr.h>

#include <filesystem>
#include <fstream>
#include <sstream>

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

template <typename Store> int sync_with(Store store)
{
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
Disk::Inode &Disk::adopt(const std::string &path, const struct stat &status)
{
	const auto [found, is_new] = inodes_.try_emplace(status.st_ino);
	Inode &inode = found->second;

	if (!is_new)
		return inode;
	inode.status = status;
	if (S_ISDIR(status.st_mode))
		inode.directory = Fd(open(path.c_str(), O_PATH));
	else
		REQUIRE(!link(path.c_str(), spare_path(status.st_ino).c_str()));
	return inode;
}

void Disk::store_path(const std::string &path, bool with_all_below)
{
	const struct stat status = status_of(path);
	Inode &inode = adopt(path, status);
	char value[64];
	const ssize_t length =
		lgetxattr(path.c_str(), "user.x", value, sizeof(value));

	inode.status = status;
	inode.attribute.reset();
	if (length >= 0)
		inode.attribute.emplace(value, length);
	if (S_ISREG(status.st_mode))
		inode.data =
			(std::ostringstream() << std::ifstream(path).rdbuf())
				.str();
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
	store_path(S_ISDIR(status.st_mode) || !inodes_.contains(status.st_ino) ?
			   fs::read_symlink(ProcPath(fd).get()).string() :
			   spare_path(status.st_ino),
		   false);
}

void Disk::restore_names(const std::string &path, const Inode &inode)
{
	for (const fs::path &entry : std::vector<fs::path>(
		     fs::directory_iterator(path), fs::directory_iterator())) {
		const struct stat status = status_of(entry);

		if (S_ISDIR(status.st_mode))
			fs::rename(entry, spare_path(status.st_ino));
		else
			fs::remove(entry);
	}
	for (const auto &[name, number] : inode.names) {
		const std::string to = fs::path(path) / name;
		Inode &child = inodes_.at(number);

		if (!child.directory) {
			REQUIRE(!link(spare_path(number).c_str(), to.c_str()));
		} else if (rename(fs::read_symlink(
					  ProcPath(child.directory.get()).get())
					  .c_str(),
				  to.c_str())) {
			fs::create_directory(to); /* it had been removed */
			child.directory = Fd(open(to.c_str(), O_PATH));
		}
		restore(to, child);
	}
}

void Disk::restore(const std::string &path, const Inode &inode)
{
	const mode_t mode = inode.status.st_mode;
	const timespec times[] = { inode.status.st_atim, inode.status.st_mtim };

	if (!S_ISLNK(mode))
		REQUIRE(!chmod(path.c_str(), S_IRWXU));
	if (S_ISDIR(mode))
		restore_names(path, inode);
	if (S_ISREG(mode))
		std::ofstream(path) << inode.data;
	lremovexattr(path.c_str(), "user.x");
	if (inode.attribute)
		REQUIRE(!lsetxattr(path.c_str(), "user.x",
				   inode.attribute->data(),
				   inode.attribute->size(), 0));
	if (!S_ISLNK(mode))
		REQUIRE(!chmod(path.c_str(), mode & ALLPERMS));
	REQUIRE(!utimensat(AT_FDCWD, path.c_str(), times, AT_SYMLINK_NOFOLLOW));
}

void Disk::forget()
{
	restore(top_, inodes_.at(root_));
}
