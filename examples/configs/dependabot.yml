# Dependabot's updates in a pool of their own, so that a morning's batch cannot fill the others.
# They ask for the label dependabot once self-hosted runners are turned on for it on GitHub.
#
# GitHub requires Linux on x64, and a Docker engine that the runner can use. A worker gets no
# engine from PitCrew, so updates fail until the image gives it one, as by a DOCKER_HOST of its own.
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
    docker: {platform: linux/amd64}
