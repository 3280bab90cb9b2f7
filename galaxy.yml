---
namespace: pinion
name: cluster
version: 0.1.0
readme: README.md
authors:
  - The Pinion authors
description: Bare-metal Kubernetes with Multus for each container engine, CPU isolation and pinning
license:
  - Apache-2.0
  - GPL-3.0-or-later
tags: [infrastructure, linux, networking, kubernetes]
# A git install obeys this list too, and builds from the Go sources, so they must stay.
build_ignore:
  - .*
  - "*admin.conf"
  - "*.creds"
  - "*.ini"
  - kubeconfig
  - ansible.cfg
  - artifacts
  - bin
  - collections
  - dist
  - internal
  - inventory
  - test
