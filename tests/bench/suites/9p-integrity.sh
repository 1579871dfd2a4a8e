# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2154 # the variables are pair/run.sh's
# For check-hosts.sh: the right bytes pass through p9rdma and p9rdmad, both ways.
# counted: none

on server serve_9p_alone
on client mount_9p_alone none
on client verify_mount 9p-none "$scale" direct buffered
same_on_both 9p-none
on client mount_9p_alone mmap
on client verify_mount 9p-mmap "$scale" buffered mapped
same_on_both 9p-mmap
