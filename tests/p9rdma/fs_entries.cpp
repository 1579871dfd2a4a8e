// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "fs_entries.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>

namespace
{

using File = const p9rdma_opening &;

constexpr u64 last_offset = INT64_MAX;

int checked(int error, const p9rdma_status &status)
{
	static const std::set<u32> types = { S_IFREG, S_IFDIR, S_IFLNK, S_IFIFO,
					     S_IFCHR, S_IFBLK, S_IFSOCK };

	if (error)
		return error;
	REQUIRE(types.contains(status.mode & ~ALLPERMS) &&
		status.size <= last_offset);
	for (const auto &time :
	     { status.atime, status.mtime, status.ctime, status.btime })
		REQUIRE(time.nanoseconds < 1000000000);
	return 0;
}

int checked(int error, const p9rdma_entry &entry)
{
	REQUIRE(error || (entry.handle.length &&
			  entry.handle.length <= P9RDMA_MAX_HANDLE));
	return checked(error, entry.status);
}

p9rdma_link link_of(FakeFs &fs, File file)
{
	return { &fs.root.handle, text_of("f"), &file.entry.handle };
}

int look_up(FakeFs &fs, File)
{
	p9rdma_entry entry;

	return checked(fs.look_up(fs.root, "f", entry), entry);
}

template <u32 Flags> int open_and_close(FakeFs &fs, File)
{
	p9rdma_opening it;
	const int error = fs.open(fs.root, "f", Flags, it);
	const u32 mode = it.entry.status.mode;

	REQUIRE(!it.file || (!error && (S_ISREG(mode) || S_ISDIR(mode))));
	REQUIRE(error || !it.was_created ||
		(Flags != O_RDWR && it.file && S_ISREG(mode)));
	REQUIRE(error || it.was_created || !(Flags & P9RDMA_OPEN_TEMPORARY));
	if (it.file)
		fs.close(it, Flags & O_CREAT);
	return checked(error, it.entry);
}

int make(FakeFs &fs, File)
{
	const std::string target(1000, 't');
	const p9rdma_new_file link = { text_of(target), S_IFLNK, 0, 0, 0 };
	p9rdma_entry entry;
	const int error =
		fs.ask(p9rdma_fs_make, fs.root, text_of("s"), &link, &entry);

	REQUIRE(error || S_ISLNK(entry.status.mode));
	return checked(error, entry);
}

int add_link(FakeFs &fs, File file)
{
	const p9rdma_link link = link_of(fs, file);
	p9rdma_status status;

	return checked(fs.ask(p9rdma_fs_link, file.entry, &link, &status),
		       status);
}

int move_link(FakeFs &fs, File file)
{
	const p9rdma_link link = link_of(fs, file);

	return fs.ask(p9rdma_fs_rename, fs.root, &link, &link, 0);
}

int remove_link(FakeFs &fs, File file)
{
	const p9rdma_link link = link_of(fs, file);

	return fs.ask(p9rdma_fs_unlink, fs.root, &link, false);
}

int read_link(FakeFs &fs, File file)
{
	char *target;

	if (const int error = fs.ask(p9rdma_fs_readlink, file.entry, &target))
		return error;
	REQUIRE(*target && std::strlen(target) <= P9RDMA_MAX_TARGET);
	rdmaxx_free(target);
	return 0;
}

int get_status(FakeFs &fs, File file)
{
	p9rdma_status status;

	return checked(fs.ask(p9rdma_fs_getattr, file, &status), status);
}

int set_status(FakeFs &fs, File file)
{
	const p9rdma_changes changes = { 0, {}, {}, P9RDMA_SET_MODE, 0, 0, 0 };
	p9rdma_status status;

	return checked(fs.ask(p9rdma_fs_setattr, file, &changes, &status),
		       status);
}

int check_access(FakeFs &fs, File)
{
	p9rdma_status status;

	return checked(fs.ask(p9rdma_fs_access, fs.root, 1, &status), status);
}

int get_usage(FakeFs &fs, File)
{
	p9rdma_usage usage;
	const int error = fs.ask(p9rdma_fs_statfs, fs.root, &usage);

	REQUIRE(error || usage.longest_name <= P9RDMA_MAX_NAME);
	return error;
}

template <u32 Size> int get_xattr(FakeFs &fs, File)
{
	Memory room(Size);
	const int size = fs.ask(p9rdma_fs_getxattr, fs.root, text_of("user.x"),
				&room.cursor, Size);

	REQUIRE(size <= int(Size ? Size : P9RDMA_MAX_XATTR));
	return std::min(size, 0);
}

template <u32 Size> int set_xattr(FakeFs &fs, File)
{
	Memory value((Data(Size)));

	return fs.ask(p9rdma_fs_setxattr, fs.root, text_of("user.x"),
		      &value.cursor, Size, 0);
}

template <p9rdma_io_kind Kind, u32 Size, bool Submits>
int move(FakeFs &fs, File file)
{
	FakeIo io = Kind == P9RDMA_READ ? FakeIo(0, Size) :
					  FakeIo(Kind, 0, Data(Size));

	if (Submits) {
		fs.ask(p9rdma_fs_submit_io, file, &io);
		fs.ask(p9rdma_fs_await_io, file, &io);
		REQUIRE(io.completions);
	} else {
		fs.run(file, io);
	}
	REQUIRE(io.error || io.moved == Size || Kind == P9RDMA_READ);
	REQUIRE(Kind != P9RDMA_APPEND || !io.moved ||
		(io.end >= io.moved && io.end <= last_offset));
	return io.error;
}

int list(FakeFs &fs, File file)
{
	Memory room(200);
	const int size = fs.ask(p9rdma_fs_readdir, file, 0, &room.cursor, 200);
	const Data bytes = room.front(std::max(size, 0));
	p9rdma_text rest = { bytes.data(), u32(bytes.size()) };
	int error = std::min(size, 0);

	for (p9rdma_dirent it;
	     rest.length && !(error = p9rdma_fs_next_dirent(&rest, &it));) {
		const std::string name(it.name.bytes,
				       it.name.bytes + it.name.length);

		REQUIRE(!name.empty() && it.next <= last_offset &&
			name.find('/') == name.npos &&
			name.find('\0') == name.npos && it.type < 16);
	}
	return error;
}

int list_entries(FakeFs &fs, File)
{
	Memory room(400);
	p9rdma_fetch part = { &room.cursor, 0, 400, false };
	const int size = fs.ask(p9rdma_fs_list, fs.root, &part, true);
	const Data bytes = room.front(std::max(size, 0));
	p9rdma_text rest = { bytes.data(), u32(bytes.size()) };
	int result = std::min(size, 0);

	REQUIRE(size || part.at_end);
	while (rest.length && result >= 0) {
		p9rdma_dirent it;
		p9rdma_entry entry;

		result = p9rdma_fs_next_listed(&rest, &it, &entry);
		REQUIRE(result < 0 ||
			(it.name.length && it.name.length <= P9RDMA_MAX_NAME));
		REQUIRE(result <= 0 ||
			(!checked(0, entry) && entry.status.inode == it.inode));
	}
	return std::min(result, 0);
}

int read_file(FakeFs &fs, File file)
{
	Memory room(100);
	p9rdma_fetch part = { &room.cursor, 0, 100, false };
	const int size = fs.ask(p9rdma_fs_read_file, file.entry, &part);

	REQUIRE(size <= 100 && (size || part.at_end));
	return std::min(size, 0);
}

int open_later(FakeFs &fs, File file)
{
	p9rdma_opening it = file;

	it.file = fs.ask(p9rdma_fs_defer_open, file.entry, 77, O_RDONLY);
	if (!it.file)
		return -ENOMEM;

	const int error = fs.ask(p9rdma_fs_finish_open, it);

	fs.close(it);
	return error;
}

int sync_file(FakeFs &fs, File file)
{
	return fs.ask(p9rdma_fs_fsync, file, false);
}

int allocate(FakeFs &fs, File file)
{
	return fs.ask(p9rdma_fs_fallocate, file, 0, 0, 10);
}

int seek(FakeFs &fs, File file)
{
	u64 offset = 10;
	const int error = fs.ask(p9rdma_fs_seek, file, true, &offset);

	REQUIRE(offset >= 10 && offset <= last_offset);
	return error;
}

int copy(FakeFs &fs, File file)
{
	p9rdma_copy it = { file.file, 0, 10, 10, false };
	const int error = fs.ask(p9rdma_fs_copy, file, &it);

	REQUIRE(it.length <= 10);
	return error;
}

/* If it is blocked, it waits for a moment. */
int lock_and_unlock(FakeFs &fs, File file)
{
	p9rdma_lock lock = { 0, 9, &fs, P9RDMA_EXCLUSIVE, false };
	FakeWaiter waiter;
	const int error = fs.lock(file, lock, &waiter);

	if (error == -EAGAIN) {
		fs.mount.idle();
		return fs.ask(p9rdma_fs_stop_waiting, file, &waiter);
	}
	lock.type = P9RDMA_UNLOCKED;
	return error ? error : fs.lock(file, lock);
}

int test_lock(FakeFs &fs, File file)
{
	p9rdma_lock lock = { 0, 99, &fs, P9RDMA_SHARED, false };
	const int error = fs.ask(p9rdma_fs_test_lock, file, &lock);

	REQUIRE(lock.first <= lock.last && lock.last <= last_offset &&
		lock.type <= P9RDMA_UNLOCKED);
	return error;
}

} // namespace

const std::vector<FsEntry> fs_entries = {
	{ Tlookup, look_up },
	{ Topenat, open_and_close<O_RDWR> },
	{ Topenat, open_and_close<O_RDWR | O_CREAT> },
	{ Topenat, open_and_close<O_RDWR | P9RDMA_OPEN_TEMPORARY> },
	{ Tmknodat, make },
	{ Tlinkat, add_link },
	{ Trenameat2, move_link },
	{ Tunlink, remove_link },
	{ Treadlinkat, read_link },
	{ Tstatx, get_status },
	{ Tsetstat, set_status },
	{ Taccess, check_access },
	{ Tfstatfs, get_usage },
	{ Tsetxattr, set_xattr<10> },
	{ Tgetxattr, get_xattr<100> },
	{ Tsetxattr, set_xattr<9000> },
	{ Tgetxattr, get_xattr<0> },
	{ Tgetxattr, get_xattr<9000> },
	{ Twrite, move<P9RDMA_WRITE, 100, true> },
	{ Twrite, move<P9RDMA_WRITE, 20000, false> },
	{ Tappend, move<P9RDMA_APPEND, 100, false> },
	{ Tappend, move<P9RDMA_APPEND, 20000, false> },
	{ Tpread, move<P9RDMA_READ, 100, false> },
	{ Tpread, move<P9RDMA_READ, 20000, true> },
	{ Treaddir, list },
	{ Tfsync, sync_file },
	{ Tfallocate, allocate },
	{ Tlseek, seek },
	{ Tcopy, copy },
	{ Tlock, lock_and_unlock },
	{ Tgetlock, test_lock },
	{ Tlistdir, list_entries },
	{ Treadfile, read_file },
	{ Topenat, open_later },
};
