# An image with more than apt packages, built on this host, and again when the Dockerfile or its base changes.
github:
  url: https://github.com/acme/app

profiles:
  linux:
    labels: [self-hosted, x64]
    build: ../image/Dockerfile
    packages: [common] # added to what the Dockerfile builds
    resources: {cpus: 4, memory: 8GiB}
    max: 2
    # A stopped worker has already run preinstall, so its job does not wait for it.
    stopped: 1
    preinstall: python3 -m venv ~/venv
