// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "export_path.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <climits>
#include <filesystem>
#include <list>
#include <set>

#include <tools/p9rdmad/base/log.hpp>

#include "mount_points.hpp"

namespace p9rdmad
{
namespace
{

constexpr unsigned most_links = 40; /* as in the kernel */
constexpr unsigned wanted = STATX_TYPE | STATX_MODE | STATX_UID | STATX_INO |
			    STATX_CTIME | STATX_BTIME;

bool is_ours(const struct statx &file)
{
	return !file.stx_uid || file.stx_uid == geteuid();
}

/* An ACL's mask shows as the group's bits. */
bool is_closed(const struct statx &directory)
{
	return is_ours(directory) &&
	       !(directory.stx_mode & (S_IWGRP | S_IWOTH));
}

/* A rename changes the ctime, and nobody can set that back. */
bool was_never_moved(const struct statx &file)
{
	return file.stx_mask & STATX_BTIME &&
	       file.stx_ctime.tv_sec == file.stx_btime.tv_sec &&
	       file.stx_ctime.tv_nsec == file.stx_btime.tv_nsec;
}

/* Whether its clients can make a link that looks like one of ours. */
bool lets_clients_be_us(const Rule &rule)
{
	const ExportOptions &options = rule.options;

	return !options.read_only &&
	       (geteuid() || !options.squashes(0) || !options.anonuid);
}

/* Takes one name at a time, so that what it has checked is what it uses. */
class Walk {
public:
	explicit Walk(const Exports &exports) : exports_(exports)
	{
	}

	ExportedDirectory to(const std::string &path);

private:
	struct Step {
		Fd fd;
		std::string path;
		struct statx status {};
		bool is_fixed = true; /* no user can have moved it here */
	};

	/* An export that a link lies in, and must not lead out of. */
	struct Bound {
		struct statx top;
		std::string link;
	};

	static Step open_step(int directory, const std::string &name,
			      std::string path);
	[[noreturn]] static void refuse(const std::string &link,
					const std::string &why);
	void insert(const std::filesystem::path &path);
	void take(const std::string &name);
	void follow(const Step &link);
	bool has_passed(const struct statx &directory) const;

	const Exports &exports_;
	std::list<std::string> names_; /* those that are left */
	std::vector<Step> steps_;
	std::vector<Bound> bounds_;
	unsigned links_ = 0;
};

/* Only with O_DIRECTORY does an open of a path trigger an automount. */
Walk::Step Walk::open_step(int directory, const std::string &name,
			   std::string path)
{
	constexpr int flags = O_PATH | O_NOFOLLOW | O_CLOEXEC;
	int fd = openat(directory, name.c_str(), flags | O_DIRECTORY);

	if (fd < 0 && errno == ENOTDIR)
		fd = openat(directory, name.c_str(), flags);

	Step step = { Fd(check(fd, path)), std::move(path) };

	check(statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, wanted,
		    &step.status),
	      step.path);
	return step;
}

void Walk::refuse(const std::string &link, const std::string &why)
{
	fail("the link " + link + " is not followed, as " + why +
		     "; export its target instead",
	     EACCES);
}

void Walk::insert(const std::filesystem::path &path)
{
	const std::filesystem::path names = path.relative_path();

	if (path.is_absolute())
		steps_.resize(1);
	names_.insert(names_.begin(), names.begin(), names.end());
}

bool Walk::has_passed(const struct statx &directory) const
{
	return std::ranges::any_of(steps_, [&](const Step &step) {
		return step.status.stx_ino == directory.stx_ino &&
		       step.status.stx_dev_major == directory.stx_dev_major &&
		       step.status.stx_dev_minor == directory.stx_dev_minor;
	});
}

void Walk::follow(const Step &link)
{
	const Step &directory = steps_.back();
	std::string target(PATH_MAX, '\0');
	struct statx top;

	if (++links_ > most_links)
		fail(link.path, ELOOP);
	if (!is_ours(link.status))
		refuse(link.path, "user " +
					  std::to_string(link.status.stx_uid) +
					  " owns it");
	if (!directory.is_fixed ||
	    !(is_closed(directory.status) || was_never_moved(link.status)))
		refuse(link.path, "a user could have moved it there");
	for (const Rule &rule : exports_.rules) {
		if (lets_clients_be_us(rule) &&
		    !statx(AT_FDCWD, rule.path.c_str(),
			   AT_NO_AUTOMOUNT | AT_STATX_DONT_SYNC, STATX_INO,
			   &top) &&
		    has_passed(top))
			bounds_.push_back({ top, link.path });
	}
	target.resize(check(readlinkat(link.fd.get(), "", target.data(),
				       target.size()),
			    link.path));
	insert(target);
}

void Walk::take(const std::string &name)
{
	if (name == ".." && steps_.size() > 1)
		steps_.pop_back();
	if (name.empty() || name == "." || name == "..")
		return;

	const Step &parent = steps_.back();
	Step step = open_step(parent.fd.get(), name,
			      std::filesystem::path(parent.path) / name);

	if (S_ISLNK(step.status.stx_mode))
		return follow(step);
	if (!S_ISDIR(step.status.stx_mode))
		fail(step.path, ENOTDIR);
	step.is_fixed = parent.is_fixed &&
			(is_closed(parent.status) ||
			 (is_ours(parent.status) && is_ours(step.status) &&
			  parent.status.stx_mode & S_ISVTX));
	steps_.push_back(std::move(step));
}

ExportedDirectory Walk::to(const std::string &path)
{
	steps_.push_back(open_step(AT_FDCWD, "/", "/"));
	insert(path);
	while (!names_.empty()) {
		const std::string name = std::move(names_.front());

		names_.pop_front();
		take(name);
	}
	for (const Bound &bound : bounds_) {
		if (!has_passed(bound.top))
			refuse(bound.link,
			       "it leads out of an export whose clients could have made it");
	}
	return { std::move(steps_.back().fd), steps_.back().path };
}

} // namespace

ExportedDirectory find_export(const std::string &path, const Exports &exports)
{
	/* First, or the walk could end in the directory that a new mount covers. */
	for (const Rule &rule : exports.rules) {
		if (rule.path == path && !rule.mountpoint.empty())
			require_mount(rule.mountpoint);
	}
	require_mounts_above(path);

	ExportedDirectory found = Walk(exports).to(path);

	if (found.real_path != path)
		require_mounts_above(found.real_path);
	return found;
}

void check_directories(const Exports &exports)
{
	std::set<std::string_view> checked;

	for (const Rule &rule : exports.rules) {
		try {
			if (checked.insert(rule.path).second)
				find_export(rule.path, exports);
		} catch (const std::system_error &error) {
			log("warning: " + rule.origin + ": '" + rule.path +
			    "' cannot be served yet: " + error.what());
		}
	}
}

} // namespace p9rdmad
