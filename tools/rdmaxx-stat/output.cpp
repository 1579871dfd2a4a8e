// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "output.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

namespace rdmaxx_stat
{
namespace
{

Failure cannot_write(const String &what)
{
	return { "cannot write" + what + ": " + std::strerror(errno) };
}

bool write_all(int file, std::string_view text)
{
	while (!text.empty()) {
		const ssize_t length = ::write(file, text.data(), text.size());

		if (length < 0)
			return false;
		text.remove_prefix(length);
	}
	return true;
}

} // namespace

void print(const String &text)
{
	if (!write_all(STDOUT_FILENO, text))
		throw cannot_write("");
}

void replace_file(const String &path, const String &text)
{
	struct stat status;

	if (!lstat(path.c_str(), &status) && !S_ISREG(status.st_mode))
		throw Failure{ path + " is not a regular file" };

	String fresh = path + ".XXXXXX";
	const int file = mkstemp(fresh.data());

	if (file < 0)
		throw cannot_write(' ' + path);

	const bool is_written = write_all(file, text) && !fchmod(file, 0644);

	if (!close(file) && is_written && !rename(fresh.c_str(), path.c_str()))
		return;

	const String message = cannot_write(' ' + path).message;

	unlink(fresh.c_str());
	throw Failure{ message };
}

StateFile::StateFile(const String &path)
	: path_(path),
	  file_(open(path.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK,
		     0600))
{
	if (file_ < 0 || flock(file_, LOCK_EX))
		throw Failure{ cannot_write(' ' + path).message +
			       "; --state names another file" };
}

StateFile::~StateFile()
{
	close(file_);
}

void StateFile::write(const String &text) const
{
	if (ftruncate(file_, 0) || !write_all(file_, text))
		throw cannot_write(' ' + path_);
}

} // namespace rdmaxx_stat
