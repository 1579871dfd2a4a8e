// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include <dirent.h>
#include <sys/xattr.h>

#include <set>

#include <tests/p9rdma/message.hpp>

#include "side.hpp"

namespace
{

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
	const timespec time = { side.below(1000), side.below(1000000000) };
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

} // namespace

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
