groups:
  - name: risorius
    rules:
      - alert: RisoriusUnavailable
        expr: (sum(risorius_workers_ready) or vector(0)) == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: No replica has a warm worker.}

      - alert: RisoriusReplicaDown
        expr: up{job="risorius"} == 0
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} does not answer."}

      - alert: RisoriusWorkersRestarting
        expr: sum by (instance) (increase(risorius_worker_restarts_total[15m])) > 2
        labels: {severity: warning}
        annotations: {summary: "Workers on {{ $labels.instance }} keep failing; check its memory and log."}

      - alert: RisoriusBusy
        expr: sum(rate(risorius_worker_busy_seconds_total[5m])) / sum(risorius_workers) > 0.85
        for: 10m
        labels: {severity: warning}
        annotations: {summary: The workers are nearly always busy; add replicas.}

      - alert: RisoriusDroppingFrames
        expr: |
          sum by (instance) (rate(risorius_frames_total{outcome="dropped"}[5m]))
            / sum by (instance) (rate(risorius_frames_total[5m])) > 0.05
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} skips over 5% of frames."}

      - alert: RisoriusSlow
        expr: histogram_quantile(0.99, sum by (instance, le) (rate(risorius_latency_seconds_bucket[5m]))) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "p99 latency on {{ $labels.instance }} is over 100 ms."}

      - alert: RisoriusRefusing
        expr: sum(rate(risorius_errors_total{code="over_capacity"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: Full replicas are refusing clients; add replicas.}

      - alert: RisoriusInternalErrors
        # A code's series begins at its first error, which increase() alone would miss.
        expr: |
          increase(risorius_errors_total{code="internal_error"}[10m]) > 0
            or (risorius_errors_total{code="internal_error"}
              unless risorius_errors_total{code="internal_error"} offset 10m)
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} had an internal error; its log has the trace."}

      - alert: RisoriusMixedModels
        expr: count(count by (id) (risorius_model_info)) > 1
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "Replicas run different models, so results depend on which one answers."}
