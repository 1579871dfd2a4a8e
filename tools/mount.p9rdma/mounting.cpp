// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "mounting.hpp"

#include <libmount/libmount.h>
#include <linux/mount.h>
#include <sys/syscall.h>

#include <algorithm>
#include <filesystem>
#include <vector>

namespace mount_p9rdma
{
namespace
{

using Context = Owned<libmnt_context, mnt_free_context>;

constexpr size_t longest_value = 255; /* that fsconfig() takes */

struct Parameter {
	std::string name;
	std::optional<std::string> value;
};

using Parameters = std::vector<Parameter>;

constexpr std::pair<unsigned long, const char *> superblock_flags[] = {
	{ MS_RDONLY, "ro" },	     { MS_SYNCHRONOUS, "sync" },
	{ MS_DIRSYNC, "dirsync" },   { MS_MANDLOCK, "mand" },
	{ MS_LAZYTIME, "lazytime" },
};

constexpr std::pair<unsigned long, unsigned> mount_flags[] = {
	{ MS_RDONLY, MOUNT_ATTR_RDONLY },
	{ MS_NOSUID, MOUNT_ATTR_NOSUID },
	{ MS_NODEV, MOUNT_ATTR_NODEV },
	{ MS_NOEXEC, MOUNT_ATTR_NOEXEC },
	{ MS_NODIRATIME, MOUNT_ATTR_NODIRATIME },
	{ MS_NOSYMFOLLOW, MOUNT_ATTR_NOSYMFOLLOW },
};

/* Enterprise Linux 9's C library has none of these calls. */
template <typename... Arguments> int call(long number, Arguments... arguments)
{
	return static_cast<int>(syscall(number, arguments...));
}

Context context_for(const Command &command, const Request &request)
{
	Context context(mnt_new_context());
	libmnt_context *mount = context.get();
	std::string options = command.general + request.options;

	if (!mount)
		throw std::bad_alloc();
	if (options.ends_with(','))
		options.pop_back();
	if (command.verbose)
		say("mount -i -t " + request.type + " -o " + options + " " +
		    request.source + " " + command.target);
	mnt_context_set_optsmode(mount, MNT_OMODE_NOTAB);
	mnt_context_disable_helpers(mount, true);
	mnt_context_disable_mtab(mount, command.no_mtab);
	mnt_context_enable_fake(mount, command.fake);
	mnt_context_enable_rwonly_mount(mount, true);
	mnt_context_set_fstype(mount, request.type.c_str());
	mnt_context_set_source(mount, request.source.c_str());
	mnt_context_set_target(mount, command.target.c_str());
	mnt_context_set_options(mount, options.c_str());
	return context;
}

/* Of a call of libmount's that returned @status. */
Outcome outcome_of(const Context &context, int status)
{
	const int error = mnt_context_get_syscall_errno(context.get());

	if (!status || error)
		return { error };
	return { mnt_context_is_restricted(context.get()) ? EPERM : EINVAL };
}

/* A security context has quotation marks round it if it holds a comma. */
Parameters parameters_in(std::string options)
{
	Parameters parameters;
	char *list = options.data(), *name, *value;
	size_t name_size, value_size;

	while (!mnt_optstr_next_option(&list, &name, &name_size, &value,
				       &value_size)) {
		Parameter parameter = { { name, name_size }, {} };

		if (value)
			std::erase(parameter.value.emplace(value, value_size),
				   '"');
		parameters.push_back(parameter);
	}
	return parameters;
}

/* Each is a letter for its level, the file system's name, and the text. */
Outcome failure_in(const Fd &context)
{
	Outcome outcome = { errno };
	char message[1024];

	for (ssize_t size;
	     (size = read(context.get(), message, sizeof(message))) > 2;) {
		std::string_view text(message + 2, size - 2);

		if (text.starts_with("p9rdma: "))
			text.remove_prefix(text.find(' ') + 1);
		if (text.ends_with('\n'))
			text.remove_suffix(1);
		outcome.cause.append(outcome.cause.empty() ? "" : "; ") += text;
	}
	return outcome;
}

Outcome configure(const Fd &context, const Parameters &parameters,
		  fsconfig_command last_step)
{
	for (const auto &[name, value] : parameters) {
		if (call(SYS_fsconfig, context.get(),
			 value ? FSCONFIG_SET_STRING : FSCONFIG_SET_FLAG,
			 name.c_str(), value ? value->c_str() : nullptr, 0))
			return failure_in(context);
	}
	if (call(SYS_fsconfig, context.get(), last_step, nullptr, nullptr, 0))
		return failure_in(context);
	return {};
}

Outcome attach(const Fd &context, unsigned long flags,
	       const std::string &target)
{
	unsigned attributes = flags & MS_STRICTATIME ? MOUNT_ATTR_STRICTATIME :
			      flags & MS_NOATIME     ? MOUNT_ATTR_NOATIME :
						       MOUNT_ATTR_RELATIME;

	for (const auto &[flag, attribute] : mount_flags)
		attributes |= flags & flag ? attribute : 0;

	const Fd mount(
		call(SYS_fsmount, context.get(), FSMOUNT_CLOEXEC, attributes));

	if (!mount)
		return failure_in(context);
	if (!call(SYS_move_mount, mount.get(), "", AT_FDCWD, target.c_str(),
		  MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_SYMLINKS))
		return {};

	const int error = errno;
	std::error_code ignored;

	if (!std::filesystem::is_directory(target, ignored))
		return { ENOTDIR, "the mount point is not a directory" };
	return { error };
}

/* libmount has sorted the options, and translated those of SELinux. */
Parameters prepared_parameters(const Context &context, unsigned long flags)
{
	const char *options =
		mnt_fs_get_fs_options(mnt_context_get_fs(context.get()));
	Parameters parameters = parameters_in(options ? options : "");

	for (const auto &[flag, name] : superblock_flags) {
		if (flags & flag)
			parameters.push_back({ name, {} });
	}
	return parameters;
}

bool is_too_long(const Parameter &parameter)
{
	return parameter.value && parameter.value->size() > longest_value;
}

std::optional<Request> entry_in(const char *file, const std::string &target)
{
	const Owned<libmnt_cache, mnt_unref_cache> paths(mnt_new_cache());
	const Owned<libmnt_table, mnt_unref_table> table(
		mnt_new_table_from_file(file));
	const auto text = [](const char *field) { return field ? field : ""; };

	/* With that, it finds the target by any of its names. */
	if (table)
		mnt_table_set_cache(table.get(), paths.get());

	libmnt_fs *entry = mnt_table_find_target(table.get(), target.c_str(),
						 MNT_ITER_BACKWARD);

	if (!entry)
		return {};
	return Request{ text(mnt_fs_get_fstype(entry)),
			text(mnt_fs_get_source(entry)),
			text(mnt_fs_get_fs_options(entry)) };
}

} // namespace

Outcome mount_plainly(const Command &command, const Request &request)
{
	const Context context = context_for(command, request);

	return outcome_of(context, mnt_context_mount(context.get()));
}

/* Debian 12's libmount knows only mount(2), so it does all here but the calls. */
Outcome mount_in_context(const Command &command, const Request &request)
{
	const Fd kernel(command.fake ? -1 :
				       call(SYS_fsopen, request.type.c_str(),
					    FSOPEN_CLOEXEC));

	/* A container may allow only the old call. Any other error comes again. */
	if (!kernel)
		return mount_plainly(command, request);

	const Context context = context_for(command, request);
	libmnt_context *mount = context.get();
	unsigned long flags = 0;

	if (const int status = mnt_context_prepare_mount(mount))
		return outcome_of(context, status);
	mnt_context_get_mflags(mount, &flags);

	Parameters parameters = prepared_parameters(context, flags);
	Outcome outcome;

	parameters.push_back({ "source", request.source });
	if (std::ranges::any_of(parameters, is_too_long)) {
		outcome = outcome_of(context, mnt_context_do_mount(mount));
	} else {
		outcome = configure(kernel, parameters, FSCONFIG_CMD_CREATE);
		if (!outcome.error)
			outcome = attach(kernel, flags, command.target);
		mnt_context_set_syscall_status(mount, -outcome.error);
	}
	if (!outcome.error)
		mnt_context_finalize_mount(mount);
	return outcome;
}

/* mount(2) changes the superblock and the mount in one step. A context says why not. */
Outcome remount_in_context(const Command &command, const Request &request)
{
	Outcome outcome = mount_plainly(command, request);

	if (outcome.error != EINVAL)
		return outcome;

	const Fd kernel(call(SYS_fspick, AT_FDCWD, command.target.c_str(),
			     FSPICK_CLOEXEC | FSPICK_NO_AUTOMOUNT));

	if (kernel)
		outcome.cause = configure(kernel,
					  parameters_in(request.options),
					  FSCONFIG_CMD_RECONFIGURE)
					.cause;
	return outcome;
}

bool lacks_file_system(const char *type)
{
	const Fd kernel(call(SYS_fsopen, type, FSOPEN_CLOEXEC));

	return !kernel && errno == ENODEV;
}

bool is_loaded(const std::string &module)
{
	return !access(("/sys/module/" + module).c_str(), F_OK);
}

std::optional<Request> mounted_on(const std::string &target)
{
	return entry_in("/proc/self/mountinfo", target);
}

std::optional<Request> in_fstab_for(const std::string &target)
{
	return entry_in(mnt_get_fstab_path(), target);
}

} // namespace mount_p9rdma
