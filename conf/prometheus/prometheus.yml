# One ibwatchd for each cluster. The label "cluster" keeps their hosts apart in
# the alerts, and is the dashboard's variable.
rule_files: [ibwatch.rules.yml]
alerting:
  alertmanagers:
    - static_configs:
        - targets: ["localhost:9093"]
scrape_configs:
  - job_name: ibwatch
    scrape_interval: 30s
    static_configs:
      - targets: ["ibwatch.north.example:19315"]
        labels: {cluster: north}
      - targets: ["ibwatch.south.example:19315"]
        labels: {cluster: south}
