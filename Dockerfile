# An image of the manager alone, with no shell. docs/guides/install.md has both ways to build it.

FROM scratch AS runtime
# Docker's logins go in /root/.docker. The state directory defaults to /var/lib/pitcrew.
ENV PATH=/opt/pitcrew SSL_CERT_FILE=/opt/pitcrew/ca-certificates.crt HOME=/root XDG_STATE_HOME=/var/lib
# WORKDIR is the one way to make an empty folder here. The last is where commands find pitcrew.yml.
WORKDIR /tmp
WORKDIR /etc/pitcrew
# It asks over the control socket, so it needs no port or token. An outage of GitHub or Docker does not fail it.
HEALTHCHECK --interval=30s --timeout=15s --start-period=30s CMD ["pitcrew", "status", "--state-dir", "/var/lib/pitcrew"]
ENTRYPOINT ["pitcrew"]
CMD ["run"]

# With --target prebuilt, the context is a folder that holds a static pitcrew and ca-certificates.crt.
FROM runtime AS prebuilt
COPY . /opt/pitcrew/

FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X $(go list -m)/internal/daemon/release.stamp=$VERSION" -o /out/ ./cmd/pitcrew \
 && cp LICENSE /etc/ssl/certs/ca-certificates.crt /out/

FROM runtime
COPY --from=build /out/ /opt/pitcrew/
