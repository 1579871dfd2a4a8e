// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "answers.hpp"

#include <grp.h>
#include <mntent.h>
#include <pwd.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

namespace p9rdmad
{
namespace
{

constexpr unsigned lookup_limit_s = 30;

Answer look_up_user(const Ask &ask)
{
	alarm(lookup_limit_s);
	errno = 0;

	const passwd *entry = ask.text.empty() ? getpwuid(ask.uid) :
						 getpwnam(ask.text.c_str());

	if (!entry)
		return { !errno || errno == ESRCH ? ENOENT : errno };

	const std::string name = entry->pw_name;
	Credentials user = { entry->pw_uid, entry->pw_gid, { 0 } };

	for (int count = 64;;) {
		user.groups.resize(count);

		const int found = getgrouplist(name.c_str(), user.gid,
					       user.groups.data(), &count);

		if (found >= 0) {
			user.groups.resize(found);
			return { 0, text_of(user) };
		}
	}
}

/* Keeps the mount at @path busy, and returns what tells that place from others. */
std::string pin(const std::string &path, std::vector<Fd> &pins)
{
	const Fd &fd = pins.emplace_back(
		check(open(path.c_str(), O_PATH | O_CLOEXEC), path));
	struct statx status;

	check(statx(fd.get(), "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
		    STATX_INO | STATX_MNT_ID, &status),
	      path);
	return ' ' + std::to_string(status.stx_mnt_id) + ':' +
	       std::to_string(status.stx_dev_minor) + ':' +
	       std::to_string(status.stx_ino);
}

std::string pin_mounts_below(const std::string &path, std::vector<Fd> &pins)
{
	const std::string top = std::filesystem::canonical(path);
	const Owned<FILE, endmntent> table(
		check(setmntent("/proc/self/mounts", "re"), "/proc"));
	std::string identity = " and";

	while (const mntent *entry = getmntent(table.get())) {
		try {
			if (is_within(entry->mnt_dir, top))
				identity += pin(entry->mnt_dir, pins);
		} catch (const std::system_error &) {
			continue; /* it is covered, or closed to root */
		}
	}
	return identity;
}

/*
 * The server gets a copy of the mount that is attached nowhere, so the kernel
 * itself keeps it from going above the export. But a copy would go on writing to
 * the disk after an umount, so the original is kept busy.
 */
Answer open_export(const Ask &ask, std::vector<Fd> &pins)
{
	Answer answer = { 0, pin(ask.text, pins) };
	const int directory = pins.front().get();
	const unsigned depth = ask.crossmnt ? AT_RECURSIVE : 0;
	mount_attr attr = { MOUNT_ATTR_NODEV | MOUNT_ATTR_NOSUID, 0, MS_PRIVATE,
			    0 };

	answer.fd = Fd(
		check(openat(directory, ".", O_PATH | O_DIRECTORY), ask.text));
	if (ask.crossmnt)
		answer.text += pin_mounts_below(ask.text, pins);
	if (geteuid())
		return answer;
	answer.fd = Fd(check(open_tree(directory, "",
				       AT_EMPTY_PATH | OPEN_TREE_CLONE | depth),
			     "open_tree"));
	check(mount_setattr(answer.fd.get(), "", AT_EMPTY_PATH | depth, &attr,
			    sizeof(attr)),
	      "mount_setattr");
	return answer;
}

bool is_exported(const Ask &ask, const Exports &exports)
{
	return std::ranges::any_of(exports.rules, [&](const Rule &rule) {
		return rule.path == ask.text &&
		       rule.options.crossmnt == ask.crossmnt;
	});
}

} // namespace

void answer(const Ask &ask, const Exports &exports, const Backend *backend)
{
	std::vector<Fd> pins;
	char byte;

	try {
		if (ask.kind == Ask::user)
			give_answer(ask, look_up_user(ask));
		else if (ask.kind == Ask::backend && backend)
			give_answer(ask, { 0, {}, backend->connect() });
		else if (ask.kind == Ask::open_export && !backend &&
			 is_exported(ask, exports))
			give_answer(ask, open_export(ask, pins));
		else
			give_answer(ask, { EACCES });
	} catch (const std::system_error &error) {
		return give_answer(ask, { error.code().value() });
	}
	while (!pins.empty() && read(ask.answer_to.get(), &byte, 1) > 0)
		continue;
}

} // namespace p9rdmad
