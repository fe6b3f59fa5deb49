# Prometheus alert rules for the relay. Name this file under rule_files in prometheus.yml.
# Set the threshold of EtchTreasuryLow to a few days of your fleet's top-ups.
groups:
  - name: etch
    rules:
      - alert: EtchRelayDown
        expr: absent(etch_ready == 1)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No relay is ready, so devices keep their readings.
      - alert: EtchChainStill
        expr: max(changes(etch_final_block[45m])) == 0 and max(etch_transactions_waiting) > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Transactions wait, and no block has become final for 45 minutes.
      - alert: EtchCannotStore
        expr: increase(etch_store_failures_total[5m]) > 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: A relay cannot write to its database.
      - alert: EtchCannotArchive
        expr: min(etch_archive_waiting) > 0
        for: 30m
        labels:
          severity: critical
        annotations:
          summary: Final batches wait for the archive, so devices cannot free them.
      - alert: EtchWebhookFailing
        expr: max(etch_webhooks_failing) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A webhook's receiver takes no messages. They are kept for it.
      - alert: EtchDataLost
        expr: max(etch_holes) > max(etch_holes offset 1h)
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: More readings are beyond recovery than an hour ago.
      - alert: EtchDevicesStuck
        expr: max by (status) (etch_devices{status!~"ok|new|syncing|retiring|retired|revoked|no node|bytes lost"}) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Some devices need attention. The fleet page says what to do.
      - alert: EtchTreasuryLow
        expr: min by (address) (etch_treasury_balance_ether) < 0.05
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The treasury is nearly empty.
      - alert: EtchClockWrong
        expr: max(etch_clock_contradicted) == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The chain contradicts the relay's clock, so devices get no time.
      - alert: EtchAggregatorLow
        expr: min by (address) (etch_aggregator_balance_ether) < 0.01
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The aggregator is nearly empty.
      - alert: EtchRoundsLate
        expr: max by (address) (etch_aggregator_waiting_seconds) > 3600
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Batches have waited an hour for a final round. The log says why.
      - alert: EtchRoundsUnknown
        expr: max by (address) (etch_aggregator_unknown_transactions) > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The aggregator sent a transaction that the relay has no round for. Change its key.
