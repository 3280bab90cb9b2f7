package clusterview

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"pinion/pkg/base/names"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/network/multus"
	"pinion/pkg/network/sriov/vfreport"
)

// settleTime covers kubelet's delay in passing a change of devices on to the Node, which is up to 10 s.
const settleTime = 20 * time.Second

// Node is the digest of a Node.
type Node struct {
	Name    string
	Linux   bool
	Kubelet string
	// Engine is as in container_manager, and comes from kubelet and not from a label.
	Engine, EngineVersion string
	// Labels holds only those that name the engine and the isolation.
	Labels map[string]string
	// NotReady is nil for a Ready node.
	NotReady error

	// PodFamilies are those of its pod subnets, and Families those of its own addresses.
	PodFamilies, Families []string

	Cordoned bool
	// CordonReason is set where the cordon is Pinion's.
	CordonReason string
	// Starting says that the node still has the startup taint.
	Starting bool
	Pending  []string

	// Multus holds the node's Multus pods that are not being deleted.
	Multus     []*MultusPod
	Proof      multus.Proof
	InHandover bool

	// Report is nil where no agent has written one, or where ReportError says that it cannot be read.
	Report      *agentreport.Report
	ReportError error
	// Settling says that the agent has just changed its verdict, so Allocatable may not have followed yet.
	Settling bool
	// Capacity and Allocatable hold those of the pools' resources that are not zero. Allocatable has those of VFs too.
	Capacity, Allocatable map[string]int64
	// VFs is nil on a node with no sriov_pools, or where VFsError says that its report cannot be read.
	VFs      *vfreport.Report
	VFsError error
	// Hugepages has the largest size first.
	Hugepages []Hugepages
	sortKey   string
}

// Hugepages is a node's pages of one size.
type Hugepages struct {
	// Size is as in the resource's name, such as 2Mi.
	Size  string `json:"size"`
	Count int64  `json:"count"`
	bytes int64
}

func digestNode(node *corev1.Node) *Node {
	info := node.Status.NodeInfo
	n := &Node{
		Name: node.Name, Linux: cmp.Or(info.OperatingSystem, "linux") == "linux", Kubelet: info.KubeletVersion,
		Labels: map[string]string{}, NotReady: apiclient.NodeReady(node), Cordoned: node.Spec.Unschedulable,
		Starting: slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == names.StartupTaint }),
		Pending:  strings.FieldsFunc(node.Annotations[names.PendingAnnotation], func(r rune) bool { return r == '\n' }),
		Proof:    multus.ProofOf(node), InHandover: multus.InHandover(node),
		Capacity: cpuResources(node.Status.Capacity), Allocatable: cpuResources(node.Status.Allocatable),
		Hugepages: hugepages(node.Status.Capacity), sortKey: sortKey(node.Name),
	}
	for _, address := range node.Status.Addresses {
		if address.Type == corev1.NodeInternalIP {
			n.Families = append(n.Families, family(address.Address))
		}
	}
	for _, subnet := range node.Spec.PodCIDRs {
		n.PodFamilies = append(n.PodFamilies, family(subnet))
	}
	n.Engine = names.EngineOf(info.ContainerRuntimeVersion)
	_, n.EngineVersion, _ = strings.Cut(info.ContainerRuntimeVersion, "://")
	for _, key := range []string{names.EngineLabel, names.KubesprayEngineLabel, names.IsolationLabel} {
		if value := node.Labels[key]; value != "" {
			n.Labels[key] = value
		}
	}
	if n.Cordoned {
		n.CordonReason = node.Annotations[names.CordonAnnotation]
	}
	if text := node.Annotations[agentreport.Annotation]; text != "" {
		n.Report, n.ReportError = agentreport.Parse(text)
	}
	if text := node.Annotations[vfreport.Annotation]; text != "" {
		n.VFs, n.VFsError = vfreport.Parse(text)
	}
	for resource := range n.VFs.Resources() {
		amount := node.Status.Allocatable[corev1.ResourceName(resource)]
		n.Allocatable[resource] = amount.Value()
	}
	n.Settling = slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == agentreport.Condition && time.Since(c.LastHeartbeatTime.Time).Abs() < settleTime
	})
	return n
}

func family(address string) string {
	if strings.Contains(address, ":") {
		return "IPv6"
	}
	return "IPv4"
}

func cpuResources(list corev1.ResourceList) map[string]int64 {
	amounts := map[string]int64{}
	for _, name := range config.Resources {
		if amount := list[corev1.ResourceName(name)]; !amount.IsZero() {
			amounts[name] = amount.Value()
		}
	}
	return amounts
}

func hugepages(capacity corev1.ResourceList) (pages []Hugepages) {
	for name, total := range capacity {
		size, isPages := strings.CutPrefix(string(name), corev1.ResourceHugePagesPrefix)
		if !isPages || total.IsZero() {
			continue
		}
		if page, err := resource.ParseQuantity(size); err == nil && page.Value() > 0 {
			pages = append(pages, Hugepages{Size: size, Count: total.Value() / page.Value(), bytes: page.Value()})
		}
	}
	slices.SortFunc(pages, func(a, b Hugepages) int { return cmp.Compare(b.bytes, a.bytes) })
	return pages
}

// AgentDown reports whether the agent is gone. It writes no heartbeat, but kubelet withdraws a device plugin's resources
// as soon as it loses it.
func (n *Node) AgentDown() bool { return n.Lost() != "" && !n.Settling }

// Unmet returns a sentence for each of a pod's containers that runs on the node without the CPUs it asks for. It is
// empty where the report may be old.
func (n *Node) Unmet(pod *Pod) (faults []string) {
	if n.ReportError != nil || n.NotReady != nil || n.AgentDown() {
		return nil
	}
	for _, request := range pod.CPUs {
		if fault := request.Unmet(n.Report); fault != "" {
			faults = append(faults, "Container "+request.Container+" "+fault+".")
		}
	}
	return faults
}

// Lost returns a resource that the report offers and kubelet does not have, or "".
func (n *Node) Lost() string {
	for _, name := range config.Resources {
		if n.Report != nil && n.Report.Offered[name] > 0 && n.Allocatable[name] == 0 {
			return name
		}
	}
	return ""
}

// NeedsMultus reports whether the node ought to have a Multus pod.
func (s *Snapshot) NeedsMultus(n *Node) bool {
	return n.Linux && !n.Proof.Off() && (len(s.Multus) > 0 || n.Proof.Mode != "")
}

var digits = regexp.MustCompile(`[0-9]+`)

// sortKey pads each run of digits in a name to one length, so that it compares as a number.
func sortKey(name string) string {
	return digits.ReplaceAllStringFunc(name, func(number string) string {
		return strings.Repeat("0", max(0, validation.DNS1123SubdomainMaxLength-len(number))) + number
	})
}
