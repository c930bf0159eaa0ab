# GitHub's runner image, with the tools that most builds expect. In a profile:
#
#   build: image/Dockerfile
FROM ghcr.io/actions/actions-runner:latest

USER root
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
      autoconf automake build-essential cmake libtool pkg-config \
      libffi-dev libsqlite3-dev libssl-dev libyaml-dev zlib1g-dev \
      python-is-python3 python3-dev python3-pip python3-venv \
      ca-certificates curl file git git-lfs gnupg jq openssh-client rsync wget \
      bzip2 unzip xz-utils zip zstd \
 && rm -rf /var/lib/apt/lists/*
USER runner
