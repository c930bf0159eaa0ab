# The manager reads the files that are named here, from this folder, and sends their content to
# the engine. Only docker.mounts and devices are paths on the host, and must be written in full.
github:
  url: https://github.com/acme/app
  token_file: /run/secrets/github-token

shutdown: detach # jobs run on while the container is restarted or replaced

profiles:
  linux:
    labels: [self-hosted, linux, x64]
    resources: {cpus: 2, memory: 4GiB}
    max: 4
    timezone: Europe/Paris
    schedule:
      - name: office
        match: {time: ["08:00", "19:00"]}
        hot: 1
    # prerun: echo "machine npm.example.com password $NPM_TOKEN" > ~/.netrc
    # env:
    #   NPM_TOKEN: {file: npm-token}
    # docker:
    #   ca_file: corporate-ca.pem
