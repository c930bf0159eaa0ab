# Jobs that build images and use services: or container:, with caches that stay warm.
#
# Each worker gets a rootless Docker daemon of its own. A cache lets one job affect the next, so serve
# only code that you trust.
github:
  url: https://github.com/acme/app

mirror: {max_size: 100GiB} # for actions/cache, the setup actions and BuildKit's gha cache

admission:
  budget: {cpus: 14, memory: 56GiB}

profiles:
  build:
    resources: {cpus: 4, memory: 12GiB} # for the runner and its daemon together
    max: 3
    hot: 1
    packages: [common, ccache]
    docker_in_jobs: true
    env:
      GOFLAGS: -mod=readonly
    caches:
      tools: # what the setup actions download
      ccache: {path: ~/.cache/ccache, max_size: 20GiB} # not a folder that an action restores into
    verify: [git --version, docker --version]
    docker:
      ulimits: [nofile=65536:65536]
      sidecar:
        resources: {memory: 8GiB} # for builds and services; the runner gets the rest
        cache: 60GiB # images and layers
