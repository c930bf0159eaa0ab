# Scrapes one manager. The target is the `listen` address of its config.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - rules.yml

scrape_configs:
  - job_name: pitcrew
    static_configs:
      - targets: ["127.0.0.1:8484"]
