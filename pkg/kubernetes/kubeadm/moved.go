package kubeadm

import (
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/staticpod"
)

// Ticket is JoinCredentials, until its callers have moved.
type Ticket = JoinCredentials

// Restoring is staticpod.Restoring, until its callers have moved.
func Restoring(h *host.Host) bool { return staticpod.Restoring(h) }

// StaticPodFlags is staticpod.Read's Flags, or nil for no such pod, until its callers have moved.
func StaticPodFlags(h *host.Host, name string) map[string]string {
	if pod := staticpod.Read(h, name); pod.Exists() {
		return pod.Flags()
	}
	return nil
}
