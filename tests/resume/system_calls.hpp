/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The requests that the kernel's 9P client makes for a system call, with no cache. */
#pragma once

#include "simulation.hpp"

/* Each call returns an errno, and adds what a program would see to @seen. */
class SystemCalls {
public:
	using Path = std::vector<std::string>;

	/* Attaches fid 0. */
	explicit SystemCalls(FakeMount &mount);

	int stat(const Path &path);
	int read(const Path &path);
	/* It makes the file if there is none. */
	int append(const Path &path, const std::string &text);
	int mkdir(const Path &path);
	int mkfifo(const Path &path);
	int rename(const Path &from, const Path &to);
	int remove(const Path &path, u32 flags = 0);
	int set_xattr(const Path &path, const std::string &value);

	/* One request. */
	int fails(const Message &request);

	Message reply; /* to the last */
	std::string seen;

private:
	/* A system call's fids, which are clunked at its end. */
	class Fids;

	int get_attributes(u32 fid);
	int look_up(Fids &fids, u32 &fid, const std::string &name);
	int find(Fids &fids, u32 &fid, const Path &path, size_t left_out = 0);
	int clone(Fids &fids, u32 &fid);
	int make(int type, const Path &path, const Data &fields);

	FakeMount &mount_;
};
