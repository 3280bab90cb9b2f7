package pinning

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/isolation"
	"pinion/pkg/cpu/pinning/hook"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/feature"
	"pinion/pkg/kubernetes/kubelet"
)

const migrateFix = "set cpu_pinning_migrate: true to drain the node and take over, or cpu_pinning_mode: none to leave it alone"

// Check returns what stands in the way of Apply. It changes nothing.
func (Feature) Check(p feature.Pass) (problems problem.List) {
	h, s, e := p.Host, p.Settings, p.Engine
	if !s.CPUIsolationEnabled || s.CPUPinningMode == config.ModeNone {
		return nil
	}
	n, err := load(h)
	if err != nil {
		problems.Add("cpu_pinning_mode", "", "%v", err)
		return problems
	}
	for _, rival := range rivals(h) {
		if s.CPUPinningMigrate {
			h.Log.Warn("%s runs on this node; delete its DaemonSet or unit, or it comes back after the drain", rival)
		} else {
			problems.Add("cpu_pinning_migrate", migrateFix, "%s is pinning on this node, and its workloads would lose their cores", rival)
		}
	}
	n.checkKubelet(&problems, s)
	if s.CPUPinningStrictNUMA {
		if want, err := isolation.Planned(h, s); err == nil && n.hasTooManyNodes(want.Plan) {
			problems.Add("cpu_pinning_strict_numa", "set it to false, or give the machine fewer NUMA nodes in its firmware",
				"kubelet's Topology Manager handles at most %d NUMA nodes with ids up to %d", mostNodes, highestNode)
		} else if _, err := n.memoryManager(want.Plan); err != nil && n.joined() {
			problems.Add("cpu_pinning_strict_numa", "", "%v", err)
		}
	}
	if e.Name != "" {
		for _, located := range hook.WithNeighbours(h, hook.Locate(h, e)) {
			if _, err := hook.Planned(h, located); err != nil {
				problems.Add("cpu_pinning_mode", "mend that file, or set cpu_pinning_mode: none", "pinion-runtime cannot be put into %s's config: %v", located.Name, err)
			}
		}
	}
	return problems
}

func (n *node) checkKubelet(problems *problem.List, s *settings.Host) {
	live := kubelet.Find(n.Host)
	want := map[string]string{config.ModeAgent: noPolicy, config.ModeKubelet: staticPolicy}[s.CPUPinningMode]
	// A flag beats the config that Pinion edits. Pinion's own unit is rewritten before that matters.
	if !slices.Contains(n.Owners(), "kubelet") {
		if flag := live.Flags["cpu-manager-policy"]; flag != "" && flag != want {
			problems.Add("cpu_pinning_mode", "remove that flag from kubelet's command line and restart it on a drained node",
				"kubelet runs with --cpu-manager-policy=%s, and %s mode needs %s", flag, s.CPUPinningMode, want)
			return
		}
		if s.KubeletPins() {
			n.checkStatic(problems, s, live)
		}
	}
	if s.KubeletPins() && settings.IsTrue(n.policyOptions(s, live)[settings.StrictReservation]) {
		problems.Add("kubelet_cpu_manager_policy_options", "set it to {"+settings.StrictReservation+`: "false"}`,
			"the node's static policy has %s, which would put ordinary pods on the exclusive CPUs", settings.StrictReservation)
	}
	if !s.KubeletPins() && cpuManagerPolicy(live) == staticPolicy && n.CPUManager != staticPolicy && n.joined() && !s.CPUPinningMigrate {
		problems.Add("cpu_pinning_migrate", "set cpu_pinning_mode: kubelet to keep it, or "+migrateFix, "kubelet's static CPU policy is pinning on this node, and its pods would lose their cores")
	}
}

// pinners maps the start of a program's name to the product that it belongs to.
var pinners = map[string]string{
	"cpusetter": "CPU-Pooler", "cpu-device-plugin": "CPU-Pooler", "nri-resource-policy-": "an NRI resource policy",
	"cri-resmgr": "CRI Resource Manager", "dracpu": "the DRA CPU driver",
}

// rivals names the other pinners that have a process on the host, containers included.
func rivals(h *host.Host) []string {
	var found, products []string
	for _, process := range h.List("/proc", "[0-9]*") {
		product := pinner(strings.Split(h.Text(process+"/cmdline"), "\x00"))
		if product != "" && !slices.Contains(products, product) {
			products, found = append(products, product), append(found, fmt.Sprintf("%s (process %s)", product, filepath.Base(process)))
		}
	}
	return found
}

// pinner recognises a command line. CMK stays its workload's parent, where Pinion's cmk becomes the workload.
func pinner(argv []string) string {
	if strings.HasPrefix(filepath.Base(argv[0]), "python") {
		argv = argv[1:]
	}
	if len(argv) == 0 {
		return ""
	}
	program := filepath.Base(argv[0])
	if (program == "cmk" || program == "cmk.py") && len(argv) > 1 && slices.Contains([]string{"isolate", "reconcile", "node-report"}, argv[1]) {
		return "CMK"
	}
	for prefix, product := range pinners {
		if strings.HasPrefix(program, prefix) {
			return product
		}
	}
	return ""
}
