package plan

import (
	"slices"
	"strings"

	"pinion/pkg/base/ordered"
	"pinion/pkg/base/problem"
	"pinion/pkg/kubernetes/kubeadm"
)

const encryptionVariable = "kube_encrypt_secret_data"

// checkEncryption refuses a change that would leave Secrets unreadable.
func (p *planner) checkEncryption() {
	s := p.host(p.Plan.APIHost)
	switch wanted, encrypts := kubeadm.WantedEncryptionPath(s) != "", p.Facts[s.Name].Encrypts; {
	case encrypts && !wanted:
		p.refuse(s.Name, encryptionVariable, "set it back, or build a new cluster", "is not true, but the cluster encrypts its Secrets and cannot change that")
	case wanted && !encrypts && !kubeadm.KeepsKeys(s):
		p.Problems = append(p.Problems, problem.List{kubeadm.OwnEncryptionProblem}.On(s.Name)...)
	}
}

// isOperatorsKey is true of a key in a file that Pinion has not written, or of a kind that it does not make.
func isOperatorsKey(key string) bool {
	return key != kubeadm.PlainText && !strings.HasPrefix(key, "secretbox:")
}

// apiServers returns the run's hosts that have or get an API server, and the cluster's other control planes.
func (p *planner) apiServers() (acting, others []string) {
	known := map[string]bool{}
	for _, name := range p.Run.Inventory.ControlPlanes {
		known[p.host(name).NodeName()] = true
		if _, isNode := p.node(name); slices.Contains(p.Plan.Hosts, name) {
			acting = append(acting, name)
		} else if isNode || p.Facts[name].Joined {
			others = append(others, name)
		}
	}
	for name, node := range p.cluster.Nodes {
		if node.ControlPlane && !known[name] {
			others = append(others, name)
		}
	}
	return acting, ordered.Unique(others)
}

func (p *planner) checkRotation() {
	p.checkOwnControlPlanes()
	p.warn("run backup.yml after this: until then only the control planes have the new key")
	acting, others := p.apiServers()
	if others != nil {
		p.refuse(problem.Some(others), "kube_control_plane", "run without --limit, and bring a lost host back or remove it",
			"every API server must get the new key, and this one is outside the run or cannot be reached")
	}
	for _, name := range acting {
		switch f := p.Facts[name]; {
		case f.Adopted():
		case !p.host(name).KubeEncryptSecretData || f.WritingKey == kubeadm.PlainText:
			p.refuse(name, encryptionVariable, "set it to true, and run cluster.yml", "the API server encrypts no Secrets, so it has no key to replace")
		case !kubeadm.KeepsKeys(p.host(name)) || isOperatorsKey(f.WritingKey):
			p.refuse(name, encryptionVariable, "change the key in that file yourself", "the API server's EncryptionConfiguration is not as Pinion wrote it")
		}
	}
}

// listEncryptionWork has the Secrets written anew unless all API servers write with one key, and that is on record as
// every Secret's. Where they differ, as after an interrupted run, a new key is the one state that all can safely move to.
func (p *planner) listEncryptionWork() {
	acting, others := p.apiServers()
	if p.Plan.Adopted || acting == nil || !p.does.Rotates && !p.does.SetsUp || !kubeadm.KeepsKeys(p.host(acting[0])) {
		return
	}
	var keys []string
	for _, name := range p.Run.Inventory.ControlPlanes {
		if f := p.Facts[name]; f.ControlPlane {
			keys = ordered.Unique(keys, []string{f.WritingKey})
		}
	}
	newKey := p.does.Rotates || len(keys) > 1 || slices.Contains(keys, kubeadm.PlainText)
	switch {
	case slices.Contains(keys, ""), newKey && slices.ContainsFunc(keys, isOperatorsKey):
	case !newKey && slices.Contains(keys, p.cluster.SecretsKey):
	case others == nil && (p.does.Rotates || p.does.AddsNodes || p.does.Upgrades):
		// An API server that is down comes first, so that none which works restarts before it is back.
		down := slices.DeleteFunc(slices.Clone(acting), func(name string) bool { return p.Facts[name].APIFault == "" })
		p.Plan.EncryptionHosts, p.Plan.NewKey = ordered.Firsts(append(down, acting...)), newKey
	case newKey:
		p.warn("%s: Secrets are not all encrypted with one key until cluster.yml has run on every control plane at once", encryptionVariable)
	}
}
