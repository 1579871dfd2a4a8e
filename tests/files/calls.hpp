/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* System calls that throw when they fail, with the call's text and its errno. */
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <functional>
#include <string>
#include <vector>

namespace files
{

using std::string;

/* "ok", or the name of the errno. */
string outcome(long result);

long must(long result, const string &call);
#define MUST(call) files::must(call, #call)

/* A path that system calls take as it is. */
struct Path {
	string text;

	Path operator/(const string &name) const
	{
		return { text + '/' + name };
	}

	operator const char *() const
	{
		return text.c_str();
	}
};

class File {
public:
	File(const Path &path, int flags, mode_t mode = 0644);
	File(const File &) = delete;
	~File();

	operator int() const
	{
		return fd_;
	}

	void write(const string &text) const;
	/* From its start, whatever the offset. */
	string contents() const;
	struct stat status() const;
	void close();

private:
	int fd_;
};

/* These open the file, and close it again. */
void put(const Path &path, const string &text);
void append(const Path &path, const string &text);
string contents(const Path &path);

struct stat status(const Path &path);
/* Sorted, and without "." and "..". */
std::vector<string> names_in(const Path &directory);

/* No two neighbouring pages or sectors of it are alike. */
string pattern(size_t length);

/* A mapping of a file's start. */
class Mapping {
public:
	Mapping(int fd, size_t length, int protection, int flags);
	Mapping(const Mapping &) = delete;
	~Mapping();

	char *const bytes;

private:
	size_t length_;
};

/* A process that runs @body. It is killed unless it is waited for. */
class Child {
public:
	using Body = std::function<string()>;

	explicit Child(const Body &body);
	Child(const Child &) = delete;
	~Child();

	/* What @body returned or threw. */
	string wait();

	pid_t pid;

private:
	int answers_;
};

struct User {
	uid_t uid;
	std::vector<gid_t> groups; /* the first is the primary one */
};

/* Runs @body in a child, which only root can do. */
string as(const User &user, const Child::Body &body);

} // namespace files
