# A pool that holds a signing key, and runs only the jobs of acme/app's main branch.
#
# On GitHub, make the runner group "releases" for that repository alone, and protect main.
# job_started then turns away every other branch, tag and pull request before any step runs.
github:
  url: https://github.com/acme

profiles:
  linux:
    max: 6
  release:
    runner_group: releases
    max: 1
    env:
      SIGNING_KEY: {env: SIGNING_KEY}
    job_started_timeout: 30s
    job_started: |
      refuse() { echo "$1"; exit 1; }

      [ "$GITHUB_REPOSITORY" = acme/app ] || refuse "$GITHUB_REPOSITORY is not acme/app"
      [ "$GITHUB_REF" = refs/heads/main ] || refuse "$GITHUB_REF is not the main branch"

      # pull_request_target, workflow_run, issue_comment and others also have the ref of main, but
      # anyone can set them off, and their workflows often check out a fork's code.
      case $GITHUB_EVENT_NAME in
        push | workflow_dispatch | schedule) ;;
        *) refuse "the event $GITHUB_EVENT_NAME may not start a release" ;;
      esac
