# One manager spreads workers over the nodes of a Docker swarm. It reaches them all through one
# manager node. Choose the nodes with: docker node update --label-add pool=ci NODE
github:
  url: https://github.com/acme

admission:
  budget: auto # follows the nodes that are ready

profiles:
  linux:
    backend: swarm
    allow: everything # a swarm cannot confine jobs to the public internet
    resources: {cpus: 2, memory: 4GiB} # reserved on the worker's node
    max: 40
    hot: 2
    env:
      TZ: Europe/Paris
    swarm:
      host: ssh://ci@swarm.example.com
      constraints: [node.labels.pool==ci]
