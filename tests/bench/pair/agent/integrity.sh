# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2154 # the variables are the agent's
# Sourced by the agent: checks of data, and a description for a report.

# verify_mount MOUNT SCALE direct|buffered|mapped...: four writers of each kind,
# which read back and compare. They take 16 MiB at a time at most.
verify_mount()
{
	local kind options
	local -A kinds=([direct]='--direct=1 --bs_unaligned=1 --bsrange=61-1m --rw=write'
		[buffered]='--bsrange=512-256k --rw=randwrite --end_fsync=1'
		[mapped]='--ioengine=mmap --bs=16k --rw=randwrite')

	for kind in "${@:3}"; do
		read -ra options <<<"${kinds[$kind]}"
		verify_io --directory="$work/$1" --numjobs=4 --size="$(($2 > 1 ? 4 : 1))m" \
			--loops=$((1 + $2 / 10)) "${options[@]}" </dev/null
	done
}

# write_sample PATH: from the agent's directory. Prints the sum of what it wrote.
write_sample()
{
	head -c 3000001 /dev/urandom | tee "$work/$1" | sha256sum
}

print_sum()
{
	sha256sum <"$work/$1"
}

describe_machine()
{
	local device module

	uname -srvm
	sed -n 's/^PRETTY_NAME=//p' /etc/os-release
	echo "$(nproc) CPUs, pages of $(getconf PAGESIZE) bytes"
	echo "IOMMU domains: $(cat /sys/kernel/iommu_groups/*/type 2>/dev/null | sort -u | xargs)"
	for module in svcrdma p9rdma; do
		echo "$module $(modinfo -F version $module 2>&1)"
	done
	for device in /sys/class/infiniband/*; do
		echo "${device##*/}: $(basename "$(realpath -m "$device/device/driver")")"
		(cd "$device" && grep -s . fw_ver hca_type board_id device/{vendor,device} \
			ports/*/{link_layer,rate,state}) || true
	done
	echo "From the kernel's log:"
	dmesg | grep -E 'rdma|9pnet|infiniband|WARNING|BUG|DMAR.*fault|AMD-Vi.*Event' |
		tail -n 40 || true
}
