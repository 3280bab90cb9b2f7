package lab

import (
	"bytes"
	"maps"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/kballard/go-shellquote"
	"gopkg.in/yaml.v3"
	"k8s.io/utils/cpuset"

	"pinion/pkg/base/atomicfile"
)

// HostsFile is the file in an inventory directory that Ansible is pointed at.
const HostsFile = "hosts.yml"

// The groups that the lab adds to Kubespray's.
const (
	DockerGroup   = "lab_docker"
	CRIOGroup     = "lab_crio"
	IsolatedGroup = "lab_isolated"
)

// Vars are Ansible variables.
type Vars = map[string]any

// Inventory is a Kubespray-style inventory that can be edited before it is written.
type Inventory struct {
	// Groups has the hosts of each group. etcd follows kube_control_plane unless it is set.
	Groups map[string][]string
	// GroupVars is keyed by group, "all" included.
	GroupVars map[string]Vars
	// HostVars has an entry for every host.
	HostVars map[string]Vars
}

// Inventory returns the lab's inventory for these nodes.
func (l *Lab) Inventory(supplies Supplies, nodes []Node) *Inventory {
	return newInventory(nodes, supplies.Parts.Vars, l.SSHConfig(), hostHasTwoCores())
}

func newInventory(nodes []Node, partVars Vars, sshConfig string, isolate bool) *Inventory {
	all := Vars{
		"ansible_user":            "root",
		"ansible_ssh_common_args": shellquote.Join("-F", sshConfig),
		"files_repo":              "http://" + MirrorHost,
		"registry_host":           RegistryHost,
		"registry_insecure":       true,
		"kubeconfig_localhost":    true,
	}
	if slices.ContainsFunc(nodes, func(n Node) bool { return !n.Guest() }) {
		maps.Copy(all, containerVars())
	}
	maps.Copy(all, partVars)
	inv := &Inventory{
		Groups: map[string][]string{"kube_control_plane": nil, "kube_node": nil, DockerGroup: nil, CRIOGroup: nil, IsolatedGroup: nil},
		GroupVars: map[string]Vars{
			"all":         all,
			DockerGroup:   {"container_manager": "docker"},
			CRIOGroup:     {"container_manager": "crio"},
			IsolatedGroup: {"cpu_isolation_enabled": true, "cpu_isolation_method": "cpuset", "cpu_isolation_exclusive_cores": 1},
		},
		HostVars: map[string]Vars{},
	}
	for _, node := range nodes {
		inv.HostVars[node.Name] = Vars{"ansible_host": node.Address(), "ip": node.Address()}
		if node.Guest() && all[ownDisk] != nil {
			inv.HostVars[node.Name][ownDisk] = Vars{}
		}
		for group, member := range map[string]bool{
			"kube_control_plane": node.ControlPlane(),
			"kube_node":          !node.ControlPlane(),
			DockerGroup:          node.Engine() == "docker",
			CRIOGroup:            node.Engine() == "crio",
			IsolatedGroup:        isolate && !node.ControlPlane() && !node.Guest(),
		} {
			if member {
				inv.Groups[group] = append(inv.Groups[group], node.Name)
			}
		}
	}
	return inv
}

// ownDisk is the one of containerVars that a guest beside container nodes can do without.
const ownDisk = "kubelet_config_extra_args"

// containerVars leave out what a node without a kernel and a disk of its own cannot do.
func containerVars() Vars {
	vars := Vars{
		// These are settings of the host's kernel, which nodes must leave alone.
		"kube_proxy_conntrack_max_per_core":            0,
		"kube_proxy_conntrack_tcp_close_wait_timeout":  "0s",
		"kube_proxy_conntrack_tcp_established_timeout": "0s",
		// Its controller needs nftables' queue, which the host's kernel may lack.
		"enable_network_policy": false,
		// Nodes see the host's disk, and how full that is says nothing about them.
		ownDisk: Vars{
			"evictionHard":                Vars{"nodefs.available": "0%", "nodefs.inodesFree": "0%", "imagefs.available": "0%", "imagefs.inodesFree": "0%"},
			"imageGCHighThresholdPercent": 100,
		},
	}
	// That check needs the kernel's configuration, and a node does not see the host's /boot.
	if !exists("/proc/config.gz") {
		vars["kubeadm_ignore_preflight_errors"] = []string{"SystemVerification"}
	}
	return vars
}

// hostHasTwoCores says whether container nodes can keep one whole core apart.
func hostHasTwoCores() bool {
	siblings, err := cpuset.Parse(logTail("/sys/devices/system/cpu/cpu0/topology/thread_siblings_list"))
	return err == nil && runtime.NumCPU() > siblings.Size()
}

// Write puts the inventory in dir. Variables go to group_vars/GROUP/00-lab.yml,
// so any other file there overrides them and survives the next Write.
func (inv *Inventory) Write(dir string) error {
	children := Vars{
		"k8s_cluster": Vars{"children": Vars{"kube_control_plane": nil, "kube_node": nil}},
		"etcd":        Vars{"children": Vars{"kube_control_plane": nil}},
	}
	for group, hosts := range inv.Groups {
		// A YAML node keeps the hosts' order, which decides the first control plane.
		ordered := &yaml.Node{Kind: yaml.MappingNode}
		for _, host := range hosts {
			ordered.Content = append(ordered.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: host}, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"})
		}
		children[group] = Vars{"hosts": ordered}
	}
	files := map[string]any{HostsFile: Vars{"all": struct{ Hosts, Children any }{inv.HostVars, children}}}
	for group, vars := range inv.GroupVars {
		files[filepath.Join("group_vars", group, "00-lab.yml")] = vars
	}
	for name, content := range files {
		text := bytes.NewBufferString("# Written by pinion-lab, and rewritten whenever nodes are added.\n")
		encoder := yaml.NewEncoder(text)
		encoder.SetIndent(2)
		if err := encoder.Encode(content); err != nil {
			return err
		}
		if err := atomicfile.Write(filepath.Join(dir, name), text.Bytes(), 0o644); err != nil {
			return err
		}
	}
	return nil
}
