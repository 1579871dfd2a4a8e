// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "answers.hpp"

#include <mntent.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include <algorithm>

#include <tools/p9rdmad/files/change_watches.hpp>
#include <tools/p9rdmad/files/kernel_handle.hpp>

#include "export_path.hpp"
#include "fd_messages.hpp"
#include "resolver.hpp"
#include "user_database.hpp"

namespace p9rdmad
{
namespace
{

constexpr unsigned lookup_limit_s = 30;

Answer look_up_user(const Upcall &upcall)
{
	alarm(lookup_limit_s);

	Credentials user;
	Outages outages = 0;
	const int error = find_user(upcall.uid, upcall.text, user, outages);

	return { error, text_of(user, outages) };
}

Answer look_up_host(const Upcall &upcall)
{
	alarm(lookup_limit_s);

	const std::optional<Address> address = Address::parse(upcall.text, 0);
	const std::optional<std::string> name = address ? name_of(*address) :
							  std::nullopt;

	return { name ? 0 : EAGAIN, name.value_or("") };
}

Answer resolve(const Upcall &upcall, const Exports &exports)
{
	for (const Rule &rule : exports.rules) {
		if (rule.clients.is_complete ||
		    rule.clients.name != upcall.text)
			continue;

		Clients clients(rule.clients.kind, upcall.text);

		Resolver().resolve(clients);
		return { 0, text_of(clients) };
	}
	return { EACCES };
}

/* Keeps the mount of @place busy, and returns what tells that place from others. */
std::string pin(Fd place, std::vector<Fd> &pins)
{
	const Fd &fd = pins.emplace_back(std::move(place));
	struct statx status;

	check(statx(fd.get(), "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
		    STATX_INO | STATX_MNT_ID, &status),
	      "statx");
	return ' ' + std::to_string(status.stx_mnt_id) + ':' +
	       std::to_string(status.stx_dev_minor) + ':' +
	       std::to_string(status.stx_ino);
}

std::string pin_mounts_below(const std::string &top, std::vector<Fd> &pins)
{
	const Owned<FILE, endmntent> table(
		check(setmntent("/proc/self/mounts", "re"), "/proc"));
	std::string identity = " and";

	while (const mntent *entry = getmntent(table.get())) {
		try {
			if (is_within(entry->mnt_dir, top))
				identity +=
					pin(Fd(check(open(entry->mnt_dir,
							  O_PATH | O_NOFOLLOW),
						     top)),
					    pins);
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
Answer open_export(const Upcall &upcall, const Exports &exports,
		   std::vector<Fd> &pins)
{
	ExportedDirectory found = find_export(upcall.text, exports);
	Answer answer = { 0, pin(std::move(found.fd), pins) };
	const int directory = pins.front().get();
	const unsigned depth = upcall.crossmnt ? AT_RECURSIVE : 0;
	mount_attr attr = { MOUNT_ATTR_NODEV | MOUNT_ATTR_NOSUID, 0, MS_PRIVATE,
			    0 };

	answer.fd = Fd(check(openat(directory, ".", O_PATH | O_DIRECTORY),
			     upcall.text));
	if (upcall.crossmnt)
		answer.text += pin_mounts_below(found.real_path, pins);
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

/*
 * The server may not do this itself, as a handle can name any file on the disk.
 * @root must be the export, and a directory must lie within it. A file has no
 * parent to check, but its handle has a generation that would have to be guessed.
 */
Answer open_by_handle(const Fd &pinned, const Fd &root, const std::string &text)
{
	const Fd mount(openat(root.get(), ".", O_RDONLY | O_DIRECTORY));
	struct stat ours, theirs;

	if (!mount || fstat(pinned.get(), &ours) ||
	    fstat(mount.get(), &theirs) || ours.st_dev != theirs.st_dev ||
	    ours.st_ino != theirs.st_ino || text.size() < sizeof(Le32))
		return { EPERM };

	Fd found(open_by_handle_at(mount.get(), KernelHandle(text).get(),
				   O_PATH));

	if (!found && errno == EPERM)
		return { EPERM };
	if (!found || fstat(found.get(), &theirs) ||
	    (S_ISDIR(theirs.st_mode) && !Fd(openat(found.get(), "..", O_PATH))))
		return { ESTALE };
	return { 0, {}, std::move(found) };
}

Answer watch(const Fd &pinned)
try {
	return { 0, {}, ChangeWatches::make_group(pinned) };
} catch (const std::system_error &error) {
	return { error.code().value() };
}

/* For as long as the server uses the export. */
void serve_handles(const Upcall &upcall, const Fd &pinned)
{
	for (;;) {
		Fd root;
		const std::string handle =
			receive_fd_message(upcall.answer_to, root);

		if (handle.empty())
			return;
		give_answer(upcall,
			    handle == Upcall::watch ?
				    watch(pinned) :
				    open_by_handle(pinned, root, handle));
	}
}

Answer note_holder(const Upcall &upcall, const StableStorage &storage)
{
	Key mount{};

	upcall.text.copy(reinterpret_cast<char *>(mount.data()), mount.size());
	storage.note_holder(static_cast<Holding>(upcall.uid), mount,
			    upcall.kind == Upcall::note_holder);
	return {};
}

bool is_exported(const Upcall &upcall, const Exports &exports)
{
	return std::ranges::any_of(exports.rules, [&](const Rule &rule) {
		return rule.path == upcall.text &&
		       rule.options.crossmnt == upcall.crossmnt;
	});
}

} // namespace

void answer(const Upcall &upcall, const Exports &exports, const Source &source,
	    const StableStorage &storage)
{
	std::vector<Fd> pins;

	try {
		if (upcall.kind == Upcall::user)
			give_answer(upcall, look_up_user(upcall));
		else if (upcall.kind == Upcall::host_name)
			give_answer(upcall, look_up_host(upcall));
		else if (upcall.kind == Upcall::resolve)
			give_answer(upcall, resolve(upcall, exports));
		else if (upcall.kind == Upcall::note_holder ||
			 upcall.kind == Upcall::forget_holder)
			give_answer(upcall, note_holder(upcall, storage));
		else if (upcall.kind == Upcall::connect)
			give_answer(upcall, { 0, {}, source.connect() });
		else if (upcall.kind == Upcall::open_export &&
			 is_exported(upcall, source.local(exports)))
			give_answer(upcall, open_export(upcall, exports, pins));
		else
			give_answer(upcall, { EACCES });
	} catch (const std::system_error &error) {
		return give_answer(upcall,
				   { error.code().value(),
				     upcall.kind == Upcall::open_export ?
					     error.what() :
					     "" });
	}
	if (!pins.empty())
		serve_handles(upcall, pins.front());
}

} // namespace p9rdmad
