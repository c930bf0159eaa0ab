# promtool test rules rules_test.yml
# Each rule has a series that must fire it, and one that must not.
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: faults fire once they have lasted
    interval: 1m
    input_series:
      - {series: 'up{job="pitcrew",instance="gone"}', values: 0x20}
      - {series: 'up{job="pitcrew",instance="well"}', values: 1x20}
      - {series: 'pitcrew_up{instance="stuck"}', values: 0x20}
      - {series: 'pitcrew_pools{profile="bad",condition="failing"}', values: 1x20}
      - {series: 'pitcrew_pools{profile="good",condition="withheld"}', values: 1x20}
      - {series: 'pitcrew_jobs_withheld{profile="bad"}', values: 3x20}
      - {series: 'pitcrew_jobs_withheld{profile="good"}', values: 3x8 0 3x10}
      - {series: 'pitcrew_full_duration_seconds{profile="bad"}', values: 30+60x15 0 1050+60x3} # scraped once between two jobs
      - {series: 'pitcrew_full_duration_seconds{profile="good"}', values: 0+60x8 0+60x11}
      - {series: 'pitcrew_pool_reasons{profile="bad",reason="low_disk"}', values: 1x20}
      - {series: 'pitcrew_pool_reasons{profile="good",reason="at_max"}', values: 1x20}
      - {series: 'pitcrew_history_fault{instance="full"}', values: 1x20}
      - {series: 'pitcrew_history_fault{instance="well"}', values: 0x13 1x2 0x3}
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 0m
        exp_samples: []
      - expr: count by (alertname, instance, profile) (ALERTS{alertstate="firing"})
        eval_time: 16m
        exp_samples:
          - {labels: '{alertname="PitCrewDown",instance="gone"}', value: 1}
          - {labels: '{alertname="PitCrewDown",instance="stuck"}', value: 1}
          - {labels: '{alertname="PitCrewProfileFailing",profile="bad"}', value: 1}
          - {labels: '{alertname="PitCrewJobsWithheld",profile="bad"}', value: 1}
          - {labels: '{alertname="PitCrewProfileFull",profile="bad"}', value: 1}
          - {labels: '{alertname="PitCrewDiskLow",profile="bad"}', value: 1}
          - {labels: '{alertname="PitCrewHistoryNotKept",instance="full"}', value: 1}

  - name: incidents fire at once, and pass
    interval: 1m
    input_series:
      - {series: 'pitcrew_worker_exits_total{profile="bad",cause="out_of_memory"}', values: 0x4 1x90}
      - {series: 'pitcrew_worker_exits_total{profile="bad",cause="outdated"}', values: 0x4 1x90}
      - {series: 'pitcrew_worker_exits_total{profile="good",cause="finished"}', values: 0+1x95}
      - {series: 'pitcrew_jobs_completed_total{profile="bad",result="failed"}', values: 0+2x5 10x90}
      - {series: 'pitcrew_jobs_completed_total{profile="bad",result="succeeded"}', values: 0x95}
      - {series: 'pitcrew_jobs_completed_total{profile="good",result="failed"}', values: 0+2x95}
      - {series: 'pitcrew_jobs_completed_total{profile="good",result="succeeded"}', values: 0+9x95}
    promql_expr_test:
      - expr: count by (alertname, profile) (ALERTS{alertstate="firing"})
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="PitCrewWorkersLost",profile="bad"}', value: 1}
          - {labels: '{alertname="PitCrewRunnerOutdated",profile="bad"}', value: 1}
          - {labels: '{alertname="PitCrewMostJobsFail",profile="bad"}', value: 1}
      - expr: ALERTS
        eval_time: 90m
        exp_samples: []

  - name: limits fire only past their threshold
    interval: 1m
    input_series:
      - {series: 'pitcrew_credential_expiry_timestamp_seconds{profile="bad"}', values: 1123200x2} # 13 days
      - {series: 'pitcrew_credential_expiry_timestamp_seconds{profile="good"}', values: 1296000x2} # 15 days
      - {series: 'pitcrew_forwarding_lag_seconds{instance="bad"}', values: 301x2}
      - {series: 'pitcrew_forwarding_lag_seconds{instance="good"}', values: 299x2}
    promql_expr_test:
      - expr: count by (alertname, instance, profile) (ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples:
          - {labels: '{alertname="PitCrewTokenExpiring",profile="bad"}', value: 1}
          - {labels: '{alertname="PitCrewForwardingBehind",instance="bad"}', value: 1}
