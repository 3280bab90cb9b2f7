// Package facts describes a host before a run changes it (Facts) and after (Status).
package facts

import (
	"cmp"
	"runtime"
	"strings"
	"time"

	"pinion/pkg/base/names"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/pinning"
	"pinion/pkg/host"
	"pinion/pkg/host/distro"
	"pinion/pkg/host/firewall"
	"pinion/pkg/host/install"
	"pinion/pkg/host/tuned"
	"pinion/pkg/kubernetes/care"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/etcd/member"
	"pinion/pkg/kubernetes/feature"
	"pinion/pkg/kubernetes/identity"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/kubernetes/kubelet"
	"pinion/pkg/kubernetes/kubevip"
	"pinion/pkg/kubernetes/staticpod"
	"pinion/pkg/network/defaultnet"
	"pinion/pkg/network/multusnode"
)

// Facts are what a host says of itself. They do not depend on its settings.
type Facts struct {
	Hostname   string      `json:"hostname"`
	Arch       string      `json:"arch"`
	OS         distro.OS   `json:"os"`
	DefaultIP  string      `json:"default_ip"`
	DefaultIP6 string      `json:"default_ip6,omitempty"`
	MachineID  string      `json:"machine_id"`
	Time       time.Time   `json:"time"`
	Engine     engine.Info `json:"engine"`
	// CgroupV1 is true of the hybrid layout too. Firewall is true where firewalld or ufw is on, or has Pinion's rules.
	CgroupV1 bool `json:"cgroup_v1,omitempty"`
	OldLibc  bool `json:"old_libc,omitempty"`
	Firewall bool `json:"firewall,omitempty"`

	// Joined is true for a node of a cluster. Built is true where Pinion made it one, or began to.
	Joined bool `json:"joined"`
	Built  bool `json:"built"`
	// Foreign is true where another installer's host is described as takeover.yml will leave it.
	Foreign bool `json:"foreign,omitempty"`
	// Tuned is true where the inventory's tunings are in force.
	Tuned bool `json:"tuned,omitempty"`
	// ClusterID, NodeName and NodeIP are those that a joined host's kubelet uses. NodeIP6 is its IPv6 address, first or second.
	ClusterID string `json:"cluster_id,omitempty"`
	NodeName  string `json:"node_name,omitempty"`
	NodeIP    string `json:"node_ip,omitempty"`
	NodeIP6   string `json:"node_ip6,omitempty"`
	// KubeVersion is that of the kubelet that Pinion has installed.
	KubeVersion string `json:"kube_version,omitempty"`
	// StaticPolicy is true on an adopted node to which its operator has given kubelet's static CPU policy.
	StaticPolicy bool `json:"static_policy,omitempty"`
	// Confines, which preflight adds, counts the housekeeping CPUs to which the run would move such a policy's ordinary pods.
	Confines int `json:"confines,omitempty"`
	// Kubespray is true where kubelet runs on Kubespray's files.
	Kubespray bool `json:"kubespray,omitempty"`
	// DefaultNetworks are those whose CNI config the host has.
	DefaultNetworks []string `json:"default_networks,omitempty"`
	// Addresses are those that the host's pods have from whereabouts.
	Addresses []multusnode.Address `json:"addresses,omitempty"`

	ControlPlane bool `json:"control_plane"`
	// Restoring is true from a restore's first change until its end. The static pods may be put away then.
	Restoring bool `json:"restoring,omitempty"`
	// APIFault says why a control plane's API server is not ready.
	APIFault    string `json:"api_fault,omitempty"`
	StackedEtcd bool   `json:"stacked_etcd,omitempty"`
	EtcdTag     string `json:"etcd_tag,omitempty"`
	Encrypts    bool   `json:"encrypts,omitempty"`
	Audits      bool   `json:"audits,omitempty"`
	// WritingKey is the one with which Secrets are stored, where Pinion keeps the keys or there are none.
	WritingKey string `json:"writing_key,omitempty"`
	// Renews is true where a timer renews the certificates.
	Renews bool `json:"renews,omitempty"`
	// ExpiringCertificate is the control plane's certificate that ends first, at CertificatesExpire.
	ExpiringCertificate string    `json:"expiring_certificate,omitempty"`
	CertificatesExpire  time.Time `json:"certificates_expire,omitzero"`

	// Member is the one that Pinion runs here as a service, if any. EtcdServers are those that a control plane dials where
	// etcd is such a service, and EtcdCA is then their CA.
	Member      *member.Facts `json:"member,omitempty"`
	EtcdServers []string      `json:"etcd_servers,omitempty"`
	EtcdCA      string        `json:"etcd_ca,omitempty"`
	// VirtualAddress is the one that Pinion's kube-vip keeps here. AddressTaken says that the inventory names another, at which a machine answers.
	VirtualAddress string `json:"virtual_address,omitempty"`
	AddressTaken   bool   `json:"address_taken,omitempty"`

	// MemberProblems stand in the way of a new member here. Like the next two, they are added by preflight.
	MemberProblems problem.List `json:"member_problems,omitempty"`
	Problems       problem.List `json:"problems,omitempty"`
	// KeptNetworkProblems take their place where the cluster keeps its network against one that the inventory only implies.
	KeptNetworkProblems problem.List `json:"kept_network_problems,omitempty"`
}

// Gather reads a host's facts, and changes nothing.
func Gather(h *host.Host) Facts {
	f := Facts{
		Hostname:  cmp.Or(h.Text("/proc/sys/kernel/hostname"), h.Text("/etc/hostname")),
		OS:        distro.Read(h),
		MachineID: h.Text("/etc/machine-id"),
		Time:      time.Now(),
		Engine:    engine.Detect(h),
		Joined:    kubeadm.Joined(h),
		Built:     h.Built(),
		Tuned:     tuned.Begun(h),
		CgroupV1:  h.Exists("/sys/fs/cgroup/memory"),
		OldLibc:   distro.OldLibc(h),
		Firewall:  firewall.On(h),
	}
	if h.Live() {
		f.Arch, f.DefaultIP, f.DefaultIP6 = runtime.GOARCH, defaultIP(h), defaultIP6(h)
	}
	f.Member, f.Renews, f.Restoring, f.VirtualAddress = member.Gather(h), care.Renews(h), staticpod.Restoring(h), kubevip.Address(h)
	if f.ExpiringCertificate, f.CertificatesExpire = member.Expiry(h); !f.Joined {
		return f
	}
	live := kubelet.Find(h)
	// kubelet's certificate outlasts its flags, which a reset that was cut short may have removed.
	own := identity.ReadKubeconfig([]byte(h.Text(names.KubeletKubeconfig)), h.ReadFile)
	f.ClusterID = cmp.Or(own.ClusterID, identity.ClusterID([]byte(h.Text(kubeadm.CAFile))))
	f.NodeName = cmp.Or(own.Node, strings.ToLower(cmp.Or(live.Flags["hostname-override"], f.Hostname)))
	f.Kubespray, f.KubeVersion = h.Exists("/etc/kubernetes/kubelet.env"), install.Version(h, catalog.Kubelet)
	f.DefaultNetworks, f.Addresses = defaultnet.OnHost(h), multusnode.Addresses(h)
	f.StaticPolicy = f.Adopted() && pinning.HasOwnStaticPolicy(h, live)
	f.readNodeIPs(live.Flags["node-ip"])
	stacked := staticpod.Read(h, staticpod.Etcd)
	if f.EtcdServers = kubeadm.EtcdServers(h); f.EtcdServers != nil || !stacked.Exists() {
		f.EtcdCA = identity.ClusterID([]byte(h.Text(kubeadm.EtcdCA.Certificate)))
	}
	if f.Restoring && (f.Member == nil || f.EtcdServers != nil) {
		f.ControlPlane, f.APIFault = true, "a restore was cut short"
	} else if server := staticpod.Read(h, staticpod.APIServer); server.Exists() {
		f.ControlPlane, f.StackedEtcd, f.EtcdTag = true, stacked.Exists(), stacked.Tag()
		f.Encrypts, f.Audits = server.Flags()[kubeadm.EncryptionFlag] != "", server.Flags()["audit-policy-file"] != ""
		if file, end := kubeadm.FirstExpiry(h); f.CertificatesExpire.IsZero() || end.Before(f.CertificatesExpire) {
			f.ExpiringCertificate, f.CertificatesExpire = file, end
		}
		f.WritingKey = kubeadm.WritingKey(h)
		if !h.Live() {
			return f
		}
		if err := kubeadm.APIReady(h.Ctx, h); err != nil {
			f.APIFault = err.Error()
		}
	}
	return f
}

// Adopted reports whether the host is a node that something other than Pinion built.
func (f Facts) Adopted() bool { return f.Joined && !f.Built }

// ChoosesKubeletMode reports whether the host's own static policy decides the pinning mode.
func (f Facts) ChoosesKubeletMode(s settings.Host) bool {
	return f.StaticPolicy && s.FollowsStaticPolicy()
}

// Expired reports whether one of a control plane's certificates has ended.
func (f Facts) Expired(now time.Time) bool {
	return !f.CertificatesExpire.IsZero() && f.CertificatesExpire.Before(now)
}

// WantedEngine is container_manager or, with that unset, whatever the host already runs, else the default.
func (f Facts) WantedEngine(s settings.Host) string {
	return cmp.Or(s.ContainerManager, f.Engine.Configured, f.Engine.Name, cmp.Or(f.Engine.Running...), names.DefaultEngine)
}

// Status is how a host stands after its setup. It is what the cluster's Node must come to show.
type Status struct {
	Engine  engine.Info `json:"engine"`
	Joined  bool        `json:"joined"`
	Adopted bool        `json:"adopted"`
	Changed bool        `json:"changed"`
	BootID  string      `json:"boot_id"`
	// KubeletVersion is empty on an adopted host.
	KubeletVersion string `json:"kubelet_version,omitempty"`

	// Pending lists the changes that this run will make under a drain.
	Pending []string `json:"pending,omitempty"`
	// Only is set where that drain need take just these pods.
	Only *feature.Users `json:"only,omitempty"`
	// Held lists the changes that wait for the operator, each with what to do.
	Held []string `json:"held,omitempty"`
	// Reboot is true when the host needs a reboot and its settings allow one.
	Reboot bool `json:"reboot,omitempty"`
	// Reconfigure is true for a control plane whose static pods lag behind its settings. That needs no drain.
	Reconfigure bool `json:"reconfigure,omitempty"`
	// MultusSettled is true where the pass has also found nothing to do for the live Multus config.
	MultusSettled bool `json:"multus_settled,omitempty"`
	// RolledBack says why a change of engine was taken back.
	RolledBack string `json:"rolled_back,omitempty"`
	// Keep holds, on a host that Kubespray built, the variables that keep it from undoing Pinion's work.
	Keep map[string]any `json:"keep,omitempty"`

	feature.Report
}
