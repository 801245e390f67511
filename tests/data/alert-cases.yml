# For `promtool test rules`. Its clock starts at 0.
rule_files: [../../scripts/examples/alerts.yml]
evaluation_interval: 1m
tests:
  - name: healthy, though near each threshold
    interval: 1m
    input_series:
      - series: jobsum_worker_last_success_timestamp_seconds
        values: 0+60x180
      - series: jobsum_worker_lag_seconds
        values: 1800x180
      - series: jobsum_worker_runs_total{outcome="stored"}
        values: 0+91x180
      - series: jobsum_worker_runs_total{outcome="no_data"}
        values: 0+9x180
    promql_expr_test:
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3h
        exp_samples: []

  - name: no sweep after the tenth minute
    interval: 1m
    input_series:
      - series: jobsum_worker_last_success_timestamp_seconds
        values: 0+60x10 600x30
    promql_expr_test:
      - expr: *firing
        eval_time: 25m
        exp_samples: []
      - expr: *firing
        eval_time: 26m
        exp_samples: [{labels: '{alertname="JobsumWorkerStalled"}', value: 1}]

  - name: no health after the tenth minute
    interval: 1m
    input_series:
      - series: jobsum_worker_last_success_timestamp_seconds
        values: 0+60x10 stale
    promql_expr_test:
      - expr: *firing
        eval_time: 25m
        exp_samples: []
      - expr: *firing
        eval_time: 26m
        exp_samples: [{labels: '{alertname="JobsumWorkerAbsent"}', value: 1}]

  - name: a run keeps waiting
    interval: 1m
    input_series:
      - series: jobsum_worker_last_success_timestamp_seconds
        values: 0+60x180
      - series: jobsum_worker_lag_seconds
        values: 0+60x60
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples: []
      - expr: *firing
        eval_time: 31m
        exp_samples: [{labels: '{alertname="JobsumWorkerLagging"}', value: 1}]

  - name: over a tenth have no samples, and brief runs do not hide it
    interval: 1m
    input_series:
      - series: jobsum_worker_last_success_timestamp_seconds
        values: 0+60x180
      - series: jobsum_worker_runs_total{outcome="stored"}
        values: 0+89x180
      - series: jobsum_worker_runs_total{outcome="no_data"}
        values: 0+11x180
      - series: jobsum_worker_runs_total{outcome="short"}
        values: 0+1000x180
    promql_expr_test:
      - expr: *firing
        eval_time: 59m
        exp_samples: []
      - expr: *firing
        eval_time: 62m
        exp_samples: [{labels: '{alertname="JobsumRunsWithoutData"}', value: 1}]
