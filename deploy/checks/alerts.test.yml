# For `promtool test rules`: a healthy service raises nothing, and each fault raises its alert.
rule_files: [../../docker/prometheus/alerts.yml]

tests:
  - name: healthy
    interval: 1m
    input_series:
      - {series: 'up{job="risorius",instance="a"}', values: 1x40}
      - {series: 'risorius_workers{instance="a"}', values: 2x40}
      - {series: 'risorius_workers_ready{instance="a"}', values: 2x40}
      - {series: 'risorius_worker_restarts_total{instance="a"}', values: 0x30 1x10}
      - {series: 'risorius_worker_busy_seconds_total{instance="a"}', values: 0+90x40}
      - {series: 'risorius_frames_total{instance="a",outcome="result"}', values: 0+1000x40}
      - {series: 'risorius_frames_total{instance="a",outcome="dropped"}', values: 0+10x40}
      - {series: 'risorius_latency_seconds_bucket{instance="a",le="0.1"}', values: 0+999x40}
      - {series: 'risorius_latency_seconds_bucket{instance="a",le="0.25"}', values: 0+1000x40}
      - {series: 'risorius_latency_seconds_bucket{instance="a",le="+Inf"}', values: 0+1000x40}
      - {series: 'risorius_errors_total{instance="a",code="over_capacity"}', values: 5x40}
      - {series: 'risorius_errors_total{instance="a",code="internal_error"}', values: 1x40}
      - {series: 'risorius_model_info{instance="a",id="x"}', values: 1x40}
      - {series: 'risorius_model_info{instance="b",id="x"}', values: 1x40}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 40m, exp_samples: []}

  - name: faulty
    interval: 1m
    input_series:
      - {series: 'up{job="risorius",instance="b"}', values: 0x40}
      - {series: 'risorius_workers{instance="a"}', values: 2x40}
      - {series: 'risorius_worker_restarts_total{instance="a"}', values: 0+1x40}
      - {series: 'risorius_worker_busy_seconds_total{instance="a"}', values: 0+110x40}
      - {series: 'risorius_frames_total{instance="a",outcome="result"}', values: 0+1000x40}
      - {series: 'risorius_frames_total{instance="a",outcome="dropped"}', values: 0+100x40}
      - {series: 'risorius_latency_seconds_bucket{instance="a",le="0.1"}', values: 0+900x40}
      - {series: 'risorius_latency_seconds_bucket{instance="a",le="0.25"}', values: 0+1000x40}
      - {series: 'risorius_latency_seconds_bucket{instance="a",le="+Inf"}', values: 0+1000x40}
      - {series: 'risorius_errors_total{instance="a",code="over_capacity"}', values: 0+5x40}
      - {series: 'risorius_errors_total{instance="a",code="internal_error"}', values: _x35 1x5}
      - {series: 'risorius_model_info{instance="a",id="x"}', values: 1x40}
      - {series: 'risorius_model_info{instance="b",id="y"}', values: 1x40}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="RisoriusUnavailable"}', value: 1}
          - {labels: '{alertname="RisoriusReplicaDown"}', value: 1}
          - {labels: '{alertname="RisoriusWorkersRestarting"}', value: 1}
          - {labels: '{alertname="RisoriusBusy"}', value: 1}
          - {labels: '{alertname="RisoriusDroppingFrames"}', value: 1}
          - {labels: '{alertname="RisoriusSlow"}', value: 1}
          - {labels: '{alertname="RisoriusRefusing"}', value: 1}
          - {labels: '{alertname="RisoriusInternalErrors"}', value: 1}
          - {labels: '{alertname="RisoriusMixedModels"}', value: 1}
