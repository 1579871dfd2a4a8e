# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# For check-hosts.sh: what the two machines are, and what their kernels have said.
# counted: none

for role in server client; do
	printf '\nThe %s\n\n' $role
	on $role describe_machine
done
