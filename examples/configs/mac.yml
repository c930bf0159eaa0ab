# One Mac runs macOS jobs in Tart VMs and Linux jobs in Docker, under one budget.
# The VMs need Softnet, which confines them to the public internet and the Mac.
# At most two macOS VMs run at once, whatever the budget and max allow.
github:
  url: https://github.com/acme

admission:
  budget: {cpus: 10, memory: 26GiB} # of a Mac with 12 CPUs and 32 GiB
min_free_disk: 20GiB

profiles:
  mac-vm:
    backend: tart
    image: ghcr.io/cirruslabs/macos-tahoe-base:latest
    labels: [self-hosted, macos, arm64]
    resources: {cpus: 4, memory: 8GiB}
    max: 2
    stopped: 1
    admission: {reserved: 1, borrowable: true}
  container:
    labels: [self-hosted, linux, arm64]
    resources: {cpus: 2, memory: 3GiB}
    max: 3 # Docker's own VM must have room for these
