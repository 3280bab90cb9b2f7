package kubeadm

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine/setup"
)

// change brings one static pod to the settings.
type change struct {
	component string
	// manifest is empty where the present one is right.
	manifest string
	// certificate and policy say that the API server lacks a name in its certificate, or runs on another audit policy.
	certificate, policy bool
	// final is true where the component cannot go back.
	final bool
}

// Drifted reports whether the static pods, or kubeadm's objects in the cluster, differ from the settings.
func Drifted(h *host.Host, n Node) (bool, error) {
	if changes, err := planChanges(h, n); err != nil || len(changes) > 0 {
		return true, err
	}
	// An API server that does not answer is for Reconfigure to wait for.
	addons, err := driftedAddons(h, n)
	return err != nil || len(addons) > 0, nil
}

// Reconfigure brings the static pods to the settings, one at a time, and takes back the change that one does not
// return from. The cluster's objects come last, so that no other node learns of a setting that does not work.
func Reconfigure(h *host.Host, n Node) error {
	changes, err := planChanges(h, n)
	if err != nil {
		return err
	}
	for _, c := range changes {
		if err := c.apply(h, n); err != nil {
			return err
		}
	}
	if err := AwaitControlPlane(h, n); err != nil {
		return err
	}
	return applyAddons(h, n)
}

func planChanges(h *host.Host, n Node) (changes []change, err error) {
	raisesEtcd, err := RaisesEtcd(h, n.Settings)
	if err := errors.Join(err, checkEncryption(h, n)); err != nil {
		return nil, err
	}
	rendered, err := renderPods(h, n)
	if err != nil {
		return nil, err
	}
	for _, name := range Components {
		c := change{component: name, manifest: newManifest(h, name, rendered[name])}
		switch {
		case name == "etcd" && raisesEtcd:
			c.manifest, c.final = rendered[name], true // Its flags differ between minor versions.
		case name == "kube-apiserver":
			c.certificate = !certificateCovers(h, n.Cluster.SANs)
			c.policy = n.Settings.KubernetesAudit && startedBefore(h, n.CRISocket, name, auditPolicy)
		}
		if c != (change{component: name}) || h.OnTrial(name) || !readPod(h, name).runs(h) {
			changes = append(changes, c)
		}
	}
	return changes, nil
}

var (
	quotaArgument = regexp.MustCompile(`(?m)^ *- --` + quotaFlag + `=.*\n`)
	etcdProgram   = regexp.MustCompile(`(?m)^( *- )etcd\n`)
)

// newManifest returns what must take the place of a component's manifest, or "". etcd's is edited and not replaced,
// since it names the members that this one joined.
func newManifest(h *host.Host, name, rendered string) string {
	present := h.Text(manifestPath(name)) + "\n"
	live, wanted := parsePod(present), parsePod(rendered)
	if name != "etcd" {
		if live.follows(wanted) {
			return ""
		}
		return rendered
	}
	edited := strings.ReplaceAll(present, live.Image, wanted.Image)
	if quota := wanted.flags()[quotaFlag]; quota != "" && quota != live.flags()[quotaFlag] {
		edited = etcdProgram.ReplaceAllString(quotaArgument.ReplaceAllString(edited, ""), "${0}${1}--"+quotaFlag+"="+quota+"\n")
	}
	if edited == present {
		return ""
	}
	return edited
}

func (c change) apply(h *host.Host, n Node) error {
	if c.manifest != "" {
		if err := setup.Pull(h, n.Settings, n.CRISocket, []string{parsePod(c.manifest).Image}); err != nil {
			return err
		}
	}
	var certificate map[string][]byte
	if c.certificate && h.Log.Check {
		h.Log.Note("renew the API server's certificate for %s", strings.Join(n.Cluster.SANs, ", "))
	} else if c.certificate {
		var err error
		if certificate, err = renderCertificate(h, n); err != nil {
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
		return h.EditFile(manifestPath(c.component), []byte(c.manifest))
	}
	since := time.Now()
	if c.final {
		if _, err := edit(h); err != nil {
			return err
		}
		if err := awaitChanged(h, n.CRISocket, c.component, since); err != nil {
			return fmt.Errorf("etcd is not rolled back, since it may have converted its data. "+
				"Fix: set etcd_image_tag to a working image of this minor version, and run this again\n%w", err)
		}
		return nil
	}
	if _, err := h.Try(c.component, edit); err != nil {
		return err
	}
	if c.policy && c.manifest == "" {
		if err := restartContainer(h, n.CRISocket, c.component); err != nil {
			return err
		}
	}
	if h.Log.Check {
		return nil
	}
	working := func(h *host.Host) error { return awaitWorking(h, c.component, 5*time.Minute) }
	if c.manifest == "" {
		return h.Prove(c.component, working, working)
	}
	return h.Prove(c.component, func(h *host.Host) error { return awaitChanged(h, n.CRISocket, c.component, since) }, working)
}

// startedBefore reports whether a component's running container is older than a file that it read at its start.
func startedBefore(h *host.Host, endpoint, name, file string) bool {
	info, err := os.Stat(h.Path(file))
	containers, _ := Containers(h.Ctx, endpoint, name) // The wait for the control plane reports a silent engine.
	return err == nil && slices.ContainsFunc(containers, func(c *cri.Container) bool {
		return c.State == cri.ContainerState_CONTAINER_RUNNING && !notBefore(c.CreatedAt, info.ModTime())
	})
}

func certificateCovers(h *host.Host, sans []string) bool {
	block, _ := pem.Decode([]byte(h.Text(PKIDir + "/apiserver.crt")))
	if block == nil {
		return false
	}
	certificate, err := x509.ParseCertificate(block.Bytes)
	return err == nil && !slices.ContainsFunc(sans, func(name string) bool {
		return certificate.VerifyHostname(name) != nil && !slices.Contains(certificate.DNSNames, name)
	})
}
