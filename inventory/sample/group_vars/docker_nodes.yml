---
# containerd, crio or docker. A host with no setting keeps the engine that it runs, or gets containerd.
container_manager: docker
