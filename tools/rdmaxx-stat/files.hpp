/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* All that the program learns of a machine, it reads here. */
#pragma once

#include "text.hpp"

namespace rdmaxx_stat
{

/* The caller may not read it. Any other trouble is a plain Failure. */
struct Forbidden : Failure {};

/* Where modprobe.d and sysctl.d are looked for. An earlier file hides a later. */
constexpr const char *conf_roots[] = { "/etc/", "/run/", "/usr/local/lib/",
				       "/usr/lib/", "/lib/" };

enum class Installation { missing, present, loads_first };

/* Paths are absolute. A file that is absent, or is being removed, gives none. */
struct Files {
	/* Without its last newline. */
	std::optional<String> read(const String &path) const;
	/* Sorted, and without "." and "..". */
	std::optional<Strings> list(const String &path) const;
	/* Or 0. In sysfs, a directory that is made again has a new one. */
	u64 inode(const String &path) const;

	/* What modprobe would make of @module, and of its order with @rival. */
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
