package kubeadm

import (
	"errors"
	"slices"
	"strings"

	"pinion/pkg/base/names"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/kubelet"
	"pinion/pkg/kubernetes/staticpod"
)

const (
	// attempt is on record from just before kubeadm init or join until it has succeeded.
	attempt = "kubeadm-attempt"
	// etcdClaim names a directory that held no etcd data when an attempt began, so that the data there is the cluster's.
	etcdClaim = "etcd-directory"

	// SuperAdminKubeconfig is only on the host that has started the cluster.
	SuperAdminKubeconfig = "/etc/kubernetes/super-admin.conf"
	bootstrapKubeconfig  = "/etc/kubernetes/bootstrap-kubelet.conf"
	// kubeletCertificate is the one that kubelet uses.
	kubeletCertificate = "/var/lib/kubelet/pki/kubelet-client-current.pem"
)

// Joined reports whether the host is a node of a cluster. One whose init or join was cut short is not.
func Joined(h *host.Host) bool { return h.Exists(names.KubeletKubeconfig) && !Interrupted(h) }

// Interrupted reports whether an init or join by Pinion began and has made no node, neither then nor with an operator's
// help since. Only such a host may be emptied for another attempt.
func Interrupted(h *host.Host) bool { return attempted(h) && !ranControlPlane(h) && !becameNode(h) }

func attempted(h *host.Host) bool {
	found, _ := h.LoadState(attempt, new(bool)) // A damaged record must not get a working node reset.
	return found
}

// ranControlPlane reports whether an init or join has ever made this host a control plane.
func ranControlPlane(h *host.Host) bool {
	return h.HasRun(controlPlane.Unit) && h.Exists(PKIDir+"/ca.key")
}

// JoinedEtcd reports whether the host's etcd was added to another's, and did not start a cluster.
func JoinedEtcd(h *host.Host) bool {
	return staticpod.Read(h, staticpod.Etcd).Flags()["initial-cluster-state"] == "existing"
}

// startedCluster tells a control plane's init from its join.
func startedCluster(h *host.Host) bool {
	if EtcdServers(h) != nil {
		return h.Exists(SuperAdminKubeconfig)
	}
	return staticpod.Read(h, staticpod.Etcd).Exists() && !JoinedEtcd(h)
}

func becameNode(h *host.Host) bool {
	// A join drops its token's kubeconfig once kubelet has a certificate and etcd has taken the new member.
	if !h.Exists(names.KubeletKubeconfig) || h.Exists(bootstrapKubeconfig) {
		return false
	}
	if h.Exists(kubeletCertificate) && !hasInitsCertificate(h) {
		return true
	}
	if !startedCluster(h) {
		return false
	}
	_, err := kubectl(h, "get", "configmap", "kubeadm-config", "--request-timeout=5s", "--output", "name")
	return err == nil
}

// hasInitsCertificate reports whether kubelet still has the one that init embeds in its kubeconfig. It stores that at
// once, and asks for another as soon as a cluster answers.
func hasInitsCertificate(h *host.Host) bool {
	_, user, _ := readUser(h, names.KubeletKubeconfig) // A damaged file embeds none.
	stored := readCertificate(h, kubeletCertificate)
	return user["client-certificate-data"] != nil && stored != nil && stored.Equal(readCertificate(h, names.KubeletKubeconfig))
}

// becomeNode runs kubeadm's init or join as an attempt, unless the host is a node already.
func becomeNode(h *host.Host, n Node, keys Keys, run func() error) error {
	if Joined(h) {
		return nil
	}
	return h.Log.Do("make "+n.Settings.NodeName()+" a node with kubeadm", func() error {
		if err := begin(h, n, keys); err != nil {
			return err
		}
		if err := run(); err != nil {
			return staticpod.Explain(h, err)
		}
		return errors.Join(h.MarkFresh(controlPlane), kubelet.Started(h), h.DropState(attempt))
	})
}

// begin puts an attempt on record, and then gives a control plane its files.
func begin(h *host.Host, n Node, keys Keys) error {
	s := n.Settings
	if s.ControlPlane && n.Cluster.EtcdServers == nil {
		if err := CheckEtcdDir(h, s).On(s.Name).Err(); err != nil {
			return err
		}
		if err := h.SaveState(etcdClaim, s.EtcdDataDir); err != nil {
			return err
		}
	}
	if err := h.SaveState(attempt, true); err != nil || !s.ControlPlane {
		return err
	}
	if err := keys.Write(h, s); err != nil {
		return err
	}
	return Configure(h, n)
}

// ForgetAttempt ends the record of an attempt whose files are gone.
func ForgetAttempt(h *host.Host) error {
	return errors.Join(h.DropState(etcdClaim), h.DropState(attempt))
}

// FinishAttempt closes an attempt that made a node after all. On a control plane it repeats kubeadm's last phases, any
// of which may be missing. They wait for a later run while the API server is down, so that this one can mend it.
func FinishAttempt(h *host.Host, s settings.Host) error {
	if !attempted(h) || !h.Exists(names.KubeletKubeconfig) {
		return nil
	}
	if s.ControlPlane {
		if staticpod.APIServerReady(h.Ctx, h) != nil {
			return nil
		}
		phases := [][]string{{"mark-control-plane"}}
		if startedCluster(h) {
			phases = [][]string{{"upload-config", "all"}, {"mark-control-plane"}, {"bootstrap-token", "--skip-token-print"},
				{"kubelet-finalize", "all"}, {"addon", "coredns"}}
			if !s.KubeProxyRemove {
				phases = append(phases, []string{"addon", "kube-proxy"})
			}
		}
		for _, phase := range phases {
			if err := runPhase(h, phase...); err != nil {
				return h.WithJournal(err, kubelet.Unit)
			}
		}
	}
	return h.DropState(attempt)
}

// EtcdDir returns the directory whose etcd data is the cluster's, or "" where nothing shows that any is.
func EtcdDir(h *host.Host) string {
	if dir := staticpod.Read(h, staticpod.Etcd).Flags()["data-dir"]; dir != "" {
		return dir
	}
	var dir string
	if claimed, _ := h.LoadState(etcdClaim, &dir); claimed || !ranControlPlane(h) { // A damaged record claims nothing.
		return dir
	}
	_, built, _ := readConfig(h) // A damaged file names no directory.
	return built.Etcd.Local.DataDir
}

// CheckEtcdDir keeps a host that is not a node from becoming a control plane over etcd data that must stay.
func CheckEtcdDir(h *host.Host, s settings.Host) (problems problem.List) {
	switch own := EtcdDir(h) == s.EtcdDataDir; {
	case !s.ControlPlane || !h.Exists(s.EtcdDataDir+"/member") || own && Interrupted(h):
	case own && h.Exists(configFile):
		problems.Add("", "put the file back with `kubeadm init phase kubeconfig kubelet --config "+configFile+"`, or give the data up with reset.yml",
			"%s holds this control plane's etcd data, but %s is missing", s.EtcdDataDir, names.KubeletKubeconfig)
	default:
		problems.Add("etcd_data_dir", "move it away, or choose another directory", "%s holds the data of an earlier etcd", s.EtcdDataDir)
	}
	return problems
}

// besideOthersFiles is the flag that lets kubeadm start etcd in a directory with other files, such as those that a
// reset has left. begin has seen that none of them is etcd's. The flag also passes over the checks that are given.
func (n Node) besideOthersFiles(checks ...string) []string {
	if !n.Settings.ControlPlane || slices.Contains(n.ignored(), "all") {
		return nil
	}
	if n.Cluster.EtcdServers != nil {
		checks = append(checks, "ExternalEtcdVersion") // It would fail for one member that is down.
	}
	checks = append(checks, "DirAvailable-"+strings.ReplaceAll(n.Settings.EtcdDataDir, "/", "-"))
	return []string{"--ignore-preflight-errors=" + strings.Join(checks, ",")}
}
