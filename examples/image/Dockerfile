# GitHub's runner image, with a tool that apt does not have. In a profile:
#
#   build:
#     dockerfile: image/Dockerfile
#     args: {KUBECTL_VERSION: 1.34.1}
#   packages: [common]
#
# apt packages need no Dockerfile: `packages` adds them to the image that this one makes.
FROM ghcr.io/actions/actions-runner:latest

ARG KUBECTL_VERSION=1.34.1
# PitCrew sets this to the image's architecture, such as amd64 or arm64.
ARG TARGETARCH

USER root
RUN curl --fail --silent --show-error --location --output /usr/local/bin/kubectl \
      "https://dl.k8s.io/release/v$KUBECTL_VERSION/bin/linux/$TARGETARCH/kubectl" \
 && chmod 755 /usr/local/bin/kubectl
USER runner
