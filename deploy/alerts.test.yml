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

  - name: an open transaction on the wallet topic
    interval: 1m
    input_series:
      - { series: 'roundproof_delivery_blocked_seconds{partition="1"}', values: 0 0 20 80 }
    alert_rule_test:
      - { eval_time: 2m, alertname: RoundproofPartitionBlocked, exp_alerts: [] }
      - eval_time: 3m
        alertname: RoundproofPartitionBlocked
        exp_alerts:
          - exp_labels: { severity: page, partition: "1" }
            exp_annotations:
              summary: An open transaction holds up partition 1, and its pits are not being paid.

  - name: a site that runs only workers
    interval: 1m
    input_series:
      - { series: 'up{job="w",instance="a"}', values: 1 1 0x8 }
      - { series: 'roundproof_live{job="w",instance="a"}', values: 1 1 stale }
      - { series: 'process_start_time_seconds{job="other",instance="b"}', values: 0+60x9 }
    alert_rule_test:
      - { eval_time: 9m, alertname: RoundproofServiceDown, exp_alerts: [] }
      - { eval_time: 9m, alertname: RoundproofServiceRestarting, exp_alerts: [] }
      - { eval_time: 9m, alertname: RoundproofOperatorWithoutDeliverer, exp_alerts: [] }

  - name: the scrape of one of two archivers fails, and the watcher's target is gone
    interval: 1m
    input_series:
      - { series: 'up{job="r",instance="a"}', values: 1 1 0x4400 }
      - { series: 'roundproof_service{job="r",instance="a",service="archiver"}', values: 1 1 stale }
      - { series: 'up{job="r",instance="b"}', values: 1x4400 }
      - { series: 'roundproof_service{job="r",instance="b",service="archiver"}', values: 1x4400 }
      - { series: 'up{job="r",instance="c"}', values: 1 1 stale }
      - { series: 'roundproof_service{job="r",instance="c",service="watcher"}', values: 1 1 stale }
    alert_rule_test:
      - { eval_time: 3m, alertname: RoundproofServiceDown, exp_alerts: [] }
      - eval_time: 5m
        alertname: RoundproofServiceDown
        exp_alerts: &both
          - exp_labels: { severity: page, job: r, instance: a, service: archiver }
            exp_annotations: { summary: "The archiver is gone, or cannot be scraped." }
          - exp_labels: { severity: page, job: r, service: watcher }
            exp_annotations: { summary: "The watcher is gone, or cannot be scraped." }
      - { eval_time: 3d, alertname: RoundproofServiceDown, exp_alerts: *both }

  - name: the only deliverer dies, which is one alert of that name and not two
    interval: 1m
    input_series:
      - { series: 'up{job="r",instance="a"}', values: 1 1 0x8 }
      - { series: 'roundproof_service{job="r",instance="a",service="deliverer"}', values: 1 1 stale }
    alert_rule_test:
      - eval_time: 5m
        alertname: RoundproofServiceDown
        exp_alerts:
          - exp_labels: { severity: page, job: r, instance: a, service: deliverer }
            exp_annotations: { summary: "The deliverer is gone, or cannot be scraped." }

  - name: one deliverer moves to a new address, and another vanishes with its operator
    interval: 1m
    input_series:
      - { series: 'roundproof_service{job="r",instance="a",service="deliverer"}', values: 1 1 stale }
      - { series: 'roundproof_delivery_parked{job="r",instance="a",operator="acme"}', values: 0 0 stale }
      - { series: 'roundproof_service{job="r",instance="b",service="deliverer"}', values: _ _ _ 1x6 }
      - { series: 'roundproof_delivery_parked{job="r",instance="b",operator="acme"}', values: _ _ _ 0x6 }
      - { series: 'roundproof_service{job="r",instance="c",service="deliverer"}', values: 1 1 stale }
      - { series: 'roundproof_delivery_parked{job="r",instance="c",operator="bolt"}', values: 0 0 stale }
    alert_rule_test:
      - { eval_time: 8m, alertname: RoundproofServiceDown, exp_alerts: [] }
      - eval_time: 8m
        alertname: RoundproofOperatorWithoutDeliverer
        exp_alerts:
          - exp_labels: { severity: page, job: r, operator: bolt }
            exp_annotations: { summary: Nothing is delivering to bolt. }

  - name: two players set aside until they are paid, and a name that two deliverers both miss
    interval: 1m
    input_series:
      - { series: 'roundproof_delivery_set_aside_players{job="r",operator="acme"}', values: 0 2 0 }
      - { series: 'roundproof_delivery_unaddressed{job="r",instance="a",operator="ACME"}', values: _ 1 stale }
      - { series: 'roundproof_delivery_unaddressed{job="r",instance="b",operator="ACME"}', values: _ 1 stale }
    alert_rule_test:
      - eval_time: 1m
        alertname: RoundproofSetAside
        exp_alerts:
          - exp_labels: { severity: page, job: r, operator: acme }
            exp_annotations: { summary: "Players of acme whose payouts are set aside: 2." }
      - eval_time: 1m
        alertname: RoundproofOperatorWithoutAddress
        exp_alerts:
          - exp_labels: { severity: page, job: r, operator: ACME }
            exp_annotations: { summary: "Instructions wait for ACME, which has no address." }
      - { eval_time: 2m, alertname: RoundproofSetAside, exp_alerts: [] }
      - { eval_time: 2m, alertname: RoundproofOperatorWithoutAddress, exp_alerts: [] }

  - name: payouts that wait for a stalled archive
    interval: 1m
    input_series:
      - { series: 'roundproof_delivery_archive_wait_seconds{job="r",operator="acme",partition="2"}', values: 0 1 61 }
    alert_rule_test:
      - { eval_time: 1m, alertname: RoundproofPayoutsWaitForArchive, exp_alerts: [] }
      - eval_time: 2m
        alertname: RoundproofPayoutsWaitForArchive
        exp_alerts:
          - exp_labels: { severity: page, job: r, operator: acme }
            exp_annotations: { summary: The players of acme are waiting for the archive. }

  - name: a stuck watcher, an archiver that keeps exiting, and a false instruction
    interval: 1m
    input_series:
      - { series: 'roundproof_live{job="r",instance="a"}', values: 1 1 0x8 }
      - { series: 'roundproof_service{job="r",instance="a",service="watcher"}', values: 1x9 }
      - { series: 'process_start_time_seconds{job="r",instance="a"}', values: 0 0 100x7 }
      - { series: 'roundproof_service{job="r",instance="b",service="archiver"}', values: 1 stale 1 stale 1 stale 1 stale 1 stale }
      - { series: 'process_start_time_seconds{job="r",instance="b"}', values: 0 stale 100 stale 200 stale 300 stale 400 stale }
      - { series: 'roundproof_alarms_total{alarm="instruction_repeated"}', values: 0 0 0 1x6 }
    alert_rule_test:
      - eval_time: 9m
        alertname: RoundproofNotLive
        exp_alerts:
          - exp_labels: { severity: page, job: r, instance: a }
            exp_annotations: { summary: a is running but makes no progress. }
      - eval_time: 9m
        alertname: RoundproofServiceRestarting
        exp_alerts:
          - exp_labels: { severity: page, job: r, instance: b, service: archiver }
            exp_annotations: { summary: The archiver keeps exiting. }
      - { eval_time: 2m, alertname: RoundproofFalseInstruction, exp_alerts: [] }
      - eval_time: 4m
        alertname: RoundproofFalseInstruction
        exp_alerts:
          - exp_labels: { severity: page, alarm: instruction_repeated }
            exp_annotations:
              summary: Something other than a worker has written to the wallet topic.

  - name: new controls, a forged approval, and a hold that waits until it is released
    interval: 1m
    input_series:
      - { series: 'roundproof_alarms_total{alarm="controls_changed"}', values: 0 0 1x4 }
      - { series: 'roundproof_alarms_total{alarm="hold_begun"}', values: 0 0 1x4 }
      - { series: 'roundproof_events_total{code="not_authorised"}', values: 0 0 1x4 }
      - { series: 'roundproof_oldest_hold_seconds{job="w",pit="main"}', values: 3500 3560 3620 0 }
    alert_rule_test:
      - { eval_time: 1m, alertname: RoundproofHoldWaiting, exp_alerts: [] }
      - eval_time: 2m
        alertname: RoundproofHoldWaiting
        exp_alerts:
          - exp_labels: { severity: page, job: w, pit: main }
            exp_annotations: { summary: A player in pit main has waited over an hour for a held payout. }
      - { eval_time: 3m, alertname: RoundproofHoldWaiting, exp_alerts: [] }
      - eval_time: 3m
        alertname: RoundproofHoldBegun
        exp_alerts:
          - exp_labels: { severity: ticket, alarm: hold_begun }
            exp_annotations: { summary: "A payout is held, and waits for two officers." }
      - eval_time: 3m
        alertname: RoundproofNotAuthorised
        exp_alerts:
          - exp_labels: { severity: page, code: not_authorised }
            exp_annotations: { summary: An approval or a close was refused for want of its signatures. }
      - eval_time: 3m
        alertname: RoundproofControlsChanged
        exp_alerts:
          - exp_labels: { severity: page, alarm: controls_changed }
            exp_annotations: { summary: A pit has new controls. }
