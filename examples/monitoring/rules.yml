groups:
  - name: pitcrew
    rules:
      - alert: PitCrewDown
        expr: up{job="pitcrew"} == 0 or pitcrew_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "PitCrew on {{ $labels.instance }} does not answer"

      - alert: PitCrewProfileFailing
        expr: pitcrew_pools{condition="failing"} > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.profile }} is failing: pitcrew status says why"

      - alert: PitCrewJobsWithheld
        expr: pitcrew_jobs_withheld > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.profile }} has had jobs withheld for 15 minutes"

      # GitHub does not tell a full pool of its queue. The range bridges a scrape that falls between two jobs.
      - alert: PitCrewProfileFull
        expr: max_over_time(pitcrew_full_duration_seconds[2m]) > 15 * 60
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.profile }} has been full for 15 minutes, so jobs may be waiting on GitHub"

      - alert: PitCrewWorkersLost
        expr: sum by (instance, profile, cause) (increase(pitcrew_worker_exits_total{cause=~"lost|crashed|out_of_memory|out_of_disk|signal"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.profile }} has lost workers ({{ $labels.cause }})"

      - alert: PitCrewMostJobsFail
        expr: |
          sum by (instance, profile) (increase(pitcrew_jobs_completed_total{result="failed"}[30m])) >= 5
          and
          sum by (instance, profile) (increase(pitcrew_jobs_completed_total{result="failed"}[30m]))
            > sum by (instance, profile) (increase(pitcrew_jobs_completed_total{result="succeeded"}[30m]))
        labels: {severity: warning}
        annotations:
          summary: "More jobs fail than succeed on {{ $labels.profile }}"

      - alert: PitCrewRunnerOutdated
        expr: increase(pitcrew_worker_exits_total{cause="outdated"}[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "GitHub has refused the runner of {{ $labels.profile }}: use a newer image"

      - alert: PitCrewDiskLow
        expr: pitcrew_pool_reasons{reason="low_disk"} > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.profile }} starts no workers: its disk is below min_free_disk"

      - alert: PitCrewTokenExpiring
        expr: pitcrew_credential_expiry_timestamp_seconds - time() < 14 * 24 * 3600
        labels: {severity: warning}
        annotations:
          summary: "The GitHub token of {{ $labels.profile }} expires within 14 days"

      - alert: PitCrewForwardingBehind
        expr: pitcrew_forwarding_lag_seconds > 300
        labels: {severity: warning}
        annotations:
          summary: "Log forwarding on {{ $labels.instance }} is over 5 minutes behind"

      - alert: PitCrewHistoryNotKept
        expr: pitcrew_history_fault == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "PitCrew on {{ $labels.instance }} is not keeping history: pitcrew status says why"
