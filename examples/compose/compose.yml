# A manager in a container, whose workers run beside it on the same engine. Save a GitHub token
# as ./github-token, set the URL in config/pitcrew.yml, and run: docker compose up --detach
services:
  pitcrew:
    build: ../..
    image: pitcrew.invalid/manager # a name that no registry can answer for
    restart: unless-stopped
    # The console is then on the host's loopback, and PitCrew refuses any other address unless it has a token.
    # For a link that signs you in, run: docker compose exec pitcrew pitcrew console
    network_mode: host
    volumes:
      - /var/run/docker.sock:/var/run/docker.sock # which makes the manager root on the host
      - ./config:/etc/pitcrew:ro # the folder, so that a reload sees a file that an editor has replaced
      - state:/var/lib/pitcrew
    secrets: [github-token]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    cap_add: [DAC_OVERRIDE] # to read files that are private to their owner on the host
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 1m
    healthcheck:
      interval: 30s # of the image's check, which is `pitcrew status`
    logging:
      driver: json-file
      options: {max-size: 10m, max-file: "3"}

volumes:
  state: # holds the installation's id, by which the next manager knows its workers

secrets:
  github-token:
    file: ./github-token
