/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* All that the program learns of a machine, it reads here. */
#pragma once

#include <map>

#include "text.hpp"

namespace rdmaxx_stat
{

/* The caller may not read it. Any other trouble is a plain Failure. */
struct Forbidden : Failure {};

/* Where modprobe.d and sysctl.d are looked for. An earlier file hides a later. */
constexpr const char *conf_roots[] = { "/etc/", "/run/", "/usr/local/lib/",
				       "/usr/lib/", "/lib/" };

/* What modprobe would make of a module. */
struct Installation {
	String path; /* empty if it would find none */
	bool is_foreign = false; /* that file is another's, of the same name */
	bool loads_first = false;
	String options;
	std::map<String, String> parameters; /* "DESCRIPTION (TYPE)", by name */
};

/* Paths are absolute. A file that is absent, or is being removed, gives none. */
struct Files {
	/* Without its last newline. */
	std::optional<String> read(const String &path) const;
	/* Sorted, and without "." and "..". */
	std::optional<Strings> list(const String &path) const;
	/* Or 0. In sysfs, a directory that is made again has a new one. */
	u64 inode(const String &path) const;

	/* What a Unix socket sends within two seconds. None if nothing listens. */
	std::optional<String> ask(const String &path) const;
	/* The address itself, if it has none. */
	String host_name(const String &address) const;

	/* Whether the module in that file says that it is not one of ours. */
	bool is_foreign(const String &path) const;
	/* Of @module, and of its order with @rival. */
	Installation installation(const String &kernel, const String &module,
				  const String &rival) const;

	bool exists(const String &path) const
	{
		return inode(path);
	}

	/* These two take what is absent as empty. */
	String text(const String &path) const
	{
		return read(path).value_or("");
	}

	Strings names(const String &path) const
	{
		return list(path).value_or(Strings());
	}

	String root;
};

} // namespace rdmaxx_stat
