// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "snapshot.hpp"

#include <sys/stat.h>
#include <sys/xattr.h>

#include <filesystem>
#include <set>
#include <sstream>

#include <tests/fakes/kernel.hpp>
#include <tools/p9rdmad/base/system.hpp>

namespace fs = std::filesystem;

namespace
{

std::string contents_of(const fs::path &path, const struct stat &status)
{
	if (!S_ISREG(status.st_mode))
		return S_ISLNK(status.st_mode) ? fs::read_symlink(path) : "";

	const p9rdmad::Fd file(open(path.c_str(), O_RDONLY));
	std::string data(status.st_size, 0);

	REQUIRE(read(file.get(), data.data(), data.size()) == data.size());
	return data;
}

} // namespace

Xattrs xattrs_of(const std::string &path)
{
	char names[1024];
	const ssize_t length = llistxattr(path.c_str(), names, sizeof(names));
	Xattrs found;

	for (ssize_t at = 0; at < length;) {
		const std::string name = names + at;

		at += std::ssize(name) + 1;
		if (name.starts_with("security."))
			continue;

		std::string &value = found[name];

		value.resize(lgetxattr(path.c_str(), name.c_str(), nullptr, 0));
		lgetxattr(path.c_str(), name.c_str(), value.data(),
			  value.size());
	}
	return found;
}

std::string digest_of(std::string_view bytes)
{
	return std::to_string(bytes.size()) + '#' +
	       std::to_string(std::hash<std::string_view>()(bytes));
}

std::string snapshot_of(const std::string &top)
{
	std::set<fs::path> paths(fs::recursive_directory_iterator(top), {});
	std::map<ino_t, std::string> first_names;
	std::ostringstream text;

	paths.insert(top);
	for (const fs::path &path : paths) {
		const std::string name = path.string().substr(top.size());
		struct stat status;

		REQUIRE(!lstat(path.c_str(), &status));
		text << name << ' ' << std::oct << status.st_mode << std::dec
		     << ' ' << status.st_uid << ':' << status.st_gid << ' '
		     << std::min<time_t>(status.st_mtime, 1000) << ' '
		     << digest_of(contents_of(path, status)) << ' '
		     << first_names.try_emplace(status.st_ino, name)
				.first->second;
		for (const auto &[key, value] : xattrs_of(path))
			text << ' ' << key << '=' << digest_of(value);
		text << '\n';
	}
	return text.str();
}
