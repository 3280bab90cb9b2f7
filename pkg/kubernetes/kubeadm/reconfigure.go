package kubeadm

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"pinion/pkg/host"
	"pinion/pkg/host/tuned"
	"pinion/pkg/kubernetes/apiserver"
	"pinion/pkg/kubernetes/engine/setup"
	"pinion/pkg/kubernetes/etcd/etcdclient"
	"pinion/pkg/kubernetes/staticpod"
)

// podChange brings one static pod to the settings.
type podChange struct {
	component string
	// manifest is empty where the present one is right.
	manifest string
	// certificate and policy say that the API server lacks a name in its certificate, or runs on another audit policy.
	certificate, policy bool
	// final is true where the component cannot go back.
	final bool
	// down says that the API server is, so kubelet may not have reached it since its own start.
	down bool
}

// Drifted reports whether the static pods, or kubeadm's objects in the cluster, differ from the settings.
func Drifted(h *host.Host, n Node) (bool, error) {
	objects := make(chan bool, 1)
	go func() {
		// An API server that does not answer is for Reconfigure to wait for.
		addons, err := driftedAddons(h, n)
		objects <- err != nil || len(addons) > 0
	}()
	changes, err := planChanges(h, n)
	return <-objects || err != nil || len(changes) > 0, err
}

// Reconfigure brings the static pods to the settings, one at a time, and takes back the change that one does not
// return from. The cluster's objects come last, so that no other node learns of a setting that does not work.
func Reconfigure(h *host.Host, n Node) error {
	if err := reconfigurePods(h, n); err != nil {
		return err
	}
	if err := applyAddons(h, n); err != nil {
		return err
	}
	return removeOthers(h.As(serverOwner), apiserver.For(n.Settings.Cluster).Files)
}

func reconfigurePods(h *host.Host, n Node) error {
	changes, err := planChanges(h, n)
	if err != nil {
		return err
	}
	for _, c := range changes {
		if err := c.apply(h, n); err != nil {
			return err
		}
	}
	return AwaitControlPlane(h, n)
}

func planChanges(h *host.Host, n Node) (changes []podChange, err error) {
	raisesEtcd, err := RaisesEtcd(h, n)
	if err := errors.Join(err, checkEncryption(h, n.Settings)); err != nil {
		return nil, err
	}
	tunings, recordErr := tuned.Ever(h, n.Settings.Tunings())
	rendered, err := renderPods(h, n)
	if err := errors.Join(recordErr, err); err != nil {
		return nil, err
	}
	for _, name := range n.components() {
		c := podChange{component: name, manifest: n.newManifest(h, name, rendered[name], tunings)}
		switch {
		case name == staticpod.Etcd && raisesEtcd:
			c.manifest, c.final = n.editEtcd(rendered[name], rendered[name], tunings), true // Its flags differ between minor versions.
		case name == staticpod.APIServer:
			c.certificate = !certificateCovers(h, n.Cluster.SANs)
			c.policy = usesDefaultAuditPolicy(n.Settings) && staticpod.StartedBefore(h, n.CRISocket, name, apiserver.DefaultAuditPolicy)
		}
		if c != (podChange{component: name}) || h.OnTrial(name) || !staticpod.Read(h, name).Runs(h) {
			changes = append(changes, c)
		}
	}
	return changes, nil
}

func (c podChange) apply(h *host.Host, n Node) error {
	if c.manifest != "" {
		if err := setup.Pull(h, n.Settings, n.CRISocket, []string{staticpod.Parse(c.manifest).Image}); err != nil {
			return err
		}
	}
	if c.component == staticpod.Etcd && c.manifest != "" {
		if err := etcdclient.CheckRestart(h, n.Settings.Name); err != nil {
			return err
		}
	}
	if c.final {
		if err := shedEtcdsLog(h, n); err != nil {
			return err
		}
	}
	var certificate map[string][]byte
	if c.certificate {
		if err := h.Log.Do("renew the API server's certificate for "+strings.Join(n.Cluster.SANs, ", "), func() (err error) {
			certificate, err = renderCertificate(h, n)
			return err
		}); err != nil {
			return err
		}
	}
	edit := func(h *host.Host) (changed bool, err error) {
		// The API server takes a new pair up by itself, and serves the old one until both files agree.
		for _, path := range slices.Sorted(maps.Keys(certificate)) {
			if _, err := h.EditSecret(path, certificate[path]); err != nil {
				return false, err
			}
		}
		if c.manifest == "" {
			return false, nil
		}
		return h.EditFile(staticpod.Path(c.component), []byte(c.manifest))
	}
	since := time.Now()
	returned := func(h *host.Host) error {
		if c.down && h.Live() {
			if err := startAfresh(h, n.CRISocket, c.component); err != nil {
				return err
			}
		}
		return staticpod.AwaitChanged(h, n.CRISocket, c.component, since)
	}
	if c.final {
		if _, err := edit(h); err != nil {
			return err
		}
		if err := returned(h); err != nil {
			return fmt.Errorf("etcd is not rolled back, since it may have converted its data. "+
				"Fix: set etcd_image_tag to a working image of this minor version, and run this again\n%w", err)
		}
		return nil
	}
	if _, err := h.Try(c.component, edit); err != nil {
		return err
	}
	if c.policy && c.manifest == "" {
		if err := staticpod.Restart(h, n.CRISocket, c.component); err != nil {
			return err
		}
	}
	if h.Log.Check {
		return nil
	}
	working := func(h *host.Host) error { return staticpod.AwaitWorking(h, c.component, 5*time.Minute) }
	if c.manifest == "" {
		return h.Prove(c.component, working, working)
	}
	return h.Prove(c.component, returned, working)
}

func certificateCovers(h *host.Host, sans []string) bool {
	certificate := readCertificate(h, PKIDir+"/apiserver.crt")
	return certificate != nil && !slices.ContainsFunc(sans, func(name string) bool {
		return certificate.VerifyHostname(name) != nil && !slices.Contains(certificate.DNSNames, name)
	})
}
