# Dependabot's updates in a pool of their own, so that a morning's batch cannot fill the others.
# They ask for the label dependabot once self-hosted runners are turned on for it on GitHub.
#
# GitHub requires Linux on x64, and a Docker engine that the runner can use. docker_in_jobs gives each
# worker a rootless one of its own. An update runs in its containers, so the sidecar gets most of the memory.
github:
  url: https://github.com/acme

admission:
  budget: {cpus: 14, memory: 56GiB}

profiles:
  linux:
    resources: {cpus: 2, memory: 4GiB}
    max: 6
    hot: 1
    admission: {weight: 4}
  dependabot:
    resources: {cpus: 1, memory: 4GiB}
    max: 2
    job_timeout: 1h
    docker_in_jobs: true
    docker:
      platform: linux/amd64
      sidecar:
        resources: {memory: 3GiB}
