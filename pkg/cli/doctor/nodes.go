package doctor

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"pinion/pkg/base/names"
	"pinion/pkg/cli/clusterview"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/lifecycle/plan"
	"pinion/pkg/network/multus"
)

// runState is what is known of the run that holds the cluster's lock.
type runState int

const (
	noRun runState = iota
	runAlive
	runDead
	// runElsewhere is a run on another machine, which may be either.
	runElsewhere
)

// resumable are the playbooks that need no arguments to finish one node.
var resumable = []string{"cluster.yml", "scale.yml", "reboot.yml", "upgrade-cluster.yml"}

func stateOfRun(lock *plan.Holder, hostname string) runState {
	switch {
	case lock == nil:
		return noRun
	case lock.Controller != hostname:
		return runElsewhere
	case plan.Birth(lock.PID) == lock.Birth:
		return runAlive
	}
	return runDead
}

func managed(s *clusterview.Snapshot) bool {
	return slices.ContainsFunc(s.Nodes, func(n *clusterview.Node) bool { return n.Labels[names.EngineLabel] != "" }) ||
		slices.ContainsFunc(s.Multus, func(ds *clusterview.DaemonSet) bool { return ds.Class == multus.Ours })
}

func (e *exam) notReady(n *clusterview.Node) {
	if n.NotReady != nil && !e.explained[n] {
		e.explained[n] = true
		e.add(Finding{
			Node: n.Name, Evidence: n.NotReady.Error(),
			Fix: "Check that the host is up, and read kubelet's log.", Command: command("ssh", n.Name, "journalctl", "-u", "kubelet", "-n", "50"),
		})
	}
}

// unfinished reports work that a run began on a node, unless that run is known to be still at it.
func (e *exam) unfinished(n *clusterview.Node, evidence string) {
	if e.run == runAlive {
		return
	}
	f := Finding{Node: n.Name, Evidence: evidence, Fix: "Run the playbook again, which finishes the job.", Command: playbook("cluster.yml", n.Name)}
	if e.Lock != nil && slices.Contains(resumable, e.Lock.Playbook) {
		f.Command = playbook(e.Lock.Playbook, n.Name)
	} else if e.Lock != nil {
		f.Fix, f.Command = "Run that playbook again with the same arguments, which finishes the job.", ""
	}
	switch e.run {
	case runDead:
		f.Evidence += " The run that holds the cluster has died: " + e.Lock.String() + "."
	case runElsewhere:
		f.Evidence += " A run holds the cluster: " + e.Lock.String() + "."
		f.Fix = "If that run is alive, wait for it. If not, run it again, with -e force_unlock=true on any other machine."
	}
	e.explained[e.Lock] = true
	e.add(f)
}

func (e *exam) leftCordoned(n *clusterview.Node) {
	if n.CordonReason != "" {
		e.unfinished(n, "Pinion cordoned the node for: "+n.CordonReason+". It has not uncordoned it.")
	}
}

func (e *exam) joinUnfinished(n *clusterview.Node) {
	if n.Starting {
		e.unfinished(n, "The node still has the taint "+names.StartupTaint+", which keeps pods off until its networks are verified.")
	}
}

func (e *exam) runLock() {
	if e.Lock == nil || e.explained[e.Lock] {
		return
	}
	f := Finding{Severity: Warning, Object: "lease kube-system/pinion-run", Evidence: "A run holds the cluster: " + e.Lock.String() + "."}
	f.Fix = map[runState]string{
		runAlive:     "It is alive, so other findings may pass. Wait for it to end.",
		runDead:      "It has died. Run it again from this machine.",
		runElsewhere: "If it is alive, wait for it. If not, run it again, with -e force_unlock=true on any other machine.",
	}[e.run]
	e.add(f)
}

// pending returns the changes that wait for a reboot, or those that do not.
func pending(n *clusterview.Node, reboot bool) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(n.Pending), func(change string) bool {
		return strings.Contains(change, "reboot") != reboot
	}), "; ")
}

func (e *exam) rebootPending(n *clusterview.Node) {
	// A cordoned node is in the middle of what is pending.
	if changes := pending(n, true); changes != "" && n.CordonReason == "" {
		e.add(Finding{
			Node: n.Name, Evidence: "The last run left pending: " + changes + ".",
			Fix:     "Drain and reboot the node with the playbook. If the note says to reboot the host and you have, run cluster.yml instead.",
			Command: playbook("reboot.yml", n.Name),
		})
	}
}

func (e *exam) changePending(n *clusterview.Node) {
	if changes := pending(n, false); changes != "" && n.CordonReason == "" {
		name := "cluster.yml"
		if strings.Contains(changes, "upgrade-cluster.yml") {
			name = "upgrade-cluster.yml"
		}
		e.add(Finding{
			Severity: Warning, Node: n.Name, Evidence: "The last run left pending: " + changes + ".",
			Fix: "Run the playbook, which drains the node for it.", Command: command("ansible-playbook", name),
		})
	}
}

func (e *exam) engineLabel(n *clusterview.Node) {
	var wrong, right []string
	for _, key := range []string{names.EngineLabel, names.KubesprayEngineLabel} {
		if value := n.Labels[key]; value != "" && value != n.Engine {
			wrong, right = append(wrong, key+"="+value), append(right, key+"="+n.Engine)
		}
	}
	if wrong == nil {
		return
	}
	if n.Engine == "" {
		e.skip(n.Name, "kubelet has not said which engine it uses")
		return
	}
	f := Finding{
		Node: n.Name, Evidence: fmt.Sprintf("kubelet uses %s %s, but the node is labelled %s.", n.Engine, n.EngineVersion, strings.Join(wrong, " and ")),
		Fix: "Run the playbook, which relabels the node and hands its Multus over.", Command: playbook("cluster.yml", n.Name),
	}
	if !e.managed {
		f.Fix, f.Command = "Correct the label.", command(append([]string{"kubectl", "label", "--overwrite", "node", n.Name}, right...)...)
	}
	e.explained[n] = true
	e.add(f)
}

func (e *exam) certificateExpiring() {
	for _, c := range e.Certificates {
		left := time.Until(c.NotAfter)
		if left > kubeadm.ExpiryNotice {
			continue
		}
		f := Finding{
			Severity: Warning, Object: "certificate of " + c.Of,
			Evidence: fmt.Sprintf("It expires on %s, in %d days.", c.NotAfter.UTC().Format(time.DateOnly), max(0, int(left.Hours()/24))),
			Fix:      "Renew the control planes' certificates with the tool that built the cluster, and use the new kubeconfig.",
		}
		if e.managed {
			f.Command = command("ansible-playbook", "renew-certificates.yml")
		}
		e.add(f)
	}
}
