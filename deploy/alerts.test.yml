rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'roundproof_partitions{job="w"}', values: 2x9 }
      - { series: 'roundproof_partition_stopped{job="w",partition="0"}', values: 0x9 }
      - { series: 'roundproof_partition_stopped{job="w",partition="1"}', values: 0 0 0 stale }
      - { series: 'roundproof_alarms_total{alarm="player_adjusted"}', values: 0 0 0 1x6 }
    alert_rule_test:
      - { eval_time: 2m, alertname: RoundproofPartitionWithoutOwner, exp_alerts: [] }
      - { eval_time: 2m, alertname: RoundproofAlarm, exp_alerts: [] }
      - eval_time: 6m
        alertname: RoundproofPartitionWithoutOwner
        exp_alerts:
          - exp_labels: { severity: page, job: w }
            exp_annotations: { summary: No worker owns one or more partitions. }
      - eval_time: 6m
        alertname: RoundproofAlarm
        exp_alerts:
          - exp_labels: { severity: ticket, alarm: player_adjusted }
            exp_annotations:
              summary: The alarm player_adjusted was raised; its log line has the details.
