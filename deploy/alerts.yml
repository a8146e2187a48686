# Prometheus alert rules. docs/operations/monitoring.md says what to do about each.
groups:
  - name: roundproof
    rules:
      - alert: RoundproofPartitionStopped
        expr: roundproof_partition_stopped == 1
        labels: { severity: page }
        annotations:
          summary: "A bug stopped partition {{ $labels.partition }}, and its pits are not being paid."

      - alert: RoundproofPartitionBlocked
        expr: roundproof_blocked_seconds > 30 or roundproof_delivery_blocked_seconds > 30
        labels: { severity: page }
        annotations:
          summary: "An open transaction holds up partition {{ $labels.partition }}, and its pits are not being paid."

      - alert: RoundproofPartitionWaitsForVolumes
        expr: roundproof_volume_wait_seconds > 30
        labels: { severity: page }
        annotations:
          summary: "Partition {{ $labels.partition }} waits for volumes, and its pits are not being paid."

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

      # A service is missed only where it has run in the last week: first by a target that no
      # longer answers, and otherwise by a job in which nothing has taken its place.
      - alert: RoundproofServiceDown
        expr: |
          (
            max by (job, instance, service) (max_over_time(roundproof_service[7d]))
              and on (job, instance) up == 0
          ) or on (job, service) (
            max by (job, service) (max_over_time(roundproof_service[7d]))
              unless on (job, service) roundproof_service
          )
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "The {{ $labels.service }} is gone, or cannot be scraped."

      - alert: RoundproofServiceRestarting
        expr: |
          max by (job, instance, service) (max_over_time(roundproof_service[30m]))
            and on (job, instance) changes(process_start_time_seconds[30m]) > 3
        labels: { severity: page }
        annotations:
          summary: "The {{ $labels.service }} keeps exiting."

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

      - alert: RoundproofHoldBegun
        expr: increase(roundproof_alarms_total{alarm="hold_begun"}[10m]) > 0
        labels: { severity: ticket }
        annotations:
          summary: A payout is held, and waits for two officers.

      - alert: RoundproofHoldWaiting
        expr: max by (job, pit) (roundproof_oldest_hold_seconds) > 3600
        labels: { severity: page }
        annotations:
          summary: "A player in pit {{ $labels.pit }} has waited over an hour for a held payout."

      - alert: RoundproofNotAuthorised
        expr: increase(roundproof_events_total{code="not_authorised"}[10m]) > 0
        labels: { severity: page }
        annotations:
          summary: An approval or a close was refused for want of its signatures.

      - alert: RoundproofControlsChanged
        expr: increase(roundproof_alarms_total{alarm="controls_changed"}[10m]) > 0
        labels: { severity: page }
        annotations:
          summary: A pit has new controls.

      - alert: RoundproofDeliveryParked
        expr: roundproof_delivery_parked == 1
        labels: { severity: page }
        annotations:
          summary: "The players of {{ $labels.operator }} are not being paid."

      - alert: RoundproofSetAside
        expr: max by (job, operator) (roundproof_delivery_set_aside_players) > 0
        labels: { severity: page }
        annotations:
          summary: "Players of {{ $labels.operator }} whose payouts are set aside: {{ $value }}."

      - alert: RoundproofOperatorWithoutAddress
        expr: max by (job, operator) (roundproof_delivery_unaddressed) == 1
        labels: { severity: page }
        annotations:
          summary: "Instructions wait for {{ $labels.operator }}, which has no address."

      - alert: RoundproofPayoutsWaitForArchive
        expr: max by (job, operator) (roundproof_delivery_archive_wait_seconds) > 30
        labels: { severity: page }
        annotations:
          summary: "The players of {{ $labels.operator }} are waiting for the archive."

      - alert: RoundproofOperatorWithoutDeliverer
        expr: |
          max by (job, operator) (max_over_time(roundproof_delivery_parked[7d]))
            unless on (job, operator) roundproof_delivery_parked
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "Nothing is delivering to {{ $labels.operator }}."

      - alert: RoundproofFalseInstruction
        expr: increase(roundproof_alarms_total{alarm="instruction_repeated"}[10m]) > 0
        labels: { severity: page }
        annotations:
          summary: Something other than a worker has written to the wallet topic.

      - alert: RoundproofFork
        expr: increase(roundproof_alarms_total{alarm="witness_saw_fork"}[10m]) > 0
        labels: { severity: page }
        annotations:
          summary: A witness has cosigned another history of a pit.

      - alert: RoundproofGameAlarm
        expr: increase(roundproof_watch_alarms_total[10m]) > 0
        labels: { severity: page }
        annotations:
          summary: "`watch` found the anomaly {{ $labels.alarm }} in pit {{ $labels.pit }}."

      - alert: RoundproofAlarm
        expr: increase(roundproof_alarms_total[10m]) > 0
        labels: { severity: ticket }
        annotations:
          summary: "The alarm {{ $labels.alarm }} was raised; its log line has the details."
