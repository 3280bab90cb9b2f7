package settings

import (
	"maps"
	"reflect"
	"slices"
	"sync"

	"pinion/pkg/base/names"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/kubespray"
)

// MaxHosts is the most hosts that an inventory may give a role.
const MaxHosts = 10000

// The inventory's groups.
const (
	groupControlPlane = "kube_control_plane"
	groupNode         = "kube_node"
	groupCluster      = "k8s_cluster"
	groupEtcd         = "etcd"
	groupCalicoRR     = "calico_rr"
	bastion           = "bastion"
)

// Want tells the action plugin what to read from the inventory.
type Want struct {
	// ComputedGroups are made first, in order, so that their group_vars apply.
	ComputedGroups []ComputedGroup `json:"computed_groups"`
	// Groups and Hosts say whose variables to read.
	Groups   []string `json:"groups"`
	Hosts    []string `json:"hosts"`
	MaxHosts int      `json:"max_hosts"`
	// Variables are evaluated, and AsWritten are sent with their Jinja. Of all others, only the names are sent.
	Variables []string `json:"variables"`
	AsWritten []string `json:"as_written"`
	// Fallbacks give values to the names that an inventory's Jinja uses without setting them.
	Fallbacks map[string]any `json:"fallbacks"`
}

// ComputedGroup gains the hosts of other groups.
type ComputedGroup struct {
	Name string   `json:"name"`
	From []string `json:"from"`
	// OnlyWithVariables skips a group that would bring nothing: Ansible warns of each name with a dash.
	OnlyWithVariables bool `json:"only_with_variables"`
}

// Wanted returns what Load needs.
func Wanted() Want {
	return Want{
		ComputedGroups: []ComputedGroup{
			{Name: groupControlPlane, From: []string{"kube-master"}},
			{Name: groupNode, From: []string{"kube-node"}},
			{Name: groupCalicoRR, From: []string{"calico-rr"}},
			{Name: "no_floating", From: []string{"no-floating"}},
			{Name: groupCluster, From: []string{groupControlPlane, groupNode, groupCalicoRR}},
			{Name: "k8s-cluster", From: []string{groupControlPlane, groupNode, groupCalicoRR}, OnlyWithVariables: true},
			{Name: "kube-master", From: []string{groupControlPlane}, OnlyWithVariables: true},
			{Name: "kube-node", From: []string{groupNode}, OnlyWithVariables: true},
		},
		Groups:    []string{groupControlPlane, groupNode, groupCluster, groupEtcd, groupCalicoRR, bastion},
		Hosts:     []string{bastion},
		MaxHosts:  MaxHosts,
		Variables: slices.Concat(ownNames(), foreignNames(true)),
		AsWritten: foreignNames(false),
		Fallbacks: fallbacks(),
	}
}

var ownNames = sync.OnceValue(func() []string {
	wanted := slices.Clone(connectionVariables)
	for _, v := range Variables() {
		wanted = append(wanted, v.Name)
	}
	for _, a := range kubespray.Aliases {
		wanted = append(wanted, a.Name)
	}
	return wanted
})

// foreign has the variables of Kubespray's that are not Pinion's too.
var foreign = sync.OnceValue(func() map[string]kubespray.Foreign { return kubespray.AllBut(ownNames()) })

func foreignNames(evaluated bool) (list []string) {
	for name, f := range foreign() {
		if f.Evaluated == evaluated {
			list = append(list, name)
		}
	}
	return list
}

// fallbacks has Pinion's defaults, and Kubespray's for the names that Pinion has none for.
func fallbacks() map[string]any {
	values := kubespray.Defaults()
	maps.Copy(values, catalog.JinjaDefaults())
	maps.Copy(values, map[string]any{
		"ansible_system": "Linux", "host_os": "linux", "container_manager": names.DefaultEngine, "dns_domain": Defaults().DNSDomain,
		"bin_dir": "/usr/local/bin", "kube_config_dir": "/etc/kubernetes", "local_release_dir": "/tmp/releases",
		"kube_cert_dir": "/etc/kubernetes/pki", "kube_manifest_dir": "/etc/kubernetes/manifests",
	})
	h, run := Defaults(), DefaultRun()
	for _, v := range Variables() {
		if v.Default != "" || v.Type.Kind() == reflect.Bool {
			values[v.Name] = v.in(&h, &run).Interface()
		}
	}
	return values
}
