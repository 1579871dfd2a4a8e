// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <libkmod.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <memory>

namespace rdmaxx_stat
{
namespace
{

/* Well above the largest that is read, which is the mount table. */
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

template <typename T, auto release>
using Owned = std::unique_ptr<T, decltype([](T *object) { release(object); })>;
using KernelModule = Owned<kmod_module, kmod_module_unref>;

KernelModule module_named(kmod_ctx *context, const String &name)
{
	kmod_module *module;

	if (kmod_module_new_from_name(context, name.c_str(), &module))
		throw std::bad_alloc();
	return KernelModule(module);
}

bool loads_ahead(kmod_module *module, const kmod_module *rival)
{
	kmod_list *before = nullptr, *after = nullptr, *each;
	bool found = false;

	kmod_module_get_softdeps(rival, &before, &after);
	kmod_list_foreach(each, before) found |=
		KernelModule(kmod_module_get_module(each)).get() == module;
	kmod_module_unref_list(before);
	kmod_module_unref_list(after);
	return found;
}

} // namespace

Installation Files::installation(const String &kernel, const String &module,
				 const String &rival) const
{
	Strings directories;
	std::vector<const char *> paths;

	for (const char *conf_root : conf_roots)
		directories.push_back(root + conf_root + "modprobe.d");
	for (const String &directory : directories)
		paths.push_back(directory.c_str());
	paths.push_back(nullptr);
	/* Or it would print a bad line of a file, with whatever bytes it has. */
	setenv("KMOD_LOG", "0", 1);

	const Owned<kmod_ctx, kmod_unref> context(kmod_new(
		(root + "/lib/modules/" + kernel).c_str(), paths.data()));

	if (!context)
		throw std::bad_alloc();

	const KernelModule ours = module_named(context.get(), module);

	if (!kmod_module_get_path(ours.get()))
		return Installation::missing;
	return loads_ahead(ours.get(),
			   module_named(context.get(), rival).get()) ?
		       Installation::loads_first :
		       Installation::present;
}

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
