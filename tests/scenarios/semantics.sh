# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client. An NFS mount passes the cases in tests/files/
# that are not about coherence or completeness, except where NFS differs over any
# transport.
# runs-on: stock/mlx5
# soak-on: debug/siw

. tests/guest/checks.sh

differences=(
	# The client renames a file that is removed while it is open.
	'Names.a_removed_file_has_no_links=Which is: 1'
	# To the server, flock() is a record lock.
	'Flocks.keep_out_programs_on_the_server=Which is: "ok"'
	'Flocks.are_apart_from_record_locks=EAGAIN'
	'Flocks.need_no_right_to_write=EBADF'
	# The protocol lacks these.
	'Names.a_file_can_start_without_one=EOPNOTSUPP'
	'Names.a_rename_can_refuse_to_replace=RENAME_NOREPLACE): EINVAL'
	'Names.a_rename_can_exchange=RENAME_EXCHANGE): EINVAL'
)

# With a delegation, 7.3's client keeps the times that it sets from the server's disk.
sysctl -q fs.leases-enable=0
trap 'sysctl -q fs.leases-enable=1' EXIT
serve
mount_nfs vers=4.2,lock,actimeo=0
files-test --gtest_color=no --gtest_brief=1 "${differences[@]/#/--differs=}" \
	--gtest_filter='-Coherence.*:Races.*:Complete.*:Waiters.*' --server "$export_dir" /mnt
served_cleanly
