apiVersion: 1
providers:
  - name: risorius
    type: file
    options:
      path: /etc/grafana/dashboards
