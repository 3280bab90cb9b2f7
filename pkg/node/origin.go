package node

import (
	"pinion/pkg/facts"
	"pinion/pkg/host"
)

// origin is how a host stood before Pinion, as far as a reset needs to know it.
type origin struct {
	// Absent and Empty are the data directories that held nothing, so that all in them is the cluster's.
	Absent []string `json:"absent"`
	Empty  []string `json:"empty"`
	// Active are the engines' units that were running.
	Active []string `json:"active"`
}

// dataDirs are filled by Kubernetes and the engines themselves, so no ledger knows their content.
var dataDirs = []string{
	"/etc/kubernetes", "/var/lib/kubelet", "/var/log/pods", "/var/log/containers", "/var/log/kubernetes", "/usr/libexec/kubernetes",
	"/etc/cni", "/opt/cni", "/var/lib/cni", "/run/flannel",
	"/etc/containerd", "/var/lib/containerd", "/opt/containerd", "/run/containerd",
	"/etc/crio", "/etc/containers", "/var/lib/containers", "/var/lib/crio", "/var/log/crio", "/run/crio", "/run/containers",
	"/etc/docker", "/var/lib/docker", "/var/lib/cri-dockerd", "/run/docker", "/var/lib/haproxy",
}

// recordOrigin also marks the host as built by Pinion, so it comes before every other change.
func recordOrigin(h *host.Host, etcdDir string) error {
	var o origin
	if found, err := h.LoadState(facts.OriginState, &o); found || err != nil {
		return err
	}
	for _, dir := range append([]string{etcdDir}, dataDirs...) {
		if !h.Exists(dir) {
			o.Absent = append(o.Absent, dir)
		} else if entries := h.List(dir, "*"); len(entries) == 0 || len(entries) == 1 && entries[0] == dir+"/lost+found" {
			o.Empty = append(o.Empty, dir)
		}
	}
	for _, unit := range []string{"containerd.service", "crio.service", "docker.service"} {
		if h.Unit(unit).Active {
			o.Active = append(o.Active, unit)
		}
	}
	return h.SaveState(facts.OriginState, o)
}
