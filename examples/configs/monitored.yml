# Longer history, metrics for a Prometheus on another host, and alerts to Slack.
# The token is in GITHUB_TOKEN, and the webhook's URL in SLACK_WEBHOOK.
github:
  url: https://github.com/acme

history: {max_age: 90d, max_size: 20GiB}

listen: 0.0.0.0:8484
listen_token_file: /etc/pitcrew/listen-token # openssl rand -hex 32

alerts:
  url_env: SLACK_WEBHOOK
  format: slack
  withheld_after: 10m
  # Every alert but job_failed, which the workflow's author already hears of.
  on: [profile_failing, jobs_withheld, worker_lost, runner_outdated, disk_low, token_expiring, forwarding_behind]

profiles:
  linux:
    labels: [self-hosted, x64]
    resources: {cpus: 2, memory: 4GiB}
