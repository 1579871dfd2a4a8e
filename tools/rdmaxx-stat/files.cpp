// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <libkmod.h>
#include <netdb.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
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
	for (const int gone : { ENOENT, ENOTDIR, EISDIR, ENODEV, ESRCH, EINVAL,
				ENODATA, ECONNREFUSED }) {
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

void read_modinfo(const kmod_module *module, Installation &found)
{
	kmod_list *all = nullptr, *each;
	bool is_ours = false;

	if (kmod_module_get_info(module, &all) <= 0)
		return;
	kmod_list_foreach(each, all)
	{
		const String key = kmod_module_info_get_key(each);
		const String value = kmod_module_info_get_value(each);
		const size_t colon = value.find(':');

		is_ours |= key == "description" && value.ends_with("(rdmaxx)");
		if (key == "parm")
			found.parameters[value.substr(0, colon)].insert(
				0, value.substr(colon + 1));
		if (key == "parmtype")
			found.parameters[value.substr(0, colon)] +=
				" (" + value.substr(colon + 1) + ')';
	}
	kmod_module_info_free_list(all);
	found.is_foreign = !is_ours;
}

/* Gives 0, or the errno that ended it. */
int read_to_end(int file, String &text)
{
	char block[4096];
	ssize_t length = 0;

	while (text.size() <= largest_file &&
	       (length = ::read(file, block, sizeof(block))) > 0)
		text.append(block, length);

	const int error = length < 0 ? errno : length ? EFBIG : 0;

	close(file);
	if (text.ends_with('\n'))
		text.pop_back();
	return error;
}

} // namespace

bool Files::is_foreign(const String &path) const
{
	const char *const no_configuration = nullptr;
	const Owned<kmod_ctx, kmod_unref> context(
		kmod_new(nullptr, &no_configuration));
	kmod_module *module;
	Installation found;

	if (!context || kmod_module_new_from_path(
				context.get(), (root + path).c_str(), &module))
		return false;
	read_modinfo(KernelModule(module).get(), found);
	return found.is_foreign;
}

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

	const char *path = kmod_module_get_path(ours.get());
	const char *options = kmod_module_get_options(ours.get());
	Installation found;

	if (!path)
		return found;
	found.path = path;
	found.options = options ? options : "";
	found.loads_first = loads_ahead(
		ours.get(), module_named(context.get(), rival).get());
	read_modinfo(ours.get(), found);
	return found;
}

std::optional<String> Files::read(const String &path) const
{
	const int file = open((root + path).c_str(), O_RDONLY | O_NONBLOCK);
	String text;

	if (const int error = file < 0 ? errno : read_to_end(file, text))
		return absent(root + path, error);
	return text;
}

/* In a copy of a machine, a file has what the socket sent. */
std::optional<String> Files::ask(const String &path) const
{
	if (!root.empty())
		return read(path);

	const int file = socket(AF_UNIX, SOCK_STREAM, 0);
	const timeval patience = { 2, 0 };
	sockaddr_un address = { AF_UNIX, {} };
	String text;

	path.copy(address.sun_path, sizeof(address.sun_path) - 1);
	for (const int option : { SO_SNDTIMEO, SO_RCVTIMEO })
		setsockopt(file, SOL_SOCKET, option, &patience,
			   sizeof(patience));
	if (file >= 0 && !connect(file, reinterpret_cast<sockaddr *>(&address),
				  sizeof(address))) {
		read_to_end(file, text);
		return text;
	}

	const int error = errno;

	close(file);
	return error == EAGAIN ? std::optional(text) : absent(path, error);
}

String Files::host_name(const String &address) const
{
	addrinfo hints{}, *found;
	char name[NI_MAXHOST];

	hints.ai_flags = AI_NUMERICHOST;
	if (!root.empty() ||
	    getaddrinfo(address.c_str(), nullptr, &hints, &found))
		return address;

	const Owned<addrinfo, freeaddrinfo> owner(found);

	return getnameinfo(found->ai_addr, found->ai_addrlen, name,
			   sizeof(name), nullptr, 0, 0) ?
		       address :
		       name;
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
