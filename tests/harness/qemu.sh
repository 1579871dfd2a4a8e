#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Stands in for QEMU in runs.sh, and answers as tests/guest/run.sh would. It runs each
# scenario here, in the unpacked payload. It leaks if $OUTSIDE/leaky exists.

for word; do
	case $word in
	file=*payload.tar,*) payload=${word#file=} payload=${payload%%,*} ;;
	file:*) console=${word#file:} ;;
	*server=on*addr.path=*)
		perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new(Local => shift, Listen => 1)' \
			"${word##*=}"
		;;
	*/debug/kernel) echo kmemleak ;;
	esac
done
cd "$(mktemp -d -p "$OUTSIDE")" && tar -xf "$payload" && cd rdmaxx || exit
role=$(awk '{ print $NF }' job)
echo ok
while read -r order; do
	if [[ $order == kmemleak ]]; then
		[[ ! -e $OUTSIDE/leaky ]]
	else
		role=$role bash -e "$order" >>"$console" 2>&1 </dev/null
	fi && echo ok || echo FAILED
done
