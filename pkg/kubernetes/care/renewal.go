package care

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"pinion/pkg/base/names"
	"pinion/pkg/base/wait"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/etcd/member"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/kubernetes/kubelet"
	"pinion/pkg/kubernetes/kubevip"
)

const (
	// lead leaves room for several tries before the warnings begin.
	lead = kubeadm.ExpiryNotice + 30*24*time.Hour
	// renewalOwed is on record from before the new certificates until the components have them.
	renewalOwed = "certificate-renewal"

	turnLease = "pinion-certificate-renewal"
	// turnLength is how long the others wait for a control plane that has not given its turn back.
	turnLength = 30 * time.Minute
)

// Renew renews this host's certificates if they are due. A control plane does that while no other does.
func Renew(h *host.Host) error {
	if err := member.Renew(h, lead); err != nil {
		return err
	}
	owed, err := h.LoadState(renewalOwed, new(bool))
	if err != nil || !kubeadm.Joined(h) || !h.Exists(names.AdminKubeconfig) || !owed && !kubeadm.ExpiresWithin(h, lead) {
		return err
	}
	// With an expired certificate there is no API server to ask, and none to spare.
	hasTurn := !kubeadm.ExpiresWithin(h, 0)
	if hasTurn {
		node := kubelet.Find(h).Flags["hostname-override"]
		if err := wait.For(h.Ctx, "this control plane's turn", 4*turnLength, func(context.Context) error { return takeTurn(h, node) }); err != nil {
			return err
		}
	}
	for _, step := range []func() error{
		h.Lock,
		func() error { return h.SaveState(renewalOwed, true) },
		func() error { return kubeadm.IssueCertificates(h) },
		func() error { return LoadCertificates(h) },
		func() error { return h.DropState(renewalOwed) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	if !hasTurn {
		return nil
	}
	return wait.For(h.Ctx, "the API server to take the turn back", time.Minute, func(context.Context) error {
		return h.RunCommand(kubeadm.KubectlCommand(nil, "delete", "lease", turnLease, "--ignore-not-found"))
	})
}

// LoadCertificates restarts what holds a control plane's old certificates.
func LoadCertificates(h *host.Host) error {
	endpoint := engine.Detect(h).Endpoint
	if err := kubeadm.LoadCertificates(h, endpoint); err != nil {
		return err
	}
	return kubevip.Reload(h, endpoint)
}

type lease struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name    string `json:"name"`
		Version string `json:"resourceVersion,omitempty"`
	} `json:"metadata"`
	Spec struct {
		Holder   string `json:"holderIdentity"`
		Acquired string `json:"acquireTime"`
	} `json:"spec"`
}

// takeTurn relies on the API server, which refuses the second of two creations, or of two replacements of one version.
func takeTurn(h *host.Host, node string) error {
	text, err := h.QueryCommand(kubeadm.KubectlCommand(nil, "get", "lease", turnLease, "--ignore-not-found", "--output=json"))
	if err != nil {
		return err
	}
	l, verb := lease{APIVersion: "coordination.k8s.io/v1", Kind: "Lease"}, "create"
	if json.Unmarshal([]byte(text), &l) == nil {
		since, _ := time.Parse(time.RFC3339, l.Spec.Acquired) // A lease without a time has run out.
		if verb = "replace"; l.Spec.Holder != node && time.Since(since) < turnLength {
			return fmt.Errorf("%s has it", l.Spec.Holder)
		}
	}
	l.Metadata.Name, l.Spec.Holder, l.Spec.Acquired = turnLease, node, time.Now().UTC().Format("2006-01-02T15:04:05.000000Z")
	object, _ := json.Marshal(l) // It holds only text.
	_, err = h.QueryCommand(kubeadm.KubectlCommand(object, verb, "--filename=-", "--validate=false"))
	return err
}
