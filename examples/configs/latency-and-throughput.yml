# Two classes on a 16-CPU host. Two checks can always start at once, however many builds wait.
github:
  url: https://github.com/acme

admission:
  budget: {cpus: 14, memory: 56GiB}

profiles:
  checks:
    resources: {cpus: 1, memory: 2GiB}
    max: 8
    hot: 2
    job_timeout: 15m
    admission: {reserved: 2}
  builds:
    resources: {cpus: 4, memory: 16GiB}
    max: 3
    job_timeout: 3h
