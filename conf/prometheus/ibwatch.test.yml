# promtool test rules ibwatch.test.yml
rule_files: [ibwatch.rules.yml]
tests:
  - interval: 1m
    input_series:
      - {series: ibwatch_up, values: 1x70}
      - {series: ibwatch_stale, values: 0x9 1x60}
      # 600 errors an hour are too many where the lower allowance is less.
      - {series: 'infiniband_switch_port_symbol_error_total{switch="a",port="1"}', values: 0+10x70}
      - {series: 'infiniband_switch_port_bit_error_allowance{switch="a",port="1"}', values: 360x70}
      - {series: 'infiniband_switch_port_symbol_error_total{switch="a",port="2"}', values: 0+10x70}
      - {series: 'infiniband_switch_port_bit_error_allowance{switch="a",port="2"}', values: 720x70}
      - {series: 'infiniband_hca_port_symbol_error_total{hca="h",port="1"}', values: 0+10x70}
      - {series: 'infiniband_hca_port_bit_error_allowance{hca="h",port="1"}', values: 720x70}
      - {series: 'infiniband_hca_port_symbol_error_allowance{hca="h",port="1"}', values: 72x70}
      - {series: 'infiniband_switch_port_state{switch="a",port="3"}', values: 0x70}
      - {series: 'infiniband_switch_uplink_info{switch="a",port="3",uplink="b",uplink_type="SW"}', values: 1x70}
      - {series: 'infiniband_switch_port_state{switch="a",port="4"}', values: 0x70}
      - {series: 'infiniband_switch_uplink_info{switch="a",port="4",uplink="h",uplink_type="CA"}', values: 1x70}
      - {series: 'ibwatch_link_degraded{node="a",port="5",rate="1X EDR"}', values: 1x70}
    alert_rule_test:
      - {alertname: IbwatchBlind, eval_time: 12m, exp_alerts: []}
      - alertname: IbwatchBlind
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: InfiniBand counters are not being read; see "ibwatch status"
      - alertname: InfinibandSwitchSymbolErrors
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: warning, switch: a, port: "1"}
            exp_annotations: {summary: Bad cable at a port 1}
      - alertname: InfinibandHostSymbolErrors
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: warning, hca: h, port: "1"}
            exp_annotations: {summary: Bad cable at h port 1}
      - alertname: InfinibandSwitchLinkDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, switch: a, port: "3", uplink: b, uplink_type: SW}
            exp_annotations: {summary: a port 3 to b is down}
      - alertname: InfinibandLinkDegraded
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, node: a, port: "5", rate: 1X EDR}
            exp_annotations: {summary: a port 5 runs at 1X EDR}
  - interval: 1m
    input_series:
      - {series: ibwatch_diagnosis_status, values: 2x70}
      - {series: ibwatch_judging, values: 0x70}
      - {series: ibwatch_history_recording, values: 0x70}
      - {series: ibwatch_notifications_waiting, values: 1x70}
      - {series: 'up{job="ibwatch",instance="n:19315"}', values: 1x70}
      - {series: 'up{job="ibwatch",instance="s:19315"}', values: 0x70}
      - {series: 'ibwatch_host_drain{host="cn002"}', values: 1x70}
      # The noise of a reboot, which the daemon has seen through.
      - {series: 'infiniband_switch_port_symbol_error_total{switch="a",port="6"}', values: 0x30 30000x40}
      - {series: 'infiniband_switch_port_bit_error_allowance{switch="a",port="6"}', values: 360x70}
      - {series: 'ibwatch_finding{node="a",port="6",cause="reboot",severity="info"}', values: 1x70}
      - {series: 'ibwatch_finding{node="a",port="1",cause="physical",severity="critical"}', values: 1x70}
      - {series: 'ibwatch_finding{node="a",port="2",cause="flapping",severity="warning"}', values: 1x70}
      - {series: 'ibwatch_finding{node="a",port="3",cause="degraded",severity="warning",mark="known"}', values: 1x70}
    alert_rule_test:
      - {alertname: InfinibandSwitchSymbolErrors, eval_time: 65m, exp_alerts: []}
      - alertname: IbwatchUnreachable
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: ibwatch, instance: "s:19315"}
            exp_annotations: {summary: "ibwatchd at s:19315 does not answer"}
      - alertname: InfinibandHostDrain
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: warning, host: cn002}
            exp_annotations: {summary: cn002 should take no job; see "ibwatch diagnose"}
      - alertname: IbwatchNotJudging
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: ibwatchd cannot judge all of the fabric; see "ibwatch diagnose"
      - alertname: IbwatchNotRecording
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: ibwatchd is not recording; its log says why}
      - alertname: IbwatchNotNotifying
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The program of ibwatchd --notify fails; see ibwatchd's log
      - alertname: InfinibandFinding
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, node: a, port: "2", cause: flapping}
            exp_annotations: {summary: flapping at a port 2}
      - alertname: InfinibandCriticalFinding
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, node: a, port: "1", cause: physical}
            exp_annotations: {summary: physical at a port 1}
