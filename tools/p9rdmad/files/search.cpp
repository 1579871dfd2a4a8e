// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "search.hpp"

#include <dirent.h>

#include "tree.hpp"

namespace p9rdmad
{
namespace
{

constexpr size_t most_names = 1 << 20;
constexpr std::chrono::minutes lifetime(10);
/* Searches for files that have gone take no more than this part of the time. */
constexpr int rest_factor = 10;

/* Null if it cannot be read. */
DIR *open_list(const Fd &directory)
{
	Fd readable(directory ?
			    openat(directory.get(), ".", O_RDONLY | O_CLOEXEC) :
			    -1);
	DIR *list = readable ? fdopendir(readable.get()) : nullptr;

	if (list)
		readable.release();
	return list;
}

} // namespace

Fd Search::try_names(uint64_t inode, const Test &is_it)
{
	for (auto [at, end] = progress_.names.equal_range(inode); at != end;
	     ++at) {
		const Name &name = at->second;
		const std::string path =
			progress_.directories[name.directory] + '/' + name.text;
		Fd file(tree_.open_beneath(tree_.root(), path.c_str(),
					   O_NOFOLLOW));
		struct statx status;

		if (!file || get_status(file.get(), "", status) ||
		    status.stx_ino != inode)
			progress_.is_partial = true;
		else if (is_it(file.get(), status))
			return file;
	}
	return {};
}

void Search::read_directory()
{
	const size_t index = progress_.next++;
	const std::string path = progress_.directories[index];
	const Fd found(tree_.open_beneath(tree_.root(), path.c_str(),
					  O_DIRECTORY | O_NOFOLLOW));
	const Owned<DIR, closedir> list(open_list(found));

	if (progress_.names.size() >= most_names) {
		progress_.names.clear();
		progress_.is_partial = true;
	}
	while (const dirent *entry = list ? readdir(list.get()) : nullptr) {
		const std::string name = entry->d_name;
		uint64_t inode = entry->d_ino;
		struct statx status;

		if (name == "." || name == "..")
			continue;
		/* A subvolume is listed by a number that is not its inode's. */
		if ((entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) &&
		    !get_status(found.get(), name.c_str(), status) &&
		    S_ISDIR(status.stx_mode)) {
			inode = status.stx_ino;
			progress_.directories.push_back(
				std::string(path).append("/").append(name));
		}
		progress_.names.emplace(inode, Name{ index, name });
	}
}

Fd Search::go_on(uint64_t inode, const Test &is_it)
{
	for (;; read_directory()) {
		if (Fd file = try_names(inode, is_it))
			return file;
		if (progress_.next == progress_.directories.size())
			return {};
	}
}

Fd Search::find(uint64_t inode, const Test &is_it)
{
	const std::lock_guard lock(mutex_);
	const bool is_afresh = !progress_.next;
	Clock::time_point start = Clock::now();
	Fd file = go_on(inode, is_it);

	used_at_ = Clock::now();
	if (file ||
	    (!progress_.is_partial && used_at_ < progress_.trusted_until))
		return file;
	/* It may have moved to a directory that had been read. */
	if (!is_afresh) {
		progress_ = {};
		start = used_at_;
		file = go_on(inode, is_it);
		used_at_ = Clock::now();
	}
	if (!file)
		progress_.trusted_until =
			used_at_ + rest_factor * (used_at_ - start);
	return file;
}

void Search::trim(Clock::time_point now)
{
	const std::unique_lock lock(mutex_, std::try_to_lock);

	if (lock && progress_.next && now >= used_at_ + lifetime)
		progress_ = {};
}

} // namespace p9rdmad
