/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What is in a directory, in a form that can be compared. */
#pragma once

#include <map>
#include <string>

using Xattrs = std::map<std::string, std::string>;

/* A user's own and the ACLs, but no security label. It follows no link. */
Xattrs xattrs_of(const std::string &path);

/* Its length and a hash. */
std::string digest_of(std::string_view bytes);

/*
 * A line for it and each name, with its mode, owner, contents, extended attributes, any
 * time that was set, and the first name of the same file.
 */
std::string snapshot_of(const std::string &top);
