// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Linux 7.3 allocates the value that it makes of an ACL. */
#include <linux/fs.h>
#include <linux/posix_acl_xattr.h>

static_assert(__same_type(posix_acl_to_xattr(NULL, NULL, NULL, 0), void *));
