// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include <cstdio>

#include <tests/p9rdma/message.hpp>

#include "side.hpp"

namespace
{

constexpr size_t most_held = 4;

void lock(Side &side, int fd)
{
	const int command = side.one_of(
		{ F_SETLK, F_SETLK, F_OFD_SETLK, F_GETLK, F_OFD_GETLK });
	const bool asks = command == F_GETLK || command == F_OFD_GETLK;
	struct flock range = {};

	range.l_type = side.one_of<short>(
		{ F_RDLCK, F_WRLCK,
		  static_cast<short>(asks ? F_WRLCK : F_UNLCK) });
	range.l_start = side.below(8);
	range.l_len = side.below(4);
	side.said += "fcntl " + to_string(command) + ' ';
	/* Which of several is in the way is not specified. */
	if (side.note(fcntl(fd, command, &range)) && asks)
		side.said += range.l_type == F_UNLCK ? "free " : "taken ";
}

/* Through a mapping it reads, changes a few bytes, and sees a write(). */
void map(Side &side, int fd)
{
	struct stat status;

	if (fstat(fd, &status) || !status.st_size)
		return;

	const size_t size = status.st_size, at = side.below(size);
	auto *bytes = static_cast<char *>(
		mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0));

	if (!side.note(bytes == MAP_FAILED ? -1 : 0))
		return;
	side.note_bytes(bytes, status.st_size);
	bytes[at]++;
	side.note(pwrite(fd, "mapped", 6, static_cast<off_t>(at) + 1));
	side.note_bytes(bytes, status.st_size);
	bytes[size - 1]++;
	side.note(msync(bytes, size, MS_SYNC));
	munmap(bytes, size);
}

void append(Side &side, int fd)
{
	ninep::Data data = ninep::pattern(side.one_of({ 1, 9000, 1200000 }), 7);
	const iovec vector = { data.data(), data.size() };

	if (side.note(pwritev2(fd, &vector, 1, -1, RWF_APPEND)))
		side.said += to_string(lseek(fd, 0, SEEK_CUR)) + ' ';
	/* Or each later read through a mapping would take long. */
	if (data.size() > 9000)
		side.note(ftruncate(fd, 5000));
}

/* A copy's length is cut to the size that this client last saw. */
void copy(Side &side, int fd)
{
	const int from = side.held[side.below(side.held.size())];
	off_t source = side.below(9000), target = side.below(9000);

	side.said += to_string(lseek(from, 0, SEEK_END)) + ' ';
	side.note(copy_file_range(from, &source, fd, &target, 20000, 0));
	side.said += to_string(source) + ' ' + to_string(target) + ' ';
}

void use_held(Side &side)
{
	static char room[30000];
	const int fd = side.held[side.below(side.held.size())];
	const unsigned choice = side.below(14), offset = side.below(20000);

	side.said += "held " + to_string(choice) + ' ';
	switch (choice) {
	/* clang-format off */
	case 0:
	case 1:
	case 2:	lock(side, fd); break;
	case 3:
	case 4:	side.note(flock(fd, side.one_of({ LOCK_SH, LOCK_EX, LOCK_UN }) |
					LOCK_NB)); break;
	case 5:	map(side, fd); break;
	case 6:	append(side, fd); break;
	case 7:	copy(side, fd); break;
	case 8:	side.note(fallocate(fd, side.one_of({ 0, FALLOC_FL_KEEP_SIZE |
				    FALLOC_FL_PUNCH_HOLE }), offset, 5000)); break;
	case 9:	side.note(fchmod(fd, side.mode())); break;
	case 10: side.said += to_string(lseek(fd, 0, SEEK_END)); break;
	case 11: side.note_bytes(room, pread(fd, room, sizeof(room), 0)); break;
	default: use_file(side, fd);
		/* clang-format on */
	}
}

void hold_another(Side &side)
{
	if (side.held.size() == most_held) {
		close(side.held.front());
		side.held.erase(side.held.begin());
	}
	if (const int fd = side.open_file(side.one_of(
		    { O_RDWR, O_RDWR, O_RDWR | O_CREAT, O_RDONLY }));
	    fd >= 0) {
		struct stat status;

		if (!fstat(fd, &status) && S_ISREG(status.st_mode))
			side.held.push_back(fd);
		else
			close(fd);
	}
}

void link_temporary(Side &side)
{
	const int fd = open((side.root + side.one_of({ "", "/d" })).c_str(),
			    O_TMPFILE | O_RDWR, side.mode());

	if (!side.note(fd))
		return;
	use_file(side, fd);
	side.note(linkat(AT_FDCWD, ("/proc/self/fd/" + to_string(fd)).c_str(),
			 AT_FDCWD, side.path().c_str(), AT_SYMLINK_FOLLOW));
	close(fd);
}

void rename_with_flags(Side &side)
{
	const string from = side.path(), to = side.path();

	side.note(
		renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(),
			  side.one_of({ RENAME_NOREPLACE, RENAME_EXCHANGE })));
}

} // namespace

void operate_freely(Side &side)
{
	const unsigned choice = side.below(20);

	side.said = "free operation " + to_string(choice) + ": ";
	if (choice < 8)
		operate(side);
	else if (choice < 9)
		link_temporary(side);
	else if (choice < 10)
		rename_with_flags(side);
	else if (choice < 11)
		side.note(access(side.path().c_str(), 1 << side.below(3)));
	else if (choice < 13 || side.held.empty())
		hold_another(side);
	else
		use_held(side);
}
