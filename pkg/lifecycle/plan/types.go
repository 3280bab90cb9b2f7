// Package plan decides, on the controller, which hosts a run acts on and what each is to do.
// It is a pure function of the records that the run has gathered so far.
package plan

import (
	"slices"
	"time"

	"pinion/pkg/addon"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiproxy"
	"pinion/pkg/kubernetes/etcd/member"
	"pinion/pkg/kubernetes/identity"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/lifecycle/facts"
)

// Step names one of Identify, Decide and Schedule.
type Step string

// The steps, in their order.
const (
	Identifying Step = ""
	Deciding    Step = "decide"
	Scheduling  Step = "schedule"
)

// Request is what a run was asked to do, and how far its planning has come.
type Request struct {
	Action string `json:"action"`
	// InRun lists the hosts that --limit lets through, and Targets those that remove-node.yml is to remove.
	InRun   []string `json:"in_run"`
	Targets []string `json:"targets"`
	Holder  Holder   `json:"holder"`
	// Serial is that variable of the play's, as text.
	Serial string `json:"serial"`
	// BackupClusterID is that of backup_file, in a run that restores it or builds from it.
	BackupClusterID string `json:"backup_cluster_id"`
	// Backup is what that cluster ran, in a run that builds from it.
	Backup LostCluster `json:"backup"`
	// BackupLacksKeys is true where that is a snapshot, and no backup is named for its keys.
	BackupLacksKeys bool `json:"backup_lacks_keys"`
	// Looked and Mended say that the run has done what Plan.LookAt and Plan.Mend asked.
	Looked bool `json:"looked"`
	Mended bool `json:"mended"`
	Next   Step `json:"next"`
}

// LostCluster is what a backup shows of the defaults under which its cluster was built.
type LostCluster struct {
	Version string `json:"version"`
	// DaemonSets has each as NAMESPACE/NAME.
	DaemonSets []string `json:"daemon_sets"`
	Renews     bool     `json:"renews"`
	// SecretKeys names the keys that it has, or that the backup beside a snapshot has.
	SecretKeys []string `json:"secret_keys"`
}

// Input is what every step of a plan is made from.
type Input struct {
	Request
	Run             settings.Run
	ClusterSettings settings.Cluster
	Settings        map[string]settings.Host
	// Facts lacks the hosts that were not reached.
	Facts map[string]facts.Facts
	// SavedKubeconfig is the one that an earlier run left on the controller.
	SavedKubeconfig *identity.Kubeconfig
	CheckMode       bool
	Now             time.Time
}

// Plan holds the host lists that plays aim at. No list is nil, so that YAML can use each as it is.
type Plan struct {
	Action string `json:"action"`
	// APIHost runs the cluster modules. Before there is a cluster, it is the first control plane to be.
	APIHost string `json:"api_host"`
	// First is the host that starts the cluster, where there is none yet.
	First string `json:"first"`
	// IfSilent is the fix for an API server that does not answer there.
	IfSilent string `json:"if_silent"`
	// JoinServer is what a new node dials. Its kubelet keeps that address, so it is the proxy or the load balancer.
	JoinServer string `json:"join_server"`
	// AdminServer is the one for the operator's kubeconfig.
	AdminServer string `json:"admin_server"`
	// VirtualServer takes its place while kube-vip's address answers.
	VirtualServer string `json:"virtual_server,omitempty"`
	// Adopted is true when Pinion did not build the control plane.
	Adopted bool `json:"adopted"`

	// LookAt are the hosts outside --limit whose facts the guards need, and Mend the control planes that must come back
	// before the cluster is asked. After either, the run plans again.
	LookAt []string `json:"look_at"`
	Mend   []string `json:"mend"`
	// APIReady is true when APIHost's API server would answer, and Asks when the run reads the cluster before it acts.
	APIReady bool `json:"api_ready"`
	Asks     bool `json:"asks"`
	// Confined are the Nodes whose ordinary pods are about to lose the exclusive CPUs.
	Confined []string `json:"confined,omitempty"`
	// RetiresKubeconfig is true when the saved kubeconfig is that of an earlier cluster on these hosts.
	RetiresKubeconfig bool `json:"retires_kubeconfig"`

	// Locks is true when the run takes the lock of a cluster that exists, Admits when it starts one or adds to it,
	// and Resets when it resets the hosts that it removes.
	Locks  bool `json:"locks"`
	Admits bool `json:"admits"`
	Resets bool `json:"resets"`
	// Unlocks is true when a reset leaves an API server to give the lock back to.
	Unlocks bool `json:"unlocks"`
	// HasBackup is true when backup_file is set. Upgrades moves Multus to its pinned version, and Snapshots saves etcd first.
	HasBackup bool `json:"has_backup"`
	Upgrades  bool `json:"upgrades"`
	Snapshots bool `json:"snapshots"`
	// FetchesKeys is true when a restore takes a control plane's keys for a snapshot.
	FetchesKeys bool `json:"fetches_keys"`
	// Disowns is true when a reset takes Pinion's objects out of an adopted cluster, and LeavesObjects when it cannot.
	Disowns       bool `json:"disowns"`
	LeavesObjects bool `json:"leaves_objects"`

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
	// Batches is the serial of the plays that take workers in turn. Where it follows BatchLabel, it has each value's number of workers.
	Batches    []string `json:"batches"`
	BatchLabel string   `json:"batch_label"`
	// MultusHosts are Hosts, less those whose setup has found the live Multus config as it should be.
	MultusHosts []string `json:"multus_hosts"`
	// AddonHosts are Hosts again, where the run has any work on add-ons or DNS. EarlyDNSHosts are the same, where a running
	// cluster is to get node-local DNS before any kubelet names it.
	AddonHosts    []string `json:"addon_hosts"`
	EarlyDNSHosts []string `json:"early_dns_hosts"`
	// PolicyHosts are to lose the rules of a controller of NetworkPolicy that this run removes.
	PolicyHosts []string `json:"policy_hosts"`
	// ResolverHosts are those that are to ask the cluster's DNS themselves.
	ResolverHosts []string `json:"resolver_hosts"`
	// EncryptionHosts are the control planes, where the stored Secrets are to be written anew. NewKey says that they get a key first.
	EncryptionHosts []string `json:"encryption_hosts"`
	NewKey          bool     `json:"new_key"`
	// ClosingHosts are Hosts again, where anonymous access is to be removed.
	ClosingHosts []string `json:"closing_hosts"`
	// ServingHosts are the same, where Pinion approves kubelets' certificates. Kubelets then has each Node's address, or "".
	ServingHosts []string          `json:"serving_hosts"`
	Kubelets     map[string]string `json:"kubelets,omitempty"`
	// EtcdServers are the client URLs that the API servers are to have, where etcd is a service. EtcdClients are the
	// control planes that have others.
	EtcdServers []string `json:"etcd_servers"`
	EtcdClients []string `json:"etcd_clients"`
	// EtcdMessengers has one host of the run, whose task is delegated to those, so that it reaches them outside --limit.
	EtcdMessengers []string `json:"etcd_messengers"`
	// EtcdNewHosts get etcd's CA from EtcdSource. EtcdCA names it, unless it is still to be made.
	EtcdNewHosts []string `json:"etcd_new_hosts"`
	EtcdSource   string   `json:"etcd_source"`
	EtcdCA       string   `json:"etcd_ca"`
	// EtcdFounds is true where all members start at once, and EtcdSeeds where they do so on the backup of a lost cluster.
	EtcdFounds bool `json:"etcd_founds"`
	EtcdSeeds  bool `json:"etcd_seeds"`
	// EtcdHosts join or are brought to their settings, in this order. EtcdReboots and EtcdVersions have those that are no nodes.
	EtcdHosts    []string          `json:"etcd_hosts"`
	EtcdReboots  []string          `json:"etcd_reboots"`
	EtcdVersions map[string]string `json:"etcd_versions"`
	// ComparedHosts are those of a takeover. The other lists have those that it changes, and TakeoverLeader is APIHost alone.
	ComparedHosts         []string `json:"compared_hosts"`
	TakeoverLeader        []string `json:"takeover_leader"`
	TakeoverControlPlanes []string `json:"takeover_control_planes"`
	TakeoverWorkers       []string `json:"takeover_workers"`

	// FirewallHosts get their rules, which let FirewallPeers in. Where hosts are new, the one of FirewallMessengers tells FirewallUpdates.
	FirewallHosts      []string `json:"firewall_hosts"`
	FirewallMessengers []string `json:"firewall_messengers"`
	FirewallUpdates    []string `json:"firewall_updates"`
	FirewallPeers      []string `json:"firewall_peers"`

	// ProxyUpdates are other nodes, whose backend list follows a change of control planes.
	ProxyUpdates []string        `json:"proxy_updates"`
	Proxy        apiproxy.Config `json:"proxy"`

	// Gates are the operator's prompts, pauses and hooks around each drain. Confirmed needs no answer to a removal's question.
	Before    Gate `json:"before"`
	After     Gate `json:"after"`
	Confirmed bool `json:"confirmed"`
	// Loses is the part of that question which says what is at stake.
	Loses string `json:"loses"`

	// Holder identifies this run, and TakeOver a lock that it may take from another.
	Holder   Holder  `json:"holder"`
	TakeOver *Holder `json:"take_over"`
}

// Brief is what the steps that each batch repeats know of the run. Unlike Plan, it does not grow with the fleet.
type Brief struct {
	Adopted bool `json:"adopted"`
	// Controls lack the inventory and the manifests.
	Controls settings.Run `json:"controls"`
	// LastDrain is the host after which the run drains no other.
	LastDrain string `json:"last_drain"`
}

// Brief returns that part of the plan.
func (p Plan) Brief(run settings.Run) Brief {
	run.Inventory, run.CustomCNIManifestsText = settings.Inventory{}, nil
	rolled := slices.Concat([]string{""}, p.RollControlPlanes, p.RollWorkers)
	return Brief{Adopted: p.Adopted, Controls: run, LastDrain: rolled[len(rolled)-1]}
}

// Gate is a point in a node's procedure at which the operator has a say.
type Gate struct {
	Confirm bool     `json:"confirm"`
	Seconds int      `json:"seconds"`
	Hooks   []string `json:"hooks"`
}

// Orders is one host's part of the plan. Only KubeletPeers grows with the number of workers.
type Orders struct {
	Action string `json:"action"`
	Engine string `json:"engine"`
	// Init is true on the host that starts the cluster.
	Init    bool            `json:"init"`
	Cluster kubeadm.Cluster `json:"cluster"`
	Proxy   apiproxy.Config `json:"proxy"`
	// Member is set for a host of an etcd that runs as a service.
	Member *member.Orders `json:"member,omitempty"`
	// EtcdPeers maps each stacked member's name to its peer URL, for a restore.
	EtcdPeers     map[string]string `json:"etcd_peers,omitempty"`
	RebootTimeout time.Duration     `json:"reboot_timeout"`
	// KubeletPeers are the addresses of the other hosts that a kubelet behind its firewall must reach.
	KubeletPeers []string `json:"kubelet_peers,omitempty"`
	// Withheld are the tunings that the plan has taken out of the host's settings, until an upgrade.
	Withheld []string `json:"withheld,omitempty"`
	// Leads is true on the control plane that takes over kubeadm's objects.
	Leads bool `json:"leads,omitempty"`
	// Dead is true for a host that is removed without being reached.
	Dead bool `json:"dead,omitempty"`
	// Parked is true for a node that its operator has cordoned.
	Parked bool `json:"parked,omitempty"`
}

// Cluster is what the API server says. The zero value stands for no cluster.
type Cluster struct {
	ID string `json:"id"`
	// DefaultNetwork is the one that Pinion has installed, if any.
	DefaultNetwork string `json:"default_network"`
	// Addons has the stage of each that Pinion has installed. CoreDNSManaged is true where it has changed CoreDNS.
	Addons         map[string]addon.Stage `json:"addons,omitempty"`
	CoreDNSManaged bool                   `json:"coredns_managed,omitempty"`
	// UnenforcedPolicies are the NetworkPolicies that would come into force with the policy add-on.
	UnenforcedPolicies []string `json:"unenforced_policies,omitempty"`
	// Version, without a v, is the API server's.
	Version string `json:"version"`
	// Endpoint is where kubelets dial, and ProxyEndpoint where kube-proxy does, as host:port.
	Endpoint      string `json:"endpoint"`
	ProxyEndpoint string `json:"proxy_endpoint"`
	CertDir       string `json:"cert_dir"`
	// Fixed holds, by variable, the settings that cannot change once the cluster exists.
	Fixed map[string]string `json:"fixed"`
	// TakingOver is true from a takeover's first change until its end. DNSAddress is the one that it keeps.
	TakingOver bool   `json:"taking_over,omitempty"`
	DNSAddress string `json:"dns_address,omitempty"`
	// SecretsKey is the key with which every Secret has last been written, if that is on record.
	SecretsKey string `json:"secrets_key,omitempty"`
	// OrdinaryMillis has, for each of the plan's Confined, the cpu that is requested there and not pinned.
	OrdinaryMillis map[string]int64 `json:"ordinary_millis,omitempty"`
	// APIServerFlags holds, by Node, the flags of each API server that runs as a static pod.
	APIServerFlags map[string]map[string]string `json:"api_server_flags,omitempty"`
	Nodes          map[string]Node              `json:"nodes"`
	Lock           *Holder                      `json:"lock"`
	Problems       problem.List                 `json:"problems"`
}

// Node is the little that a plan needs of a Node object.
type Node struct {
	ControlPlane bool   `json:"control_plane,omitempty"`
	IP           string `json:"ip"`
	// SecondIP is that of the other family.
	SecondIP  string `json:"second_ip,omitempty"`
	Version   string `json:"version"`
	MachineID string `json:"machine_id"`
	Ready     bool   `json:"ready,omitempty"`
	// Batch is its value of the plan's BatchLabel.
	Batch string `json:"batch,omitempty"`
	// Starting, Cordoned and Evicted are marks that an interrupted run left.
	Evicted  bool `json:"evicted,omitempty"`
	Starting bool `json:"starting,omitempty"`
	Cordoned bool `json:"cordoned,omitempty"`
	// KubeletPins is true where the agent reports kubelet mode.
	KubeletPins bool `json:"kubelet_pins,omitempty"`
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
