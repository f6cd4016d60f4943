# For `promtool test rules`: every alert fires for the instance "ill", and none for "well".
rule_files: [../../../tools/packaging/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'readlat_latency_seconds_bucket{instance="ill",target="t",le="0.131072"}', values: 0+0x20}
      - {series: 'readlat_latency_seconds_bucket{instance="ill",target="t",le="+Inf"}', values: 0+600x20}
      - {series: 'readlat_latency_seconds_count{instance="ill",target="t"}', values: 0+600x20}
      - {series: 'readlat_oldest_call_age_seconds{instance="ill"}', values: 0+60x20}
      - {series: 'readlat_calls_entered_total{instance="ill"}', values: 0+660x20}
      - {series: 'readlat_calls_lost_total{instance="ill",reason="no_room"}', values: 0+60x20}
      - {series: 'readlat_calls_overflowed_total{instance="ill"}', values: 0+1x20}
      - {series: 'readlat_read_failed{instance="ill"}', values: 1+0x20}
      - {series: 'readlat_latency_seconds_bucket{instance="well",target="t",le="0.065536"}', values: 0+0x20}
      - {series: 'readlat_latency_seconds_bucket{instance="well",target="t",le="0.131072"}', values: 0+600x20}
      - {series: 'readlat_latency_seconds_bucket{instance="well",target="t",le="+Inf"}', values: 0+600x20}
      - {series: 'readlat_latency_seconds_count{instance="well",target="t"}', values: 0+600x20}
      - {series: 'readlat_calls_entered_total{instance="well"}', values: 0+660x20}
      - {series: 'readlat_calls_lost_total{instance="well",reason="never_returned"}', values: 0+60x20}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: [{labels: '{instance="ill"}', value: 5}]
