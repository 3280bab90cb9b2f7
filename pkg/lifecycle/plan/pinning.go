package plan

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/agent/config"
)

// listConfined names the Nodes whose pods' requests the run must learn.
func (p *planner) listConfined() {
	for _, name := range p.InRun {
		if f := p.Facts[name]; f.Confines > 0 {
			p.Plan.Confined = append(p.Plan.Confined, f.NodeName)
		}
	}
}

// settlePinning gives an adopted node with a static policy kubelet mode, and tells the cluster's own pods if any node has that.
func (p *planner) settlePinning() {
	spares := false
	for _, name := range p.Run.Inventory.Nodes {
		s := p.host(name)
		if p.Facts[name].ChoosesKubeletMode(s) {
			s.CPUPinningMode = config.ModeKubelet
			p.Outcome.Settings[name] = s
		}
		// A host outside --limit cannot say what it has, and its Node does.
		node, _ := p.node(name)
		spares = spares || s.KubeletPins() || node.KubeletPins && !p.reached(name)
	}
	if spares {
		p.adjust(func(s *settings.Host) { s.SparesCPU = true })
	}
}

func (p *planner) checkPinning() {
	for _, name := range p.Plan.Hosts {
		f := p.Facts[name]
		if millis := p.cluster.OrdinaryMillis[f.NodeName]; f.Confines > 0 && millis > 1000*int64(f.Confines) {
			p.refuse(name, "cpu_isolation_exclusive_cores", "move pods off the node, or make fewer cores exclusive",
				"leaves %d housekeeping CPUs, to which kubelet mode confines the node's ordinary pods, and those request %dm", f.Confines, millis)
		}
	}
	s := p.settings()
	requests := s.StrandingRequests()
	for _, variable := range slices.Sorted(maps.Keys(requests)) {
		if amount, _ := resource.ParseQuantity(requests[variable]); s.SparesCPU && !p.Plan.Adopted && !amount.IsZero() {
			p.refuse("", variable, "remove it, or set it to 0", "is %s, which would strand an exclusive CPU on each node in cpu_pinning_mode: kubelet", requests[variable])
		}
	}
}

func (p *planner) checkLatency() {
	for _, name := range p.Plan.Unreachable {
		p.refuse(name, "", "bring it back, or leave it out with --limit", "cannot be reached")
	}
	if len(p.Plan.Hosts)+len(p.Plan.Unreachable) == 0 {
		p.refuse("", "cpu_isolation_enabled", "isolate a node, or widen --limit", "no node of this run has exclusive cores to measure")
	}
}
