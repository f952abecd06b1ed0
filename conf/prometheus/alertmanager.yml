# Sends a host's alert to those who look after that host, and all else about
# the fabric to those who look after the cables.
route:
  receiver: fabric
  group_by: [cluster, alertname]
  routes:
    - receiver: gpu-hosts
      matchers: ['alertname="InfinibandHostDrain"', 'host=~"gpu.*"']
    - receiver: other-hosts
      matchers: ['alertname="InfinibandHostDrain"']
receivers:
  - name: fabric
    webhook_configs: [{url: "http://alerts.example/fabric"}]
  - name: gpu-hosts
    webhook_configs: [{url: "http://alerts.example/gpu-hosts"}]
  - name: other-hosts
    webhook_configs: [{url: "http://alerts.example/other-hosts"}]
