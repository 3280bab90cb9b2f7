---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
argument_specs:
  variables:
    description:
      - Set variables in the inventory. The role pinion.cluster.settings validates them, and lists them all.
    options:
      apiserver_extra_volumes:
        description: 'The host''s files and directories to mount into the API server: a list of name, hostPath, mountPath, pathType and readOnly, which is true unless set.'
        type: list
        elements: dict
      apiserver_loadbalancer_domain_name:
        description: The DNS name of that load balancer.
        type: str
      apiserver_proxy_port:
        description: The loopback port of each node's proxy to the API servers.
        type: int
        default: 6444
      kube_apiserver_port:
        description: The port of each API server.
        type: int
        default: 6443
      loadbalancer_apiserver:
        description: Your own load balancer in front of the API servers, as address and port. Unset, every node runs a local proxy.
        type: dict
    short_description: Make the other nodes' local proxies follow a change of control planes
