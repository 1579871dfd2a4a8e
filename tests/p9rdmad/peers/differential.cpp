// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Usage: differential SEED COUNT LOCAL MOUNT MOUNT
 * Does the same random operations, as several users, in a local directory and
 * through two mounts of another. Fails at the first result that differs.
 *
 * Linux does not look a name up again while it is in use. So while files are held
 * open on one mount, all names go through the other.
 */
#include <dirent.h>
#include <fcntl.h>
#include <grp.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstring>
#include <functional>
#include <iostream>
#include <random>
#include <set>
#include <string>
#include <vector>

#include <tests/p9rdma/message.hpp>

namespace
{

using std::string;
using std::to_string;

/* The scenario gives the server the same. */
const std::vector<std::vector<gid_t>> users = {
	{ 0 }, { 3001, 3100 }, { 3002, 3100 }, { 3003 }
};

/* One of the two sides, for one operation. */
struct Side {
	string root;
	std::vector<int> &held;
	std::mt19937 random;
	string said{};
	bool worked = false; /* some call has */

	unsigned below(unsigned bound)
	{
		return random() % bound;
	}

	template <typename T> T one_of(std::initializer_list<T> choices)
	{
		return choices.begin()[below(choices.size())];
	}

	/* Any name may be of any type, but most often it suits the call. */
	string path()
	{
		string name = one_of({ "", "", "d/", "d/", "d/e/" });

		name += one_of({ "a", "a", "a", "b", "b", "c", "d", "e" });
		said += name + ' ';
		return root + '/' + name;
	}

	mode_t mode()
	{
		const mode_t bits = one_of({ 0777, 0777, 0775, 0666, 0750, 0644,
					     02775, 01777, 04777 });

		said += to_string(bits) + ' ';
		return bits;
	}

	/* Notes what a call returned. */
	bool note(long result)
	{
		said += result < 0 ? string(strerrorname_np(errno)) + ' ' :
				     "ok ";
		worked |= result >= 0;
		return result >= 0;
	}

	void note_status(const struct stat &status)
	{
		for (const long value :
		     { long{ status.st_mode }, long{ status.st_uid },
		       long{ status.st_gid },
		       static_cast<long>(status.st_nlink),
		       S_ISDIR(status.st_mode) ? 0 : status.st_size,
		       /* Only a time that was set can be the same. */
		       status.st_mtime < 1000 ? status.st_mtime : -1 })
			said += to_string(value) + ' ';
	}

	void note_bytes(const char *bytes, long length)
	{
		if (note(length))
			said += to_string(length) + ':' +
				to_string(std::hash<string>()(
					{ bytes, bytes + length })) +
				' ';
	}

	/* Never a FIFO, where a read or a write would wait. */
	int open_file(int flags)
	{
		const string name = path();
		const mode_t bits = mode() & ~S_ISGID;
		struct stat status;

		if (!stat(name.c_str(), &status) && S_ISFIFO(status.st_mode))
			return -1;

		const int fd = open(name.c_str(), flags, bits);

		said += "flags " + to_string(flags) + ' ';
		note(fd);
		return fd;
	}
};

void use_file(Side &side, int fd)
{
	static char room[200000];
	const unsigned length =
		1 + side.below(side.one_of({ 100, 9000, 200000 }));
	const unsigned offset = side.below(20000), choice = side.below(4);
	struct stat status;

	/* The client learns here what the other mount has done. */
	if (!side.note(fstat(fd, &status)))
		return;
	side.note_status(status);
	side.said += "use " + to_string(choice) + ' ';
	if (choice == 0)
		side.note_bytes(room, pread(fd, room, length, offset));
	else if (choice == 1)
		side.note(ftruncate(fd, offset));
	else
		side.note(pwrite(fd, ninep::pattern(length, offset).data(),
				 length, offset));
	if (side.note(fstat(fd, &status)))
		side.note_status(status);
}

void open_and_use(Side &side)
{
	const int fd = side.open_file(side.one_of(
		{ O_RDONLY, O_RDWR, O_WRONLY | O_APPEND, O_RDWR | O_CREAT,
		  O_WRONLY | O_CREAT | O_TRUNC, O_RDWR | O_CREAT | O_EXCL }));

	if (fd >= 0) {
		use_file(side, fd);
		close(fd);
	}
}

void list(Side &side)
{
	DIR *directory = opendir(
		(side.root + side.one_of({ "", "/d", "/d/e" })).c_str());
	std::set<string> names;

	if (!side.note(directory ? 0 : -1))
		return;
	while (const dirent *entry = readdir(directory))
		names.insert(entry->d_name + to_string(entry->d_type));
	closedir(directory);
	for (const string &name : names)
		side.said += name + ' ';
}

void look(Side &side)
{
	const string path = side.path();
	const char *name = path.c_str();
	struct stat status;
	char room[5000];

	if (!side.note(lstat(name, &status)))
		return;
	side.note_status(status);
	side.note_bytes(room, readlink(name, room, sizeof(room)));
	for (const char *attribute : { "user.x", "system.posix_acl_access",
				       "system.posix_acl_default" }) {
		if (!S_ISLNK(status.st_mode))
			side.note_bytes(room, lgetxattr(name, attribute, room,
							sizeof(room)));
	}
}

/* Version 2: the owner, one other user, the group, the mask, and the rest. */
void set_acl(Side &side)
{
	const string path = side.path();
	ninep::Message acl(ninep::Data(4));

	for (const unsigned tag : { 1, 2, 4, 16, 32 })
		acl.add(tag, 2)
			.add(tag == 1 ? 7 : side.one_of({ 7, 7, 5 }), 2)
			.add(tag == 2 ? 3001 + side.below(3) : ~0U);
	acl.set(0, 4, 2);
	side.note(setxattr(path.c_str(), "system.posix_acl_access", acl.data(),
			   acl.size(), 0));
}

void change(Side &side, unsigned choice)
{
	const string path = side.path(),
		     value(side.one_of({ 0, 1, 2000 }), 'v');
	const char *name = path.c_str();
	/* Linux would drop any nanoseconds before it sent them. */
	const timespec time = { side.below(1000), 0 };
	const timespec times[] = { time, time };

	switch (choice) {
	/* clang-format off */
	case 0:
	case 1:	side.note(mkdir(name, side.mode())); break;
	case 2:	side.note(rmdir(name)); break;
	case 3:	side.note(unlink(name)); break;
	case 4:	side.note(rename(name, side.path().c_str())); break;
	case 5:	side.note(link(name, side.path().c_str())); break;
	case 6:	side.note(symlink(side.one_of({ "a", "d" }), name)); break;
	case 7:	side.note(mkfifo(name, side.mode() & 0777)); break;
	case 8:	side.note(chmod(name, side.mode())); break;
	case 9:	side.note(lchown(name, side.one_of({ -1, -1, 3001 }),
				 3100)); break;
	case 10: side.note(truncate(name, side.below(9000))); break;
	case 11: side.note(utimensat(AT_FDCWD, name, times, 0)); break;
	case 12: side.note(setxattr(name, "user.x", value.data(),
				    value.size(), 0)); break;
	default: side.note(removexattr(name, "user.x"));
		/* clang-format on */
	}
}

void operate(Side &side)
{
	const unsigned choice = side.below(30);

	side.said = "operation " + to_string(choice) + ": ";
	if (choice < 14)
		change(side, choice);
	else if (choice < 15)
		set_acl(side);
	else if (choice < 17)
		list(side);
	else if (choice < 21)
		look(side);
	else if (choice < 26 || side.held.empty() || geteuid())
		open_and_use(side);
	else /* by root, who opened it: for another user, Linux looks its name up */
		use_file(side, side.held[side.below(side.held.size())]);
}

/* Puts back what random removals have worn away. */
void replant(Side &side)
{
	for (const string directory : { "/", "/d", "/d/e" }) {
		const string path = side.root + directory;

		unlink(path.c_str());
		side.note(mkdir(path.c_str(), 0777));
		side.note(chmod(path.c_str(),
				side.one_of({ 0777, 02777, 01777 })));
		unlink((path + "/c").c_str());
		for (const char *name : { "/a", "/b" })
			side.note(mknod((path + name).c_str(), 0666, 0));
	}
}

void hold_files(Side &side)
{
	for (int i = 0; i < 6; i++) {
		if (const int fd = side.open_file(O_RDWR); fd >= 0)
			side.held.push_back(fd);
	}
}

void release_files(Side &side)
{
	for (const int fd : side.held)
		close(fd);
	side.held.clear();
}

void become(const std::vector<gid_t> &ids)
{
	if (seteuid(0) || setgroups(ids.size(), ids.data()) ||
	    setegid(ids[0]) || seteuid(ids[0]))
		std::abort();
}

} // namespace

int main(int argc, char **argv)
{
	constexpr unsigned period = 40;

	if (argc != 6)
		return 2;

	std::mt19937 random(std::stoul(argv[1]));
	std::vector<int> held[2];
	unsigned worked = 0;

	umask(0);
	for (unsigned step = 0; step < std::stoul(argv[2]); step++) {
		/* Files are held on the first mount, on the second, or on neither. */
		const unsigned holder = step / period % 3,
			       phase = step % period;
		const bool opens = holder < 2 && !phase;
		const unsigned mount = holder == 2 ? random() % 2 :
						     holder ^ !opens;
		const std::mt19937 seeded(random());
		const auto &user = users[random() % users.size()];
		Side sides[] = { { argv[3], held[0], seeded },
				 { argv[4 + mount], held[1], seeded } };

		become(phase % (period / 2) && step != 1 ? user : users[0]);
		for (Side &side : sides) {
			if (opens)
				hold_files(side);
			else if (phase == period / 2 || step == 1)
				replant(side);
			else if (phase == period - 1)
				release_files(side);
			else
				operate(side);
		}
		if (sides[0].said != sides[1].said) {
			std::cout << "step " << step << ", user " << geteuid()
				  << "\nlocal: " << sides[0].said
				  << "\nmount: " << sides[1].said << '\n';
			return 1;
		}
		worked += sides[0].worked;
	}
	std::cout << argv[2] << " operations agree; " << worked
		  << " succeeded\n";
	return worked < std::stoul(argv[2]) / 3;
}
