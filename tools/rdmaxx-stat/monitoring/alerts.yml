# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# For Prometheus's rule_files. Each "trouble" is explained in troubleshooting.md.
groups:
  - name: rdmaxx
    rules:
      - alert: RdmaxxSlowStorage
        expr: rdmaxx_oldest_seconds{module!="p9rdma",stage="service"} > 10
        for: 1m
        labels: {severity: critical, trouble: slow_storage}
        annotations:
          summary: "{{ $labels.instance }}: the file system is not finishing calls"

      - alert: RdmaxxFewThreads
        # Two calls wait on average, while most threads are busy.
        expr: |
          rate(rdmaxx_stage_seconds_sum{module="svcrdma",stage="queue"}[2m]) > 2
          and on (instance)
          rate(rdmaxx_stage_seconds_sum{module="svcrdma",stage="service"}[2m])
            > on (instance) rdmaxx_nfsd_threads * 0.75
        for: 10m
        labels: {severity: warning, trouble: few_threads}
        annotations:
          summary: "{{ $labels.instance }}: calls wait for an nfsd thread"

      - alert: RdmaxxGreedyClient
        expr: |
          sum without (stage) (rate(rdmaxx_peer_stage_seconds_total{module!="p9rdma",peer!="other",stage!="wire"}[2m])) > 1
          and
          sum without (stage) (rate(rdmaxx_peer_stage_seconds_total{stage!="wire"}[2m]))
            > ignoring (peer) group_left
          0.8 * sum without (stage, peer) (rate(rdmaxx_peer_stage_seconds_total{stage!="wire"}[2m]))
          and ignoring (peer)
          count without (peer) (rate(rdmaxx_peer_calls_total[2m]) > 0) >= 3
        for: 10m
        labels: {severity: info, trouble: greedy_client}
        annotations:
          summary: "{{ $labels.instance }}: {{ $labels.peer }} has most of the server"

      - alert: RdmaxxStalledClient
        expr: rdmaxx_peer_oldest_seconds{stage="wire"} > 10
        labels: {severity: warning, trouble: stalled_client}
        annotations:
          summary: "{{ $labels.instance }}: {{ $labels.peer }} takes no replies"

      - alert: RdmaxxLossyLink
        expr: rate(rdmaxx_port_lost_packets_total[2m]) > 1
        for: 5m
        labels: {severity: warning, trouble: lossy_link}
        annotations:
          summary: "{{ $labels.instance }}: {{ $labels.device }} is losing packets"

      - alert: RdmaxxMountReconnecting
        expr: rdmaxx_p9rdma_reconnecting > 0
        for: 1m
        labels: {severity: warning, trouble: reconnecting}
        annotations:
          summary: "{{ $labels.instance }}: a 9P mount is waiting for its server"

      - alert: RdmaxxMountEnded
        expr: rdmaxx_connections{module="p9rdma"} > rdmaxx_p9rdma_connected + rdmaxx_p9rdma_reconnecting
        for: 1m
        labels: {severity: critical, trouble: mount_ended}
        annotations:
          summary: "{{ $labels.instance }}: a 9P mount has ended"

      - alert: RdmaxxSilentServer
        expr: rdmaxx_silent_servers > 0
        for: 1m
        labels: {severity: critical, trouble: silent_server}
        annotations:
          summary: "{{ $labels.instance }}: p9rdmad does not answer"

      - alert: RdmaxxSeriousError
        expr: increase(rdmaxx_errors_total{cause=~"bug|data_lost|lock_lost|writeback"}[10m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }}: {{ $labels.module }} counted {{ $labels.cause }}"

      - alert: RdmaxxMetricsStale
        expr: time() - rdmaxx_sample_timestamp_seconds > 120
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }}: rdmaxx-stat.timer has stopped"
