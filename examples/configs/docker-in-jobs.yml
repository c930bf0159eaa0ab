# Jobs that build images and use services: or container:, with caches that stay warm.
#
# Each worker gets a Docker daemon of its own, in a privileged sidecar, so any job can become root on
# this host. A cache lets one job affect the next. Serve only code that you trust.
github:
  url: https://github.com/acme/app

admission:
  budget: {cpus: 14, memory: 56GiB}

profiles:
  build:
    resources: {cpus: 4, memory: 12GiB} # for the runner and its daemon together
    max: 3
    hot: 1
    docker_in_jobs: true
    env:
      GOFLAGS: -mod=readonly
    caches:
      tools: # what the setup actions download
      go: {path: ~/go/pkg/mod, max_size: 20GiB}
    verify: [git --version, docker --version]
    docker:
      ulimits: [nofile=65536:65536]
      sidecar:
        cache: 60GiB # images and layers
