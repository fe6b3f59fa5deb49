# Each alert is quiet while all is well, and fires after its fault. For promtool test rules.
rule_files:
  - ../../../relay/deploy/alerts.yaml
tests:
  - interval: 1m
    input_series:
      - series: etch_ready
        values: 1x10 0x30
    alert_rule_test:
      - { alertname: EtchRelayDown, eval_time: 9m }
      - alertname: EtchRelayDown
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: "critical" }
            exp_annotations:
              summary: No relay is ready, so devices keep their readings.
  - interval: 1m
    input_series:
      - series: etch_final_block
        values: 1+1x10 11x80
      - series: etch_transactions_waiting
        values: 3x90
    alert_rule_test:
      - { alertname: EtchChainStill, eval_time: 30m }
      - alertname: EtchChainStill
        eval_time: 80m
        exp_alerts:
          - exp_labels: { severity: "critical" }
            exp_annotations:
              summary: Transactions wait, and no block has become final for 45 minutes.
  - interval: 1m
    input_series:
      - series: etch_store_failures_total
        values: 0x10 1+1x30
    alert_rule_test:
      - { alertname: EtchCannotStore, eval_time: 9m }
      - alertname: EtchCannotStore
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: "critical" }
            exp_annotations:
              summary: A relay cannot write to its database.
  - interval: 1m
    input_series:
      - series: etch_holes
        values: 0x70 2x30
    alert_rule_test:
      - { alertname: EtchDataLost, eval_time: 65m }
      - alertname: EtchDataLost
        eval_time: 80m
        exp_alerts:
          - exp_labels: { severity: "critical" }
            exp_annotations:
              summary: More readings are beyond recovery than an hour ago.
  - interval: 1m
    input_series:
      - series: etch_devices{status="no funds"}
        values: 0x10 2x30
      - series: etch_devices{status="ok"}
        values: 9x40
    alert_rule_test:
      - { alertname: EtchDevicesStuck, eval_time: 9m }
      - alertname: EtchDevicesStuck
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: "warning", status: "no funds" }
            exp_annotations:
              summary: Some devices need attention. The fleet page says what to do.
  - interval: 1m
    input_series:
      - series: etch_treasury_balance_ether{address="0x01"}
        values: 1x10 0.01x30
    alert_rule_test:
      - { alertname: EtchTreasuryLow, eval_time: 9m }
      - alertname: EtchTreasuryLow
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: "warning", address: "0x01" }
            exp_annotations:
              summary: The treasury is nearly empty.
  - interval: 1m
    input_series:
      - series: etch_clock_contradicted
        values: 0x10 1x30
    alert_rule_test:
      - { alertname: EtchClockWrong, eval_time: 9m }
      - alertname: EtchClockWrong
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: "warning" }
            exp_annotations:
              summary: The chain contradicts the relay's clock, so devices get no time.
  - interval: 1m
    input_series:
      - series: etch_aggregator_balance_ether{address="0x01"}
        values: 1x10 0.001x30
    alert_rule_test:
      - { alertname: EtchAggregatorLow, eval_time: 9m }
      - alertname: EtchAggregatorLow
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: "warning", address: "0x01" }
            exp_annotations:
              summary: The aggregator is nearly empty.
  - interval: 1m
    input_series:
      - series: etch_aggregator_waiting_seconds{address="0x01"}
        values: 600x10 4000x30
    alert_rule_test:
      - { alertname: EtchRoundsLate, eval_time: 9m }
      - alertname: EtchRoundsLate
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: "critical", address: "0x01" }
            exp_annotations:
              summary: Batches have waited an hour for a final round. The log says why.
  - interval: 1m
    input_series:
      - series: etch_aggregator_unknown_transactions{address="0x01"}
        values: 0x10 1x30
    alert_rule_test:
      - { alertname: EtchRoundsUnknown, eval_time: 9m }
      - alertname: EtchRoundsUnknown
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: "critical", address: "0x01" }
            exp_annotations:
              summary: The aggregator sent a transaction that the relay has no round for. Change its key.
