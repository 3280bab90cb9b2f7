package doctor

import (
	"cmp"
	"fmt"
	"strings"

	"pinion/pkg/base/names"
	"pinion/pkg/cli/clusterview"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/cpu/isolation/verify"
	"pinion/pkg/kubernetes/engine"
)

// eachKnown visits the nodes that have no agent's report, or one that can be believed.
func eachKnown(visit func(*exam, *clusterview.Node)) func(*exam) {
	return eachNode(func(e *exam, n *clusterview.Node) {
		switch {
		case n.ReportError != nil:
			e.skip(n.Name, "the node's CPU report is damaged or newer than this program; pinion status NODE says which")
		case n.Report != nil && n.NotReady != nil:
			// After a boot the agent reports before kubelet does, so the two describe different boots.
			e.skip(n.Name, "the node is not Ready, so its CPU report may be old")
		default:
			visit(e, n)
		}
	})
}

// eachFreshReport visits those of them that have a report, unless their agent is down.
func eachFreshReport(visit func(*exam, *clusterview.Node)) func(*exam) {
	return eachKnown(func(e *exam, n *clusterview.Node) {
		if n.AgentDown() {
			e.skip(n.Name, "the agent is down, so its CPU report may be old")
		} else if n.Report != nil {
			visit(e, n)
		}
	})
}

func (e *exam) unbacked(n *clusterview.Node) {
	r, label := n.Report, n.Labels[names.IsolationLabel]
	var claims []string
	if label != "" && (r == nil || !r.Verified() || r.Method != label) {
		claims = append(claims, "the label "+names.IsolationLabel+"="+label)
	}
	for _, resource := range config.Resources {
		amount := max(n.Capacity[resource], n.Allocatable[resource])
		if r == nil && resource == config.CMKResource && amount > 0 {
			e.skip(n.Name, "the cores are CMK's, and the API does not show whether they are isolated; see /sys/devices/system/cpu/isolated")
		} else if !backed(n, resource, amount) {
			claims = append(claims, fmt.Sprintf("%d of %s", amount, resource))
		}
	}
	if claims == nil {
		return
	}
	behind := "no agent reports isolation there"
	if r != nil && r.Verified() {
		behind = fmt.Sprintf("its agent reports method %s, pinning mode %s and %s", r.Method, r.Mode, r.Plan)
	} else if r != nil {
		behind = "its agent finds the isolation broken"
	}
	e.add(Finding{
		Node: n.Name, Evidence: fmt.Sprintf("The node has %s, but %s.", strings.Join(claims, " and "), behind),
		Fix:     "Run the playbook, which removes what is not true. To isolate the node, first set cpu_isolation_enabled: true.",
		Command: playbook("cluster.yml", n.Name),
	})
}

// backed reports whether the node's pools can honour this much of a resource.
func backed(n *clusterview.Node, resource string, amount int64) bool {
	r := n.Report
	if amount == 0 || r == nil {
		return amount == 0
	}
	if _, offered := r.Offered[resource]; !offered {
		return false
	}
	// kubelet keeps withdrawn cores in the capacity, and takes them out of what is allocatable.
	if !r.Verified() {
		return n.Allocatable[resource] == 0
	}
	return resource == names.SharedPool || amount <= int64(len(r.Plan.Exclusive))
}

func (e *exam) agentDown(n *clusterview.Node) {
	switch resource := n.Lost(); {
	case n.Report != nil && n.Report.Mode != config.ModeAgent:
		e.skip(n.Name, "outside cpu_pinning_mode agent, the API does not show whether the agent runs; see systemctl status pinion-agent")
	case resource != "" && n.Settling:
		e.skip(n.Name, "the agent has just changed its offer, and kubelet has not yet followed; try again in 20 s")
	case resource != "":
		e.add(Finding{
			Node: n.Name, Evidence: fmt.Sprintf("The agent last offered %d of %s, and kubelet has none. Running pods stay pinned, and new ones cannot get cores here.",
				n.Report.Offered[resource], resource),
			Fix: "Start it. If it stops again, read journalctl -u pinion-agent.", Command: command("ssh", n.Name, "sudo", "systemctl", "restart", "pinion-agent"),
		})
	}
}

func failures(r *agentreport.Report, advisory bool) string {
	var failed []string
	for _, c := range r.Checks {
		if !c.OK && c.Advisory == advisory && c.Name != agentreport.CheckInterrupts && c.Name != agentreport.CheckTuning {
			failed = append(failed, c.Name+": "+c.Detail)
		}
	}
	return strings.Join(failed, "; ")
}

func (e *exam) isolationBroken(n *clusterview.Node) {
	if failed := failures(n.Report, false); failed != "" {
		e.add(Finding{
			Node: n.Name, Evidence: "The agent has withdrawn the node's cores. " + failed + ".",
			Fix:     "Run the playbook, which restores the settings and says whether they need a reboot.",
			Command: playbook("cluster.yml", n.Name),
		})
	}
}

// jitter asks only about interrupts under the cpuset method, which does not promise to move the kernel's other work.
func (e *exam) jitter(n *clusterview.Node) {
	if stuck := n.Report.Interrupts(); stuck != "" && n.Report.Verified() {
		e.add(Finding{
			Severity: Warning, Node: n.Name, Evidence: "The kernel does not let the agent move some interrupts off the pools: " + stuck + ".",
			Fix: "A disk's queue interrupts only the CPU that used it, so do no disk I/O on pinned cores. For another device, give its driver fewer queues.",
		})
	}
	if failed := failures(n.Report, true); failed != "" && n.Report.Method == verify.MethodKernel {
		e.add(Finding{
			Severity: Warning, Node: n.Name, Evidence: "Some of the host's own work can run on isolated cores. " + failed + ".",
			Fix:     "Run the playbook. If the kernel's arguments are your own, let Pinion set them: give cpu_isolation_exclusive_cpus.",
			Command: playbook("cluster.yml", n.Name),
		})
	}
}

// audited reports whether the node's agent looks for what the current check reports.
func (e *exam) audited(n *clusterview.Node) bool {
	switch r := n.Report; {
	case !r.HasShim():
		e.skip(n.Name, "the agent audits containers only where the shim confines them")
	case r.Unaudited != "":
		e.skip(n.Name, "the agent cannot see where containers run: "+r.Unaudited)
	default:
		return true
	}
	return false
}

func podOf(w agentreport.Workload) string {
	return agentreport.Workload{Namespace: w.Namespace, Pod: w.Pod}.String()
}

func (e *exam) intruders(n *clusterview.Node) {
	if !e.audited(n) {
		return
	}
	for _, i := range n.Report.Intruders {
		f := Finding{
			Node: n.Name, Pod: podOf(i.Workload), Evidence: fmt.Sprintf("%s can run on the exclusive CPUs %s, which kubelet did not give it.", i, i.CPUs),
			Fix: "Delete the pod. Its replacement starts on housekeeping.", Command: kubectl(i.Namespace, "delete", "pod", i.Pod),
		}
		if i.Unconfined {
			f.Evidence += " It was started without Pinion's runtime, or its cpuset was widened."
		}
		if i.Pod == "" {
			f.Fix = "It belongs to no pod, and journalctl -u pinion-agent says why the agent cannot move it. Stop it with the tool that started it."
			f.Command = command("ssh", n.Name, "sudo", cmp.Or(engine.Named(n.Engine).Traits().CLI, "crictl"), "stop", i.ID)
			// ssh hands its words to a second shell.
			if command(i.ID) != i.ID {
				f.Command = ""
			}
		}
		e.add(f)
	}
}

// coresMissing compares what pods ask for with what kubelet gave them, and that with where they run.
func (e *exam) coresMissing() {
	for _, pod := range e.Pods {
		if n := e.Node(pod.Node); n != nil && n.Unmet(pod) != nil {
			e.add(Finding{
				Node: n.Name, Pod: pod.String(), Evidence: strings.Join(n.Unmet(pod), " "),
				Fix: "Delete the pod, so that it is scheduled afresh.", Command: kubectl(pod.Namespace, "delete", "pod", pod.Name),
			})
		}
	}
	eachFreshReport((*exam).displaced)(e)
}

func (e *exam) displaced(n *clusterview.Node) {
	// With no pinning no container is given a pool's resource, which the pods have shown.
	if n.Report.Mode == config.ModeNone || !e.audited(n) {
		return
	}
	for _, d := range n.Report.Displaced {
		e.add(Finding{
			Node: n.Name, Pod: podOf(d.Workload), Evidence: fmt.Sprintf("Container %s %s.", d.Container, d.Fault()),
			Fix: "Recreate the pod. A runtime that is not runc or crun, such as Kata, cannot be pinned.", Command: kubectl(d.Namespace, "delete", "pod", d.Pod),
		})
	}
}

func (e *exam) throttled(n *clusterview.Node) {
	if !e.audited(n) {
		return
	}
	for _, t := range n.Report.Throttled {
		e.add(Finding{
			Node: n.Name, Pod: podOf(t.Workload),
			Evidence: fmt.Sprintf("Container %s holds CPUs %s, but a CPU limit of %dm stops it for part of each period.", t.Container, t.CPUs, t.LimitMillis),
			Fix:      "The agent lifts such limits, and its log says why it could not. If the log says nothing, the agent is an older one: run cluster.yml.",
			Command:  command("ssh", n.Name, "sudo", "journalctl", "-u", "pinion-agent"),
		})
	}
}

func (e *exam) pinningRisks(n *clusterview.Node) {
	for _, w := range n.Report.Warnings {
		e.add(Finding{Severity: Warning, Node: n.Name, Pod: podOf(w.Workload), Evidence: w.Message + ".", Fix: "Change the pod's manifest, and recreate it."})
	}
}

func (e *exam) sharedCores(n *clusterview.Node) {
	for _, core := range n.Report.SharedCores() {
		e.add(Finding{
			Severity: Warning, Node: n.Name, Evidence: core.String() + ", so each slows the other.",
			Fix: "Have each ask for whole cores, which cpu_pinning_strict_numa enforces. Or add nosmt to cpu_isolation_extra_kernel_args.",
		})
	}
}

func (e *exam) split(n *clusterview.Node) {
	for _, pod := range n.Report.Split {
		e.add(Finding{
			Severity: Warning, Node: n.Name, Pod: podOf(pod.Workload), Evidence: "The pod is on several NUMA nodes: " + pod.Where() + ".",
			Fix: "Recreate it when one NUMA node has room. To have kubelet refuse such pods, set cpu_pinning_strict_numa, or in agent mode kubelet_topology_manager_policy: single-numa-node.",
		})
	}
}

func (e *exam) tuning(n *clusterview.Node) {
	if fault := n.Report.Fault(agentreport.CheckTuning); fault != "" {
		e.add(Finding{
			Severity: Warning, Node: n.Name, Evidence: "The node does not have its tuning profile: " + fault + ".",
			Fix: "Stop whatever changes these values. The playbook sets them again, and says whether the node needs a reboot.", Command: playbook("cluster.yml", n.Name),
		})
	}
}
