package kubeadm

import (
	"os"

	"pinion/pkg/base/problem"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/staticpod"
)

const quotaFlag = "quota-backend-bytes"

// EtcdTag is the tag of the etcd image that the host's manifest names.
func EtcdTag(h *host.Host) string { return staticpod.Read(h, staticpod.Etcd).Tag() }

// RaisesEtcd reports whether the settings move etcd to its next minor version, from which there is no way back.
// It is an error if they ask for what etcd's data cannot follow.
func RaisesEtcd(h *host.Host, n Node) (bool, error) {
	s := n.Settings
	if n.Cluster.EtcdServers != nil {
		return false, nil
	}
	var problems problem.List
	live, wanted := EtcdTag(h), s.Catalog().Tag(catalog.Etcd)
	from, to := catalog.Minor(live), catalog.Minor(wanted)
	known := from > 0 && to > 0
	switch {
	case live == "":
		problems.Add("", "put the file back, or replace the host with remove-node.yml and scale.yml", "%s is missing or damaged", staticpod.Path(staticpod.Etcd))
	case known && to < from:
		problems.Add("etcd_image_tag", "set it to "+live+" or later", "is %s, but etcd runs %s and cannot go back to a lower minor version", wanted, live)
	case known && to > from+1:
		problems.Add("etcd_image_tag", "go one minor version at a time", "is %s, but etcd runs %s", wanted, live)
	}
	if quota := int64(s.EtcdQuotaBackendBytes); quota > 0 {
		if data, err := os.Stat(h.Path(s.EtcdDataDir + "/member/snap/db")); err == nil && data.Size() >= quota {
			problems.Add("etcd_quota_backend_bytes", "raise it", "is %d, but etcd's data has %d bytes, so it would take no more writes", quota, data.Size())
		}
	}
	return live != wanted && (!known || to > from), problems.On(s.Name).Err()
}

// checkEncryption lets the API server move only to a file with the same keys. So neither a change nor its rollback
// drops a key that may have written a Secret.
func checkEncryption(h *host.Host, s settings.Host) error {
	server := staticpod.Read(h, staticpod.APIServer)
	live, wanted := server.Flags()[EncryptionFlag], WantedEncryptionPath(s)
	variable, fix := "kube_encrypt_secret_data", "set it back, or build a new cluster"
	switch {
	case !server.Exists(), live == wanted, live == "" && wanted == encryptionFile:
		return nil
	case live == "":
		return problem.List{OwnEncryptionProblem}.On(s.Name)
	case !h.Exists(live), wanted != "" && h.Text(live) == h.Text(wanted):
		return nil
	case wanted != "":
		variable, fix = "kube_kubeadm_apiserver_extra_args", "copy that file to "+wanted+" first, and change keys inside the file that is in use"
	}
	message := "Secrets are encrypted with the keys in " + live + ", and the API server would lose them"
	return problem.List{{Host: s.Name, Variable: variable, Fix: fix, Message: message}}
}
