//go:build drills

package e2e

import (
	"os"
	"strings"
	"testing"

	"pinion/internal/lab"
	"pinion/internal/lab/fault"
	"pinion/internal/lab/parts"
	"pinion/pkg/cli/bundle"
	"pinion/pkg/config/catalog"
	"pinion/test/labtest"
)

func TestBundleBuildsAClusterWithTheMirrorStopped(t *testing.T) {
	c := labtest.Fresh(t)
	pinion, dir := labtest.Binary(t, "pinion"), t.TempDir()
	create := func() *bundle.Bundle {
		t.Helper()
		result := c.Run(t, pinion, "bundle", "create", dir, "--image", c.Parts.BusyboxImage,
			"--from-files", "http://"+lab.MirrorHost, "--from-registry", lab.RegistryHost, "--insecure")
		b, err := bundle.Open(dir)
		if result.Status != 0 || err != nil {
			t.Fatalf("bundle create: status %d, %v:\n%s", result.Status, err, result.Output)
		}
		return b
	}
	b := create()

	// The lab's apt repository stops with its mirror, so the bundle's list must be all that hosts need.
	for _, node := range c.Nodes() {
		c.SSH(t, node, "apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "+
			strings.Join(b.OSPackages[catalog.Debian], " "))
	}

	const site = lab.Gateway + ":5050"
	c.Spawn(t, pinion, "bundle", "serve", dir, "--listen", site).WaitForOutput(t, "registry_insecure")
	c.SetVars("all", labtest.Vars{"files_repo": "http://" + site, "registry_host": site})

	kubelet := catalog.File{Component: catalog.Kubelet, Version: parts.KubeVersion, Arch: "amd64"}.Path()
	flipLastByte(t, b.FilePath(kubelet))
	// The address is taken, so a serve that missed the change would fail too, with another message.
	if result := c.Run(t, pinion, "bundle", "serve", dir, "--listen", site); result.Status == 0 || !strings.Contains(result.Output, kubelet+": checksum is") {
		t.Errorf("serve did not refuse the changed kubelet:\n%s", result.Output)
	}
	if result := c.Playbook(t, "cluster.yml"); result.Status == 0 || !strings.Contains(result.Output, "checksum is") {
		t.Fatalf("the hosts did not refuse the changed kubelet from the server that was already running:\n%s", result.Output)
	}
	for _, node := range c.Nodes() {
		if found := c.SSH(t, node, "command -v kubelet || true"); found != "" {
			t.Errorf("%s has installed %s", node, found)
		}
	}
	create()

	c.SetFault(t, fault.Fault{Target: fault.Mirror, Mode: fault.Off})
	c.SetFault(t, fault.Fault{Target: fault.Registry, Mode: fault.Off})
	c.MustPlaybook(t, "cluster.yml")
	namespace := c.Namespace(t)
	for _, node := range c.Workers() {
		c.Kubectl(t, "run", node, "--namespace", namespace, "--image", site+"/"+c.Parts.BusyboxImage,
			"--overrides", `{"spec": {"nodeName": "`+node+`", "terminationGracePeriodSeconds": 0}}`, "--", "sleep", "3600")
	}
	c.Kubectl(t, "wait", "pods", "--all", "--namespace", namespace, "--for=condition=Ready", "--timeout=5m")
	c.Kubectl(t, "wait", "pods", "--all", "--namespace", "kube-system", "--for=condition=Ready", "--timeout=5m")
}

func flipLastByte(t *testing.T, path string) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	data[len(data)-1] ^= 1
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
}
