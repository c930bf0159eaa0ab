# The workflow that PitCrew's live test dispatches. Commit it as
# .github/workflows/pitcrew-live.yml on a private repository's default branch.
name: PitCrew live test
run-name: ${{ inputs.label }} # how the test finds its run
on:
  workflow_dispatch:
    inputs:
      label:
        description: The label of the test's pool
        required: true
        type: string
permissions: {}
jobs:
  hello:
    runs-on: ${{ inputs.label }}
    timeout-minutes: 5
    steps:
      - run: echo "Hello from $RUNNER_NAME"
      - run: head --bytes 1M /dev/urandom >cached && sha256sum cached >sum
      - uses: actions/cache/save@v5
        with:
          path: cached
          key: ${{ inputs.label }}
      - run: rm cached
      - uses: actions/cache/restore@v5
        with:
          path: cached
          key: ${{ inputs.label }}
          fail-on-cache-miss: true
      - run: sha256sum --check sum
