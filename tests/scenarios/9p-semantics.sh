# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, with two mounts of p9rdmad by the kernel's client. They pass the cases
# in tests/files/ that are not about coherence or completeness, except where
# the manual's page of 9P's differences says otherwise.
# runs-on: stock/mlx5
# soak-on: stock/mlx5 debug/mlx5 debug/siw

. tests/guest/p9rdmad.sh

one=/run/one two=/run/two

# In the order of that page.
always=(
	'NameInUse.stat_reaches_the_file_that_replaced_it=Which is: 4'
	'Users.a_working_directory_works_below_one_that_is_open_to_its_group=EACCES'
	'Users.a_process_has_the_groups_that_it_was_given=EACCES'
	'Users.a_program_need_not_be_readable=Which is: "EACCES"'
	'Attributes.can_be_replaced_by_an_empty_one=ENODATA'
	'Flocks.are_apart_from_record_locks=EAGAIN'
	'Flocks.work_on_a_directory=Which is: "ok"'
	'Locks.a_reader_is_not_told_of_readers=read 0:0+1'
	'Appends.can_be_asked_for_after_the_open=Which is: "13"'
	'Data.space_can_be_allocated=EOPNOTSUPP'
	'Names.a_file_can_start_without_one=EOPNOTSUPP'
	'Names.a_rename_can_refuse_to_replace=RENAME_NOREPLACE): EINVAL'
	'Names.a_rename_can_exchange=RENAME_EXCHANGE): EINVAL'
	'Data.a_hole_can_be_found=actual: 16777219'
)
without_a_cache='Data.a_mapped_page_stays_in_place_beside_an_appender=mmap: EINVAL'
without_acls='Users.a_new_directory_keeps_its_set_group_id_bit=EACCES'
not_for_it='Coherence.*:Races.*:Complete.*:Waiters.*'

# passes FILTER [DIFFERENCE...]: then unmounts both.
passes()
{
	local - differences=("${always[@]}" "${@:2}")
	set +x

	files-test --gtest_color=no --gtest_brief=1 --gtest_filter="$1" \
		"${differences[@]/#/--differs=}" --other $two --server "$export_dir" $one
	umount $one $two
}

modprobe p9rdma
add_users
serve_export

mount_ours locktimeout=1 $one
mount_ours locktimeout=1 $two
passes "-$not_for_it" "$without_a_cache" "$without_acls"

helper_mount $one v9fs
helper_mount $two v9fs
passes "$(lasting 'Appends.*:Data.a_mapped*:NameInUse.*:Users.*' "-$not_for_it")" "$without_a_cache"

helper_mount $one v9fs,cache=mmap
helper_mount $two v9fs
[[ ! ${soak:-} ]] || skip 'appends with cache=mmap, which may overwrite each other'
passes "$(lasting 'Data.a_mapped*:NameInUse.*:Flocks.end_after*' "-Appends.*:$not_for_it")"
stop_9p
