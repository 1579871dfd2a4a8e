/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <random>
#include <string>
#include <vector>

using std::string;
using std::to_string;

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
		       status.st_mtime < 1000 ? status.st_mtime : -1,
		       status.st_mtime < 1000 ? status.st_mtim.tv_nsec : -1 })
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

/* operations.cpp: those that any 9P client has */
void operate(Side &side);
void use_file(Side &side, int fd);
void replant(Side &side);

/* complete.cpp: those too that only a coherent and complete one has */
void operate_freely(Side &side);
