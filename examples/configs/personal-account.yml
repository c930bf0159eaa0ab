# Every private repository of a personal account, also those made later.
# To serve only some, list them: url: [github.com/ada/site, github.com/ada/tools]
github:
  url: https://github.com/ada/*

profiles:
  linux:
    labels: [self-hosted, x64]
    resources: {cpus: 2, memory: 4GiB}
    # max counts across the repositories. hot and stopped would count at each one.
    max: 3
    job_timeout: 2h
