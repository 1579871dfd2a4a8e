# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# For promtool. One instance has every trouble. The other comes close, and has none.
rule_files: [../../tools/rdmaxx-stat/monitoring/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'rdmaxx_oldest_seconds{instance="bad",module="svcrdma",stage="service"}', values: 30x20}
      - {series: 'rdmaxx_oldest_seconds{instance="good",module="svcrdma",stage="service"}', values: 3x20}
      - {series: 'rdmaxx_stage_seconds_sum{instance="bad",module="svcrdma",stage="queue"}', values: 0+600x20}
      - {series: 'rdmaxx_stage_seconds_sum{instance="good",module="svcrdma",stage="queue"}', values: 0+600x20}
      - {series: 'rdmaxx_stage_seconds_sum{instance="bad",module="svcrdma",stage="service"}', values: 0+470x20}
      - {series: 'rdmaxx_stage_seconds_sum{instance="good",module="svcrdma",stage="service"}', values: 0+470x20}
      - {series: 'rdmaxx_nfsd_threads{instance="bad"}', values: 8x20}
      - {series: 'rdmaxx_nfsd_threads{instance="good"}', values: 64x20}
      - {series: 'rdmaxx_peer_stage_seconds_total{instance="bad",module="svcrdma",peer="a",stage="service"}', values: 0+600x20}
      - {series: 'rdmaxx_peer_stage_seconds_total{instance="good",module="svcrdma",peer="a",stage="service"}', values: 0+600x20}
      - {series: 'rdmaxx_peer_calls_total{instance="bad",module="svcrdma",peer="a"}', values: 0+99x20}
      - {series: 'rdmaxx_peer_calls_total{instance="good",module="svcrdma",peer="a"}', values: 0+99x20}
      - {series: 'rdmaxx_peer_stage_seconds_total{instance="bad",module="svcrdma",peer="b",stage="service"}', values: 0+6x20}
      - {series: 'rdmaxx_peer_stage_seconds_total{instance="good",module="svcrdma",peer="b",stage="service"}', values: 0+300x20}
      - {series: 'rdmaxx_peer_calls_total{instance="bad",module="svcrdma",peer="b"}', values: 0+99x20}
      - {series: 'rdmaxx_peer_calls_total{instance="good",module="svcrdma",peer="b"}', values: 0+99x20}
      - {series: 'rdmaxx_peer_stage_seconds_total{instance="bad",module="svcrdma",peer="c",stage="service"}', values: 0+6x20}
      - {series: 'rdmaxx_peer_stage_seconds_total{instance="good",module="svcrdma",peer="c",stage="service"}', values: 0+6x20}
      - {series: 'rdmaxx_peer_calls_total{instance="bad",module="svcrdma",peer="c"}', values: 0+99x20}
      - {series: 'rdmaxx_peer_calls_total{instance="good",module="svcrdma",peer="c"}', values: 0+99x20}
      - {series: 'rdmaxx_peer_oldest_seconds{instance="bad",module="svcrdma",peer="b",stage="wire"}', values: 20x20}
      - {series: 'rdmaxx_peer_oldest_seconds{instance="good",module="svcrdma",peer="b",stage="wire"}', values: 2x20}
      - {series: 'rdmaxx_port_lost_packets_total{instance="bad",device="mlx5_0"}', values: 0+600x20}
      - {series: 'rdmaxx_port_lost_packets_total{instance="good",device="mlx5_0"}', values: 0+6x20}
      - {series: 'rdmaxx_connections{instance="bad",module="p9rdma"}', values: 3x20}
      - {series: 'rdmaxx_connections{instance="good",module="p9rdma"}', values: 3x20}
      - {series: 'rdmaxx_p9rdma_connected{instance="bad",module="p9rdma"}', values: 1x20}
      - {series: 'rdmaxx_p9rdma_connected{instance="good",module="p9rdma"}', values: 3x20}
      - {series: 'rdmaxx_p9rdma_reconnecting{instance="bad",module="p9rdma"}', values: 1x20}
      - {series: 'rdmaxx_p9rdma_reconnecting{instance="good",module="p9rdma"}', values: 0x20}
      - {series: 'rdmaxx_silent_servers{instance="bad"}', values: 1x20}
      - {series: 'rdmaxx_silent_servers{instance="good"}', values: 0x20}
      - {series: 'rdmaxx_errors_total{instance="bad",module="p9rdma",cause="data_lost"}', values: 0x10 1x10}
      - {series: 'rdmaxx_errors_total{instance="good",module="p9rdma",cause="data_lost"}', values: 1x20}
      - {series: 'rdmaxx_sample_timestamp_seconds{instance="bad"}', values: 0x20}
      - {series: 'rdmaxx_sample_timestamp_seconds{instance="good"}', values: 0+60x20}
    promql_expr_test:
      - expr: count by (instance, alertname, peer) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{instance="bad",alertname="RdmaxxSlowStorage"}', value: 1}
          - {labels: '{instance="bad",alertname="RdmaxxFewThreads"}', value: 1}
          - {labels: '{instance="bad",alertname="RdmaxxGreedyClient",peer="a"}', value: 1}
          - {labels: '{instance="bad",alertname="RdmaxxStalledClient",peer="b"}', value: 1}
          - {labels: '{instance="bad",alertname="RdmaxxLossyLink"}', value: 1}
          - {labels: '{instance="bad",alertname="RdmaxxMountReconnecting"}', value: 1}
          - {labels: '{instance="bad",alertname="RdmaxxMountEnded"}', value: 1}
          - {labels: '{instance="bad",alertname="RdmaxxSilentServer"}', value: 1}
          - {labels: '{instance="bad",alertname="RdmaxxSeriousError"}', value: 1}
          - {labels: '{instance="bad",alertname="RdmaxxMetricsStale"}', value: 1}
