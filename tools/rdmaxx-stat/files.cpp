// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace rdmaxx_stat
{
namespace
{

/* Well above the largest that is read, which is modules.dep. */
constexpr size_t largest_file = 64 << 20;

/* An empty entry of a port's GID table gives EINVAL or ENODATA. */
std::nullopt_t absent(const String &path, int error)
{
	for (const int gone :
	     { ENOENT, ENOTDIR, EISDIR, ENODEV, ESRCH, EINVAL, ENODATA }) {
		if (error == gone)
			return std::nullopt;
	}

	const String message =
		"cannot read " + path + ": " + std::strerror(error);

	if (error == EACCES || error == EPERM)
		throw Forbidden{ { message } };
	throw Failure{ message };
}

} // namespace

std::optional<String> Files::read(const String &path) const
{
	const int file = open((root + path).c_str(), O_RDONLY | O_NONBLOCK);
	char block[4096];
	String text;
	ssize_t length = 0;

	if (file < 0)
		return absent(root + path, errno);
	while (text.size() <= largest_file &&
	       (length = ::read(file, block, sizeof(block))) > 0)
		text.append(block, length);

	const int error = length < 0 ? errno : EFBIG;

	close(file);
	if (length)
		return absent(root + path, error);
	if (text.ends_with('\n'))
		text.pop_back();
	return text;
}

std::optional<Strings> Files::list(const String &path) const
{
	dirent **entries;
	const int count =
		scandir((root + path).c_str(), &entries, nullptr, alphasort);
	Strings names;

	if (count < 0)
		return absent(root + path, errno);
	for (int i = 0; i < count; i++) {
		const String name = entries[i]->d_name;

		if (name != "." && name != "..")
			names.push_back(name);
		std::free(entries[i]);
	}
	std::free(entries);
	return names;
}

u64 Files::inode(const String &path) const
{
	struct stat status;

	return lstat((root + path).c_str(), &status) ? 0 : status.st_ino;
}

} // namespace rdmaxx_stat
