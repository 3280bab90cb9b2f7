// Package plan decides, on the controller, which hosts a run acts on and what each is to do.
// It is a pure function of the records that the run has gathered so far.
package plan

import (
	"time"

	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiproxy"
	"pinion/pkg/kubernetes/identity"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/lifecycle/facts"
)

// Actions, one a playbook.
const (
	Install = "install"
	Scale   = "scale"
	Upgrade = "upgrade"
	Migrate = "migrate"
	Reboot  = "reboot"
	Renew   = "renew"
	Verify  = "verify"
	Remove  = "remove"
	Reset   = "reset"
	Backup  = "backup"
	Restore = "restore"
)

// Input is all that a plan is made from.
type Input struct {
	Action string
	// InRun lists the nodes that --limit lets through, and Targets those that remove-node.yml is to remove.
	InRun, Targets []string
	Run            settings.Run
	Settings       map[string]settings.Host
	// Facts lacks the hosts that were not reached.
	Facts map[string]facts.Facts
	// Looked and Mended say that the run has done what Plan.LookAt and Plan.Mend asked.
	Looked, Mended bool
	// SavedKubeconfig is the one that an earlier run left on the controller, and BackupClusterID is of backup_file.
	SavedKubeconfig *identity.Kubeconfig
	BackupClusterID string
	// Cluster is nil until the API server has been asked, and Status until the hosts are set up.
	Cluster *Cluster
	Status  map[string]facts.Status
	Now     time.Time
}

// Plan holds the host lists that plays aim at. No list is nil, so that YAML can use each as it is.
type Plan struct {
	Action string `json:"action"`
	// APIHost runs the cluster modules. Before there is a cluster, it is the first control plane to be.
	APIHost string `json:"api_host"`
	// JoinServer is what a new node dials. Its kubelet keeps that address, so it is the proxy or the load balancer.
	JoinServer string `json:"join_server"`
	// AdminServer is the one for the operator's kubeconfig.
	AdminServer string `json:"admin_server"`
	// Adopted is true when Pinion did not build the control plane.
	Adopted bool `json:"adopted"`

	// LookAt are the hosts outside --limit whose facts the guards need, and Mend the control planes that must come back
	// before the cluster is asked. After either, the run plans again.
	LookAt []string `json:"look_at"`
	Mend   []string `json:"mend"`
	// APIReady is true when APIHost's API server would answer, and Asks when the run reads the cluster before it acts.
	APIReady bool `json:"api_ready"`
	Asks     bool `json:"asks"`
	// RetiresKubeconfig is true when the saved kubeconfig is that of an earlier cluster on these hosts.
	RetiresKubeconfig bool `json:"retires_kubeconfig"`

	// Locks is true when the run takes the lock of a cluster that exists, Admits when it starts one or adds to it,
	// and Resets when it resets the hosts that it removes.
	Locks  bool `json:"locks"`
	Admits bool `json:"admits"`
	Resets bool `json:"resets"`

	// Hosts are those that the run acts on.
	Hosts       []string `json:"hosts"`
	Unreachable []string `json:"unreachable"`
	// Stopped says why the run leaves a host out and then fails.
	Stopped   map[string]string `json:"stopped"`
	NodeNames map[string]string `json:"node_names"`

	RebootNow         []string `json:"reboot_now"`
	JoinControlPlanes []string `json:"join_control_planes"`
	JoinWorkers       []string `json:"join_workers"`
	RollControlPlanes []string `json:"roll_control_planes"`
	RollWorkers       []string `json:"roll_workers"`
	// ProxyUpdates are other nodes, whose backend list follows a change of control planes.
	ProxyUpdates []string        `json:"proxy_updates"`
	Proxy        apiproxy.Config `json:"proxy"`

	// Gates are the operator's prompts, pauses and hooks around each drain. Confirmed answers a removal's question.
	Before    Gate `json:"before"`
	After     Gate `json:"after"`
	Confirmed bool `json:"confirmed"`

	// Holder identifies this run, and TakeOver a lock that it may take from another.
	Holder   Holder  `json:"holder"`
	TakeOver *Holder `json:"take_over"`
}

// Gate is a point in a node's procedure at which the operator has a say.
type Gate struct {
	Confirm bool     `json:"confirm"`
	Seconds int      `json:"seconds"`
	Hooks   []string `json:"hooks"`
}

// Orders is one host's part of the plan. Its size does not grow with the number of workers.
type Orders struct {
	Action string `json:"action"`
	Engine string `json:"engine"`
	// Init is true on the host that starts the cluster.
	Init    bool            `json:"init"`
	Cluster kubeadm.Cluster `json:"cluster"`
	Proxy   apiproxy.Config `json:"proxy"`
	// EtcdPeers maps each control plane's Node name to its address, for a restore.
	EtcdPeers     map[string]string `json:"etcd_peers,omitempty"`
	RebootTimeout time.Duration     `json:"reboot_timeout"`
	// Dead is true for a host that is removed without being reached.
	Dead bool `json:"dead,omitempty"`
	// Parked is true for a node that its operator has cordoned.
	Parked bool `json:"parked,omitempty"`
}

// Cluster is what the API server says. The zero value stands for no cluster.
type Cluster struct {
	ID string `json:"id"`
	// Flannel is true where Pinion has installed it as the default network.
	Flannel bool `json:"flannel"`
	// Version, without a v, is the API server's.
	Version string `json:"version"`
	// Endpoint is where kubelets dial, and ProxyEndpoint where kube-proxy does, as host:port.
	Endpoint      string `json:"endpoint"`
	ProxyEndpoint string `json:"proxy_endpoint"`
	CertDir       string `json:"cert_dir"`
	// Fixed holds, by variable, the settings that cannot change once the cluster exists.
	Fixed    map[string]string `json:"fixed"`
	Nodes    map[string]Node   `json:"nodes"`
	Lock     *Holder           `json:"lock"`
	Problems problem.List      `json:"problems"`
}

// Node is the little that a plan needs of a Node object.
type Node struct {
	ControlPlane bool   `json:"control_plane,omitempty"`
	IP           string `json:"ip"`
	Version      string `json:"version"`
	MachineID    string `json:"machine_id"`
	Ready        bool   `json:"ready,omitempty"`
	// Starting and Cordoned are marks that an interrupted run left.
	Starting bool `json:"starting,omitempty"`
	Cordoned bool `json:"cordoned,omitempty"`
	// Unschedulable is any cordon, the operator's too.
	Unschedulable bool `json:"unschedulable,omitempty"`
}

// Holder is one ansible-playbook process, as the cluster's lock names it.
type Holder struct {
	User       string `json:"user"`
	Controller string `json:"controller"`
	PID        int    `json:"pid"`
	// Birth tells the process from a later one with the same id.
	Birth    string `json:"birth"`
	Playbook string `json:"playbook"`
	Since    string `json:"since"`
}
