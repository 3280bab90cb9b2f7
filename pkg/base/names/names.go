// Package names holds the public names that Pinion puts on nodes and in clusters.
package names

import "strings"

// Container engines, as they appear in container_manager and in the engine labels.
const (
	Containerd = "containerd"
	CRIO       = "crio"
	Docker     = "docker"
)

// DefaultEngine is what a bare host gets.
const DefaultEngine = Containerd

// Engines lists every supported engine.
var Engines = []string{Containerd, CRIO, Docker}

// Node labels, taints, annotations and resources.
const (
	EngineLabel          = "pinion.io/container-engine"
	KubesprayEngineLabel = "kubespray.io/container_manager"
	IsolationLabel       = "pinion.io/cpu-isolation"
	ControlPlaneLabel    = "node-role.kubernetes.io/control-plane"

	// StartupTaint keeps pods off a new node until its networks are verified.
	StartupTaint = "pinion.io/startup"
	// CordonAnnotation is on a Node while Pinion, and not the operator, has it cordoned. Its value is the reason.
	CordonAnnotation = "pinion.io/cordoned"
	// EvictedAnnotation is on a Node from its drain until the workloads that lost pods to it are available again.
	EvictedAnnotation = "pinion.io/evicted"
	// PendingAnnotation lists, one a line, the changes that wait for a drain or a reboot.
	PendingAnnotation = "pinion.io/pending"

	ExclusiveCores = "pinion.io/exclusive-cores"
	SharedPool     = "pinion.io/shared-pool"
)

// A run holds the Lease LockLease in kube-system, and describes itself in its annotation LockHolder.
const (
	LockLease  = "pinion-run"
	LockHolder = "pinion.io/holder"
)

// EngineOf turns a runtime as the CRI or a Node names it, such as cri-o://1.34.1, into Pinion's name for the engine.
func EngineOf(runtime string) string {
	name, _, _ := strings.Cut(runtime, ":")
	return strings.ReplaceAll(name, "cri-o", CRIO)
}

// AddonLabel has an add-on's name, on its objects and on the records of its release.
const AddonLabel = "pinion.io/addon"

// PolicyAddon enforces NetworkPolicy for a default network that does not.
const PolicyAddon = "kube-network-policies"

// FieldManager is the name under which Pinion applies objects.
const FieldManager = "pinion"

// Paths on a host.
const (
	ConfigDir = "/etc/pinion"
	StateDir  = "/var/lib/pinion"
	BinDir    = "/usr/local/bin"
	UnitDir   = "/etc/systemd/system"

	AdminKubeconfig   = "/etc/kubernetes/admin.conf"
	KubeletKubeconfig = "/etc/kubernetes/kubelet.conf"
	// KubesprayCertDir is where Kubespray keeps what kubeadm has in /etc/kubernetes/pki, which it makes a link.
	KubesprayCertDir = "/etc/kubernetes/ssl"
)
