# Alerts on the output of "ibwatch metrics" or of ibwatchd's /metrics.
groups:
  - name: ibwatch
    rules:
      - alert: IbwatchBlind
        expr: ibwatch_stale == 1 or absent(ibwatch_up)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: InfiniBand counters are not being read; see "ibwatch status"

      # The allowance follows bit_error_rate in ibwatch.conf.
      - alert: InfinibandSwitchSymbolErrors
        expr: >
          increase(infiniband_switch_port_symbol_error_total[1h])
          > infiniband_switch_port_bit_error_allowance
        labels: {severity: warning}
        annotations:
          summary: Bad cable at {{ $labels.switch }} port {{ $labels.port }}

      - alert: InfinibandHostSymbolErrors
        expr: >
          increase(infiniband_hca_port_symbol_error_total[1h])
          > infiniband_hca_port_bit_error_allowance
        labels: {severity: warning}
        annotations:
          summary: Bad cable at {{ $labels.hca }} port {{ $labels.port }}

      # It fires for both ends. Hosts come and go, so their links are left out.
      - alert: InfinibandSwitchLinkDown
        expr: >
          infiniband_switch_uplink_info{uplink_type="SW"}
          and ignoring(uplink, uplink_guid, uplink_type, uplink_port, uplink_lid)
          infiniband_switch_port_state == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.switch }} port {{ $labels.port }} to {{ $labels.uplink }} is down

      - alert: InfinibandLinkDegraded
        expr: ibwatch_link_degraded == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.node }} port {{ $labels.port }} runs at {{ $labels.rate }}

      # Only ibwatchd has findings.
      - alert: InfinibandCriticalFinding
        expr: ibwatch_finding{severity="critical"} == 1
        annotations:
          summary: >-
            {{ $labels.cause }} at {{ $labels.node }} port {{ $labels.port }}
