# One repository, with a runner always waiting. The token is in GITHUB_TOKEN.
github:
  url: https://github.com/acme/app

mirror: on # keeps a copy of the caches and actions that jobs download

profiles:
  linux:
    labels: [self-hosted, x64]
    resources: {cpus: 2, memory: 4GiB}
    max: 4
    hot: 1
