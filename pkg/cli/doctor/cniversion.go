package doctor

import (
	"cmp"
	"fmt"

	"github.com/hashicorp/go-version"

	"pinion/pkg/base/ordered"
	"pinion/pkg/base/problem"
	"pinion/pkg/cli/clusterview"
	"pinion/pkg/cli/screen"
)

// firstCheck is the version from which engines may send CHECK, which an older default network refuses.
var firstCheck = version.Must(version.NewVersion("0.4.0"))

// mismatch is a Multus that names another cniVersion than the default network's.
type mismatch struct {
	ds                  *clusterview.DaemonSet
	has, wanted, source string
	fromFlag            bool
}

// cniVersion makes one finding for each DaemonSet, however many nodes it runs on. Pinion's own names no version.
func (e *exam) cniVersion() {
	var nodes ordered.Groups[mismatch, string]
	for _, n := range e.Nodes {
		for _, pod := range n.Multus {
			m := mismatch{ds: pod.Owner, has: cmp.Or(pod.CNIVersion, pod.Owner.ConfigVersion), fromFlag: pod.CNIVersion != ""}
			// The ConfigMap comes first: a node's record is only as new as the last run.
			m.wanted, m.source = n.Proof.CNIVersion, n.Proof.DefaultNetwork
			if network := e.DefaultNetwork; network != nil {
				m.wanted, m.source = network.CNIVersion, "ConfigMap "+network.ConfigMap
			}
			switch {
			case m.has == "" || m.has == m.wanted:
			case m.wanted == "":
				e.skip(n.Name, "Multus names a cniVersion, and the API does not show the default network's; compare the files in /etc/cni/net.d")
			default:
				nodes.Add(m, n.Name)
				if m.severity() == Fault {
					e.explained[pod], e.faults[fault{e.current, n.Name}] = true, true
				}
			}
		}
	}
	for _, m := range nodes.Keys {
		e.add(m.finding(nodes.Of[m]))
	}
}

// severity follows Multus: the thin one refuses any difference, and the thick one only that which breaks CHECK.
func (m mismatch) severity() string {
	has, hasErr := version.NewVersion(m.has)
	wanted, wantedErr := version.NewVersion(m.wanted)
	if m.fromFlag || hasErr != nil || wantedErr != nil || has.GreaterThanOrEqual(firstCheck) && wanted.LessThan(firstCheck) {
		return Fault
	}
	return Warning
}

func (m mismatch) finding(nodes []string) Finding {
	f := Finding{Severity: m.severity(), Object: "daemonset " + m.ds.String()}
	if len(nodes) == 1 {
		f.Node = nodes[0]
	}
	where := "--cni-version"
	f.Fix, f.Command = mend(m.ds, "remove --cni-version (Kubespray: multus_cni_version), so that it follows the default network")
	if !m.fromFlag {
		where = "ConfigMap " + m.ds.ConfigName
		f.Fix, _ = mend(m.ds, "set cniVersion to "+m.wanted+" and restart the pods")
		f.Command = kubectl(m.ds.Namespace, "edit", "configmap", m.ds.ConfigName)
	}
	on := fmt.Sprintf("%s (%s)", screen.Count(len(nodes), "node"), problem.Some(nodes))
	f.Evidence = fmt.Sprintf("Multus has cniVersion %s (%s) on %s, but the default network has %s (%s).", m.has, where, on, m.wanted, m.source)
	return f
}
