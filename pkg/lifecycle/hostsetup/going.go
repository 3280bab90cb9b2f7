package hostsetup

import (
	"pinion/pkg/base/problem"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/feature"
	"pinion/pkg/network/multusnode"
)

type multus struct{}

func (multus) Check(p feature.Pass) problem.List {
	return multusnode.Check(p.Host, *p.Settings, p.Engine)
}
func (multus) Remove(h *host.Host) error { return multusnode.Remove(h) }
func (multus) Apply(p feature.Pass) (feature.Result, error) {
	return feature.Result{}, multusnode.Prepare(p.Host, *p.Settings, p.Engine)
}
