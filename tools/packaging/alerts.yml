# Example alerts for readlat serve, scraped as the job "readlat". Fit the thresholds to your targets.
groups:
  - name: readlat
    rules:
      # Take an edge of the buckets as the threshold. Between two edges, the quantile is a guess.
      - alert: ReadlatSlowCalls
        expr: |
          histogram_quantile(0.99, sum by (instance, target, le) (rate(readlat_latency_seconds_bucket[5m]))) >= 0.131072
          and sum by (instance, target) (rate(readlat_latency_seconds_count[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The p99 of {{ $labels.target }} on {{ $labels.instance }} is {{ $value | humanizeDuration }}"

      # Only for targets that should never wait long: a read of a pipe or a socket may.
      - alert: ReadlatCallStuck
        expr: readlat_oldest_call_age_seconds > 120
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "A call on {{ $labels.instance }} has not returned for {{ $value | humanizeDuration }}"

      - alert: ReadlatCallsLost
        expr: |
          sum by (instance) (rate(readlat_calls_lost_total{reason!="never_returned"}[5m]))
            / sum by (instance) (rate(readlat_calls_entered_total[5m])) > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the calls on {{ $labels.instance }} are in no histogram"

      - alert: ReadlatKeysFull
        expr: rate(readlat_calls_overflowed_total[5m]) > 0
        for: 10m
        labels: {severity: info}
        annotations:
          summary: "New keys on {{ $labels.instance }} go to (other). Raise --max-keys, or lower --retire-after"

      - alert: ReadlatDown
        expr: up{job="readlat"} == 0 or readlat_read_failed == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "readlat on {{ $labels.instance }} gives no figures"
