# owner: acme/platform
# expires: 2027-03-31
# risk-tier: high
name: nightly
on:
  schedule:
    - cron: "8 4 * * *"
      timezone: Europe/Paris
  workflow_dispatch:
permissions: {}
concurrency:
  group: schedule-nightly
  cancel-in-progress: false
jobs:
  run:
    runs-on: linux-small
    timeout-minutes: 30
    permissions:
      contents: read
      id-token: write
      issues: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: "false"
      - name: Sign in to AWS
        uses: aws-actions/configure-aws-credentials@v6
        with:
          aws-region: eu-west-3
          role-to-assume: arn:aws:iam::111122223333:role/nightly
      - name: Playbook note
        shell: bash
        run: |
          cd "$GITHUB_WORKSPACE"
          printf %s "$INPUT_TEXT"
        env:
          GH_TOKEN: ${{ github.token }}
          INPUT_KEEP_DAYS: "30"
          INPUT_TEXT: hello
