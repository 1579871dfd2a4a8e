# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# svcrdma against rpcrdma's server, under one nfsd. The client is in-tree.
# bench-on: stock/rxe
# counted: server

on server . tests/bench/pair/nfs.sh
on client . tests/bench/pair/nfs.sh
read -ra options <<<"${SVCRDMA_OPTIONS:-}"
on server serve_nfs "${options[@]}"
for side in ours baseline; do
	on client mount_side $side "${NFS_VERSION:-3}"
done

# operate KIND BYTES DEPTH COUNT SIDE
operate()
{
	local files calls

	mapfile -t files < <(seq -f "/mnt/$5/%g" 0 $(($3 - 1)))
	calls=$(on server counter calls)
	on client file-operations "$1" "$2" "$4" "${files[@]}"
	calls=$(($(on server counter calls) - calls))
	if [[ $5 == ours ]]; then ((calls >= $4)); else ((calls < 4)); fi ||
		die "svcrdma served $calls calls of $4 for '$5'"
}

compare 'GETATTR' 0.80 operate stat 0 1 200
compare 'READ 4 KiB' 0.80 operate read 4096 1 200
compare 'WRITE 4 KiB' 0.80 operate write 4096 1 200
compare 'GETATTR x16' 0.90 operate stat 0 16 600
compare 'READ 4 KiB x16' 0.90 operate read 4096 16 400
compare 'WRITE 4 KiB x16' 0.90 operate write 4096 16 400
compare 'READ 1 MiB' 0.90 operate read 1048576 1 6
compare 'WRITE 1 MiB' 0.90 operate write 1048576 1 6
