package node

import (
	"errors"
	"time"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/backup"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/etcd"
	"pinion/pkg/kubernetes/etcd/etcdpki"
	"pinion/pkg/kubernetes/etcd/member"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/lifecycle/hostsetup"
	"pinion/pkg/lifecycle/plan"
)

type etcdAuthorityInput struct {
	Plan   plan.Plan
	Backup *backup.Backup
}

var etcdAuthorityModule = protocol.Define(protocol.Spec{
	Name:        "etcd_authority",
	Summary:     "Hand etcd's CA to its new members and to the first control plane",
	Description: []string{"Runs on a host that has the CA. For a new etcd it makes one, or takes the backup's. The key is never shown."},
	Examples:    "- name: Fetch the CA\n  pinion.cluster.etcd_authority:\n  run_once: true\n  delegate_to: cp1\n",
}, func(call *protocol.Call, in etcdAuthorityInput) (out struct{ Keys map[string]kubeadm.Keys }, err error) {
	keys, ca := kubeadm.Keys{}, kubeadm.EtcdCA
	switch {
	case in.Plan.EtcdCA != "":
		keys, err = member.Authority(thisHost(call))
	case in.Backup != nil:
		keys[ca.Certificate], keys[ca.Key] = in.Backup.Keys[ca.Certificate], in.Backup.Keys[ca.Key]
	default:
		keys[ca.Certificate], keys[ca.Key], err = etcdpki.NewCA()
	}
	out.Keys = map[string]kubeadm.Keys{}
	for _, name := range in.Plan.EtcdNewHosts {
		out.Keys[name] = keys
	}
	return out, err
})

type etcdServiceInput struct {
	State string `json:"state" required:"true" choices:"prepared,started,established,settled,stoppable,healthy" doc:"The step. The members of a new etcd take the first three together. settled joins one member or changes it. The last two surround a reboot."`

	briefing
	Keys   kubeadm.Keys `optional:"true"`
	Backup *backup.Backup
}

var etcdServiceModule = protocol.Define(protocol.Spec{
	Name:    "etcd_service",
	Summary: "Run a member of etcd as a systemd service",
	Description: []string{"A new member joins with no vote, until it has all the data. A change is refused if its restart would cost etcd the quorum, " +
		"and taken back if the member does not return from it."},
	Examples: "- name: Join etcd, or follow the settings\n  pinion.cluster.etcd_service:\n    state: settled\n",
	Ships:    []string{"pinion-node"},
}, locked(func(h *host.Host, call *protocol.Call, in etcdServiceInput) (none protocol.None, err error) {
	if in.Orders.Member == nil {
		return none, nil
	}
	pass := hostsetup.Setup{Host: h, Settings: in.Settings, Facts: in.Facts, Orders: in.Orders, Binary: call.Binary}
	switch m := pass.Member(); in.State {
	case "prepared":
		return none, prepareMember(call, m, in)
	case "started":
		return none, m.Found()
	case "established":
		return none, m.Establish()
	case "stoppable":
		return none, m.CheckRestart()
	case "healthy":
		return none, member.AwaitHealthy(h, 5*time.Minute)
	}
	// A missing binary makes the action plugin repeat the call, so ask before any work.
	if _, err := call.Binary("pinion-node"); err != nil {
		return none, err
	}
	return none, pass.SettleMember()
}))

// prepareMember also gives the members of a lost cluster the backup's data.
func prepareMember(call *protocol.Call, m member.Member, in etcdServiceInput) error {
	if !m.New {
		return nil
	} else if in.Keys == nil {
		return protocol.MissingRecord[kubeadm.Keys]()
	}
	if in.Backup == nil || in.Orders.Does().Restores {
		return m.Prepare(in.Keys)
	}
	restore := etcd.Restore{Host: m.Host, Settings: m.Settings, Peers: m.Founders, Member: &m, Backup: *in.Backup, Revision: etcd.Revision(*in.Backup, nil)}
	for _, step := range []func() error{func() error { return receiveBackup(call, restore) }, func() error { return m.Prepare(in.Keys) }, restore.Stage} {
		if err := step(); err != nil {
			return err
		}
	}
	return restore.ReplaceData()
}

type etcdServersArgs struct {
	Servers []string `json:"servers" required:"true" format:"url" doc:"The members' client URLs."`
}

var etcdServersModule = protocol.Define(protocol.Spec{
	Name:        "etcd_servers",
	Summary:     "Give an API server another list of etcd's members",
	Description: []string{"Restarts the API server, and changes none of its other settings. One that does not return gets its earlier list back."},
	Examples:    "- name: List one member\n  pinion.cluster.etcd_servers:\n    servers: [\"https://192.0.2.21:2379\"]\n",
}, locked(func(h *host.Host, _ *protocol.Call, args etcdServersArgs) (none protocol.None, err error) {
	if len(args.Servers) == 0 || kubeadm.EtcdServers(h) == nil {
		return none, errors.New("servers needs at least one member, and a control plane whose etcd Pinion runs as a service")
	}
	return none, kubeadm.UseEtcd(h, engine.Detect(h).Endpoint, args.Servers)
}))
