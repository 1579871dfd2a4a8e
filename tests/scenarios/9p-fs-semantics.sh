# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, with two mounts of our own file system. They pass each case in tests/files/.
# runs-on: stock/mlx5 debug/siw
# soak-on: debug/mlx5 debug/mlx5-smp stock/rxe
# soak-on: arm64-4k/card arm64-64k/card clang/card

. tests/guest/p9rdmad.sh

one=/run/one two=/run/two
modprobe p9rdma
add_users
serve_export
mount_fs $one
mount_fs $two
files-test --gtest_color=no --gtest_brief=1 --other $two --server "$export_dir" $one
check "$(counter zero_copy_bytes) > 22 << 20 && $(counter recalls) > 0 && $(counter writes_gathered) > 0"
umount $one $two
fails 1 grep -rvx 0 /sys/module/p9rdma/errors --exclude={interrupted,stale}
stop_9p
