#!/bin/sh
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: require-9p.sh KDIR
# If that kernel can have no p9rdma.ko, says what it lacks, and fails. DKMS must know
# before it builds, so this goes by the exports that came with each interface.

symbols=$1/Module.symvers

# need PATTERN INTERFACE
need()
{
	grep -qwE "$1" "$symbols" && return
	echo "rdmaxx builds no p9rdma.ko, as this kernel lacks $2. Linux 6.1 and later will do."
	exit 1
}

[ -e "$symbols" ] || exit 0
need folio_wait_writeback folios
need 'iov_iter_(get_pages2|extract_pages)' 'iov_iter_get_pages2()'
need '(vfs|kernel)_tmpfile_open' 'a tmpfile() that opens its file'
