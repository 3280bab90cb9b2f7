// Package engine lists the container engines, finds out which one a host's kubelet uses, and talks to it.
package engine

import (
	"pinion/pkg/base/names"
	"pinion/pkg/kubernetes/engine/containerd"
	"pinion/pkg/kubernetes/engine/crio"
	"pinion/pkg/kubernetes/engine/docker"
	"pinion/pkg/kubernetes/engine/driver"
)

// All are the supported engines, each after any that it runs on.
var All = []driver.Driver{containerd.Driver{}, crio.Driver{}, docker.Driver{}}

// kubeletsDefault is the engine of a kubelet that names no endpoint.
const kubeletsDefault = names.Containerd

// Named returns an engine's driver. An unknown name gets one with no traits, whose work fails.
func Named(name string) driver.Driver {
	for _, d := range All {
		if d.Traits().Name == name {
			return d
		}
	}
	return driver.Unknown{}
}

// Units are the units that serve each engine's CRI.
func Units() (units []string) {
	for _, d := range All {
		units = append(units, d.Traits().Unit)
	}
	return units
}
