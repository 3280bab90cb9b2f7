package multusnode

import (
	"pinion/pkg/base/problem"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/feature"
)

// Feature is Multus's part in a host's setup.
type Feature struct{}

// Check returns what would keep Multus from working on this host.
func (Feature) Check(p feature.Pass) problem.List { return Check(p.Host, *p.Settings, p.Engine) }

// Apply readies a host that has not joined.
func (Feature) Apply(p feature.Pass) (feature.Result, error) {
	return feature.Result{}, Prepare(p.Host, *p.Settings, p.Engine)
}

// Remove takes everything of Multus off the host.
func (Feature) Remove(h *host.Host) error { return Remove(h) }
