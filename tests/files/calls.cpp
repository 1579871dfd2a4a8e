// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "calls.hpp"

#include <dirent.h>
#include <grp.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <climits>
#include <csignal>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <utility>

namespace files
{

string outcome(long result)
{
	return result < 0 ? strerrorname_np(errno) : "ok";
}

long must(long result, const string &call)
{
	if (result < 0)
		throw std::runtime_error(call + ": " + outcome(result));
	return result;
}

File::File(const Path &path, int flags, mode_t mode)
	: fd_(open(path, flags, mode))
{
	must(fd_, "open " + path.text);
}

File::~File()
{
	if (fd_ >= 0)
		::close(fd_);
}

void File::write(const string &text) const
{
	if (MUST(::write(fd_, text.data(), text.size())) != text.size())
		throw std::runtime_error("a write was short");
}

string File::contents() const
{
	string text;
	char room[8192];

	while (const long count = MUST(pread(fd_, room, sizeof(room),
					     static_cast<off_t>(text.size()))))
		text.append(room, count);
	return text;
}

struct stat File::status() const
{
	struct stat found;

	MUST(fstat(fd_, &found));
	return found;
}

void File::close()
{
	MUST(::close(std::exchange(fd_, -1)));
}

namespace
{

void write_once(const Path &path, int flags, const string &text)
{
	File file(path, O_WRONLY | O_CREAT | flags);

	file.write(text);
	file.close();
}

} // namespace

void put(const Path &path, const string &text)
{
	write_once(path, O_TRUNC, text);
}

void append(const Path &path, const string &text)
{
	write_once(path, O_APPEND, text);
}

string contents(const Path &path)
{
	return File(path, O_RDONLY).contents();
}

struct stat status(const Path &path)
{
	struct stat found;

	must(lstat(path, &found), "lstat " + path.text);
	return found;
}

std::vector<string> names_in(const Path &directory)
{
	const std::unique_ptr<DIR, int (*)(DIR *)> stream(opendir(directory),
							  closedir);
	std::vector<string> names;

	must(stream ? 0 : -1, "opendir " + directory.text);
	for (errno = 0; const dirent *entry = readdir(stream.get());
	     errno = 0) {
		if (const string name = entry->d_name;
		    name != "." && name != "..")
			names.push_back(name);
	}
	must(errno ? -1 : 0, "readdir " + directory.text);
	std::ranges::sort(names);
	return names;
}

Mapping::Mapping(int fd, size_t length, int protection, int flags)
	: bytes(static_cast<char *>(
		  mmap(nullptr, length, protection, flags, fd, 0))),
	  length_(length)
{
	must(bytes == MAP_FAILED ? -1 : 0, "mmap");
}

Mapping::~Mapping()
{
	munmap(bytes, length_);
}

Child::Child(const Body &body)
{
	int ends[2];
	string answer;

	MUST(pipe2(ends, O_NONBLOCK | O_CLOEXEC));
	answers_ = ends[0];
	pid = static_cast<pid_t>(MUST(fork()));
	if (pid) {
		close(ends[1]);
		return;
	}
	try {
		answer = body();
	} catch (const std::exception &error) {
		answer = error.what();
	}
	_exit(write(ends[1], answer.data(), answer.size()) < 0);
}

Child::~Child()
{
	if (pid) {
		kill(pid, SIGKILL);
		waitpid(pid, nullptr, 0);
	}
	close(answers_);
}

string Child::wait()
{
	char answer[PIPE_BUF];
	int ending = 0;

	MUST(waitpid(std::exchange(pid, 0), &ending, 0));
	if (ending)
		return "the child's wait status is " + std::to_string(ending);
	return { answer, answer + MUST(read(answers_, answer, PIPE_BUF)) };
}

string as(const User &user, const Child::Body &body)
{
	Child child([&] {
		MUST(setgroups(user.groups.size(), user.groups.data()));
		MUST(setgid(user.groups[0]));
		MUST(setuid(user.uid));
		return body();
	});

	return child.wait();
}

string pattern(size_t length)
{
	string text;

	while (text.size() < length)
		text += std::to_string(text.size()) + ' ';
	text.resize(length);
	return text;
}

} // namespace files
