package hook

import "pinion/pkg/kubernetes/engine/docker"

// These go once pinning calls the drivers.
var ConfineDocker, ReleaseDocker, DockerUsers = docker.Driver{}.Confine, docker.Driver{}.Unconfine, docker.Driver{}.ShimUsers
