global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: risorius
    dns_sd_configs:
      - names: [backends]
        type: A
        port: 8000
        refresh_interval: 5s
