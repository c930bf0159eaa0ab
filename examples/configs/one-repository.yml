# One repository, with a runner always waiting. The token is in GITHUB_TOKEN.
github:
  url: https://github.com/acme/app

profiles:
  linux:
    labels: [self-hosted, x64]
    resources: {cpus: 2, memory: 4GiB}
    max: 4
    hot: 1
