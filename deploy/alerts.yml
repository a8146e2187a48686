# Prometheus alert rules. docs/operations.md says what to do about each.
groups:
  - name: roundproof
    rules:
      - alert: RoundproofPartitionStopped
        expr: roundproof_partition_stopped == 1
        labels: { severity: page }
        annotations:
          summary: "A bug stopped partition {{ $labels.partition }}, and its pits are not being paid."

      - alert: RoundproofPartitionWithoutOwner
        expr: |
          max by (job) (roundproof_partitions)
            > count by (job) (count by (job, partition) (roundproof_partition_stopped))
          or absent(roundproof_partition_stopped)
        for: 1m
        labels: { severity: page }
        annotations:
          summary: No worker owns one or more partitions.

      - alert: RoundproofNotLive
        expr: roundproof_live == 0
        for: 1m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} is running but makes no progress."

      - alert: RoundproofFallingBehind
        expr: roundproof_lag_offsets > 5000
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "Partition {{ $labels.partition }} is {{ $value }} offsets behind."

      - alert: RoundproofSlowCommits
        expr: histogram_quantile(0.99, rate(roundproof_commit_latency_seconds_bucket[5m])) > 2.5
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: Events wait more than 2.5 seconds for their verdicts.

      - alert: RoundproofRepeatedAborts
        expr: increase(roundproof_aborts_total[10m]) > 5
        labels: { severity: ticket }
        annotations:
          summary: "Partition {{ $labels.partition }} keeps having to recover."

      - alert: RoundproofRoundLeftOpen
        expr: roundproof_oldest_open_round_seconds > 900
        labels: { severity: ticket }
        annotations:
          summary: "Pit {{ $labels.pit }} has had a round open for over 15 minutes."

      - alert: RoundproofMalformedEvents
        expr: increase(roundproof_events_total{code="malformed"}[10m]) > 0
        labels: { severity: ticket }
        annotations:
          summary: A publisher is sending malformed events.

      - alert: RoundproofDeliveryParked
        expr: roundproof_delivery_parked == 1
        labels: { severity: page }
        annotations:
          summary: "The players of {{ $labels.operator }} are not being paid."

      - alert: RoundproofGameAlarm
        expr: increase(roundproof_watch_alarms_total[10m]) > 0
        labels: { severity: page }
        annotations:
          summary: "`watch` raised {{ $labels.alarm }} in pit {{ $labels.pit }}."

      - alert: RoundproofAlarm
        expr: increase(roundproof_alarms_total[10m]) > 0
        labels: { severity: ticket }
        annotations:
          summary: "The alarm {{ $labels.alarm }} was raised; its log line has the details."
