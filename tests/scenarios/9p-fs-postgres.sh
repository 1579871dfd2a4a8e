# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest. PostgreSQL keeps its data on our own file system, beside a loop of stat().
# soak-on: stock/mlx5 stock-6.1/mlx5 stock-7.3/mlx5-smp
# limit: 1500

. tests/guest/9p.sh
. tests/guest/postgres.sh

modprobe p9rdma
serve_export
mount_fs /mnt
make_postgres /mnt/postgres
(
	set +x
	while sleep 0.1; do stat /mnt/postgres/base/*/16??? >/dev/null || true; done
) &
watcher=$!
pgbench_for 30
kill $watcher
postgres_is_whole /mnt/postgres
fails 1 grep -E 'ERROR|PANIC' /tmp/postgres.log
umount /mnt
stop_9p
