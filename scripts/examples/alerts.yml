# Prometheus rules for the file that store.health_file names.
groups:
  - name: jobsum
    rules:
      - alert: JobsumWorkerStalled
        expr: time() - jobsum_worker_last_success_timestamp_seconds > 900
        annotations:
          summary: jobsum's worker has stopped, or cannot reach slurmdbd. Run `jobsum doctor`.
      - alert: JobsumWorkerAbsent
        expr: absent(jobsum_worker_last_success_timestamp_seconds)
        for: 15m
        annotations:
          summary: No jobsum worker reports its health.
      - alert: JobsumWorkerLagging
        expr: jobsum_worker_lag_seconds > 1800
        annotations:
          summary: Runs have waited over half an hour for a summary. The worker's log says why.
      - alert: JobsumRunsWithoutData
        expr: >
          sum(rate(jobsum_worker_runs_total{outcome="no_data"}[1h]))
          > 0.1 * sum(rate(jobsum_worker_runs_total{outcome=~"stored|no_data"}[1h]))
        for: 1h
        annotations:
          summary: Over a tenth of runs have no samples. Run `jobsum doctor`.
