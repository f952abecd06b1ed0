groups:
  - name: ibwatch
    rules:
      - alert: IbwatchBlind
        expr: ibwatch_stale == 1 or absent(ibwatch_up)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: InfiniBand counters are not being read; see "ibwatch status"

  # For ibwatchd's /metrics.
  - name: ibwatch-daemon
    rules:
      # With several clusters, IbwatchBlind sees only that all are gone.
      - alert: IbwatchUnreachable
        expr: up{job="ibwatch"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: ibwatchd at {{ $labels.instance }} does not answer
      - alert: IbwatchNotJudging
        expr: ibwatch_judging == 0 or ibwatch_sockets_stale > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: ibwatchd cannot judge all of the fabric; see "ibwatch diagnose"
      - alert: IbwatchNotRecording
        expr: ibwatch_history_recording == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: ibwatchd is not recording; its log says why
      - alert: IbwatchNotNotifying
        expr: ibwatch_notifications_waiting > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The program of ibwatchd --notify fails; see ibwatchd's log
      # A finding that is known, or in maintenance, has the label "mark".
      - alert: InfinibandCriticalFinding
        expr: ibwatch_finding{severity="critical", mark=""} == 1
        annotations:
          summary: >-
            {{ $labels.cause }} at {{ $labels.node }} port {{ $labels.port }}
      - alert: InfinibandFinding
        expr: ibwatch_finding{severity="warning", mark=""} == 1
        for: 2m
        annotations:
          summary: >-
            {{ $labels.cause }} at {{ $labels.node }} port {{ $labels.port }}
      # The label "host" lets Alertmanager tell those who look after that host.
      - alert: InfinibandHostDrain
        expr: ibwatch_host_drain == 1
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.host }} should take no job; see "ibwatch diagnose"

  # For the output of "ibwatch metrics", which has no findings. These cannot
  # tell a reboot from a fault, so they keep quiet where the daemon runs.
  - name: ibwatch-counters
    rules:
      # The allowance follows bit_error_rate in ibwatch.conf, or NVIDIA's limit.
      - alert: InfinibandSwitchSymbolErrors
        expr: >
          increase(infiniband_switch_port_symbol_error_total[1h])
          > (infiniband_switch_port_symbol_error_allowance
             or infiniband_switch_port_bit_error_allowance)
          unless on(job, instance) ibwatch_diagnosis_status
        labels: {severity: warning}
        annotations:
          summary: Bad cable at {{ $labels.switch }} port {{ $labels.port }}
      - alert: InfinibandHostSymbolErrors
        expr: >
          increase(infiniband_hca_port_symbol_error_total[1h])
          > (infiniband_hca_port_symbol_error_allowance
             or infiniband_hca_port_bit_error_allowance)
          unless on(job, instance) ibwatch_diagnosis_status
        labels: {severity: warning}
        annotations:
          summary: Bad cable at {{ $labels.hca }} port {{ $labels.port }}
      # It fires for both ends. Hosts come and go, so their links are left out.
      - alert: InfinibandSwitchLinkDown
        expr: >
          infiniband_switch_uplink_info{uplink_type="SW"}
          and ignoring(uplink, uplink_guid, uplink_type, uplink_port, uplink_lid)
          infiniband_switch_port_state == 0
          unless on(job, instance) ibwatch_diagnosis_status
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.switch }} port {{ $labels.port }} to {{ $labels.uplink }} is down
      - alert: InfinibandLinkDegraded
        expr: >
          ibwatch_link_degraded == 1
          unless on(job, instance) ibwatch_diagnosis_status
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.node }} port {{ $labels.port }} runs at {{ $labels.rate }}
