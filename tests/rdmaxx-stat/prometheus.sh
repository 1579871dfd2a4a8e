#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: prometheus.sh, once the tools are built.
# rdmaxx-stat reads a made-up machine, node_exporter serves its file, and Prometheus
# answers each query of the dashboard. promtool judges the metrics and the rules.

. "$(dirname "$0")/../../scripts/guest/common.sh"
. "$top/scripts/guest/archive.sh"
cd "$top"

# Unpacked, as installing them would start their services.
# shellcheck disable=SC2317 # cached calls it
unpack_prometheus()
{
	use_archive deb bookworm
	unpack root prometheus prometheus-node-exporter
	rm -r apt
}

if [[ ${1:-} != --isolated ]]; then
	PATH=$(cached prometheus unpack_prometheus /dev/null)/root/usr/bin:$PATH
	exec unshare --map-root-user --net "$0" --isolated
fi

monitoring=tools/rdmaxx-stat/monitoring
dir=$top/build/prometheus
root=$dir/root

# counts N: a stat file's lines, that many seconds on.
counts()
{
	local stage

	printf 'value %s\n' "calls $((90 * $1))" "received_bytes ${1}000" "sent_bytes ${1}000"
	for stage in queue service wire; do
		echo "time $stage 0 0 $((90 * $1)) 0 0 0 0 0 0 0 0 0 0 $((3000 * $1))"
		echo "depth $stage 1 40"
	done
	printf 'error %s\n' "link_failed $1" 'bug 0'
}

# put FILE: from standard input.
put()
{
	install -Dm644 /dev/stdin "$root/$1"
}

# export_metrics N
export_metrics()
{
	counts "$1" | put sys/module/svcrdma/total/stat
	{ counts "$1"; echo 'fact peer [2001:db8::2]:700'; } |
		put sys/module/svcrdma/connections/1/stat
	{ counts "$1"; printf 'value %s\n' 'connected 1' 'reconnecting 0'; } |
		put sys/module/p9rdma/total/stat
	{ counts "$1"; echo 'fact peer 192.0.2.1:5640'; } | put sys/module/p9rdma/mounts/1/stat
	{ counts "$1"; echo $'object 1\nfact peer 192.0.2.2 port 700'; counts "$1"; echo end; } |
		put run/p9rdmad/5640
	echo "$1" | put sys/class/infiniband/mlx5_0/ports/1/hw_counters/packet_seq_err
	build/bin/rdmaxx-stat --root "$root" --prometheus --state "$dir/state" \
		--output "$dir/rdmaxx.prom"
}

# The dashboard's, with its variables filled in.
queries()
{
	jq -r '.panels[].targets[].expr' $monitoring/dashboard.json |
		sed 's/[$]__rate_interval/1m/g; s/[$]instance/.+/g'
}

all_are_answered()
{
	local query

	while read -r query; do
		promtool query instant -o json http://127.0.0.1:9090 "$query" 2>&1 |
			jq -e 'any(.value[1] != "NaN")' &>/dev/null ||
			{ echo "no answer yet: $query"; return 1; }
	done <"$dir/queries"
}

rm -rf "$dir"
mkdir -p "$root"/sys/module/{svcrdma,p9rdma}/counters
printf 's /a"\\134\\012\377 9p p9rdma_id=1\n' | put proc/mounts
export_metrics 1
promtool check metrics <"$dir/rdmaxx.prom"
promtool test rules tests/rdmaxx-stat/alerts_test.yml

# The rules are tested on series by name, so those must be the real ones.
grep -ohP '\brdmaxx_\w+' $monitoring/alerts.yml | sort -u | while read -r name; do
	grep -q "^${name}[ {]" "$dir/rdmaxx.prom" || die "there is no metric $name"
done

cat >"$dir/prometheus.yml" <<-EOT
	global: {scrape_interval: 1s}
	rule_files: [$top/$monitoring/alerts.yml]
	scrape_configs: [{job_name: node, static_configs: [{targets: ["127.0.0.1:9100"]}]}]
EOT
ip link set lo up
trap 'kill $(jobs -p)' EXIT
prometheus-node-exporter --web.listen-address=127.0.0.1:9100 --collector.disable-defaults \
	--collector.textfile --collector.textfile.directory="$dir" &>"$dir/exporter.log" &
prometheus --config.file="$dir/prometheus.yml" --web.listen-address=127.0.0.1:9090 \
	--storage.tsdb.path="$dir/data" &>"$dir/prometheus.log" &
queries | grep . >"$dir/queries"
for second in {2..90}; do
	sleep 1
	export_metrics "$second"
	! all_are_answered || exit 0
done
die "Prometheus cannot answer a query of the dashboard"
