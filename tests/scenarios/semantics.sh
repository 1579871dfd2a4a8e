# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client. An NFS mount passes the cases in tests/files/,
# except where NFS differs over any transport.
# runs-on: stock/mlx5
# soak-on: debug/siw
# limit: 200

. tests/guest/checks.sh

differences=(
	# The client renames a file that is removed while it is open.
	'Names.a_removed_file_has_no_links=Which is: 1'
	# To the server, flock() is a record lock.
	'Flocks.keep_out_programs_on_the_server=Which is: "ok"'
	'Flocks.need_no_right_to_write=EBADF'
	# The protocol lacks these.
	'Names.a_file_can_start_without_one=EOPNOTSUPP'
	'Names.a_rename_can_refuse_to_replace=RENAME_NOREPLACE): EINVAL'
	'Names.a_rename_can_exchange=RENAME_EXCHANGE): EINVAL'
)

serve
mount_nfs vers=4.2,lock,actimeo=0
# NFS finds no deadlock, and does not wait for an flock() on the server.
files-test --gtest_color=no --gtest_brief=1 "${differences[@]/#/--differs=}" \
	--gtest_filter='-Waiters.*deadlock:Waiters.*freed' --server "$export_dir" /mnt
served_cleanly
