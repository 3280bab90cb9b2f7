// Package readers lists the engines for the agent, which only reads them.
package readers

import (
	"cmp"

	"pinion/pkg/base/names"
	"pinion/pkg/kubernetes/engine/containerd/containerdconfig"
	"pinion/pkg/kubernetes/engine/crio/crioconfig"
	"pinion/pkg/kubernetes/engine/docker/dockerconfig"
	"pinion/pkg/kubernetes/engine/inspect"
)

// All has the reader of each engine, by its name.
var All = map[string]inspect.Reader{
	names.Containerd: containerdconfig.Reader{}, names.CRIO: crioconfig.Reader{}, names.Docker: dockerconfig.Reader{},
}

// Named returns an engine's reader. An unknown name gets one whose work fails.
func Named(name string) inspect.Reader { return cmp.Or[inspect.Reader](All[name], inspect.Unknown{}) }
