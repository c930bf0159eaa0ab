# Warm while people work, and wide for the nightly run. `pitcrew schedule` draws it.
github:
  url: https://github.com/acme

profiles:
  linux:
    labels: [self-hosted, x64]
    resources: {cpus: 2, memory: 4GiB}
    max: 6
    hourly_cost: 0.05
    timezone: Europe/Paris
    schedule:
      - name: office
        match: {day: mon-fri, time: 8:00-19:00}
        hot: 2
        stopped: 2
      - name: nightly
        match: {time: 23:00-1:00}
        max: 8
      - name: otherwise
        stopped: 1
