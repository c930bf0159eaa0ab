name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch: # runs the live test

permissions:
  contents: read

concurrency:
  group: ${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  checks:
    if: github.event_name != 'workflow_dispatch'
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # .ci/run builds the last release
          persist-credentials: false

      - name: Prepare the machine
        run: |
          # The tests' images and Go's build cache need the room.
          sudo rm -rf /usr/local/lib/android /usr/share/dotnet
          # Engines in the container cannot load modules, and PitCrew's networks need this one.
          sudo modprobe br_netfilter
          # Ubuntu keeps user namespaces from programs with no AppArmor profile, such as the tests' rootless daemons.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0

      # .ci/run needs root on Debian 12, and an engine that shares its files and network. So the engine runs in the
      # container too, and keeps its data on volumes, as overlayfs does not nest.
      - name: Run .ci/run on Debian 12
        run: |
          docker run --rm --init --privileged --cgroupns host --shm-size 1g \
            --volume "$PWD:/checkout:ro" --volume /var/lib/docker --volume /tmp \
            golang:1.26-bookworm bash -euc '
              apt-get update -qq
              DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends docker.io
              dockerd >/var/log/dockerd.log 2>&1 &
              timeout 60 sh -c "until docker info >/dev/null 2>&1; do sleep 1; done" ||
                { cat /var/log/dockerd.log; exit 1; }
              cp -R /checkout /src # git refuses a repository that another user owns
              /src/.ci/run
            '

  live:
    if: github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Pull the runner's image, so that the test's six minutes go to the job
        run: docker pull ghcr.io/actions/actions-runner:latest
      - name: Run one job on GitHub
        env:
          PITCREW_LIVE_REPO: ${{ vars.PITCREW_LIVE_REPO }}
          PITCREW_LIVE_TOKEN: ${{ secrets.PITCREW_LIVE_TOKEN }}
        run: go test -tags live -count 1 -v -run '^TestLive$' ./internal/lifecycle/scenario
