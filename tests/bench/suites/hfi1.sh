# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# TID_UPDATE and TID_FREE of one buffer, ioctls and all, on the model of the chip:
# hfi1_exp_rcv.ko against the kernel's user_exp_rcv.c, under the same driver.
# bench-on: stock/compare

. scripts/guest/hfi1.sh

declare -A drivers=([ours]=hfi1_ours [baseline]=hfi1_in_tree)

# register_and_free TRANSLATION LAYOUT KIB SIDE
register_and_free()
{
	load_model "$1" "${drivers[$4]}"
	hfi1-bench "$2" "$3"
}

# For 128 KiB and 2 MiB.
declare -A limits=(
	[direct scattered]='0.52 0.39' [lazy scattered]='0.38 0.31'
	[direct contiguous]='0.88 0.95' [lazy contiguous]='0.89 0.96'
	[direct huge]='0.68 0.51' [lazy huge]='0.77 0.55'
)

for translation in direct lazy; do
	where=
	[[ $translation == direct ]] || where=', IOMMU'
	for layout in scattered contiguous huge; do
		goal=1.0
		[[ $layout != scattered ]] || goal=0.5
		read -ra limit <<<"${limits[$translation $layout]}"
		for kib in 128 2048; do
			compare "$layout $kib KiB$where" $goal "${limit[kib > 128]}" \
				register_and_free $translation $layout $kib
		done
	done
done

entries()
{
	load_model lazy "${drivers[$1]}"
	hfi1-transcript different >/tmp/different
	figure "$(sed -n 's/^entries for a scattered 2 MiB: //p' /tmp/different)"
}

# 8 in 512
compare 'entries for scattered 2048 KiB, IOMMU' 0.016 0.016 entries
