//go:build lifecycle || vm

package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pinion/pkg/config/catalog"
	"pinion/test/labtest"
)

// networkNeeds skips a test whose component is in none of the lab's bundles.
func networkNeeds(t *testing.T, c *labtest.Cluster, component string) {
	t.Helper()
	path := catalog.File{Component: component, Version: catalog.Node{}.Version(component)}.Path()
	if !strings.Contains(fmt.Sprint(c.Parts.Vars["file_checksums"]), path) {
		t.Skipf("the lab has no %s: name a bundle that has it in PINION_LAB_BUNDLES", path)
	}
}

// needsImage skips a test that needs upstream's own image of a component, which the lab does not build.
func needsImage(t *testing.T, component string) {
	t.Helper()
	image := catalog.Node{}.UpstreamImage(component)
	if !slices.ContainsFunc(filepath.SplitList(os.Getenv("PINION_LAB_BUNDLES")), func(dir string) bool {
		index, _ := os.ReadFile(dir + "/bundle.json") // The lab reports a damaged bundle.
		return strings.Contains(string(index), image)
	}) {
		t.Skipf("the lab has no %s: name a bundle that has it in PINION_LAB_BUNDLES", image)
	}
}

// networkCheck shows that pods on two nodes reach each other, and that the first node's have their interfaces and core.
func networkCheck(t *testing.T, c *labtest.Cluster, ns, node, peer string) {
	t.Helper()
	c.Apply(t, clusterBridge+"---"+clusterWorkload(c, node), "-n", ns)
	clusterCheckPlainPod(t, c, ns, node, peer)
	clusterCheckWorkload(t, c, ns, node)
}

// networkCheckPolicy shows that a policy cuts clusterCheckPlainPod's client off its server for as long as it exists.
func networkCheckPolicy(t *testing.T, c *labtest.Cluster, ns, node string) {
	t.Helper()
	networkExpect(t, c, ns, node, "reached")
	c.Apply(t, networkDenyAll, "-n", ns)
	networkExpect(t, c, ns, node, "blocked")
	c.Kubectl(t, "delete", "-n", ns, "networkpolicy", "deny-all")
	networkExpect(t, c, ns, node, "reached")
}

// networkExpect waits until that server is "reached" or "blocked".
func networkExpect(t *testing.T, c *labtest.Cluster, ns, node, want string) {
	t.Helper()
	address := clusterPod(t, c, ns, "server="+node).Status.PodIP
	labtest.Eventually(t, 2*time.Minute, "the server to be "+want, func() error {
		got, err := c.TryKubectl("exec", "-n", ns, "client-"+node, "--", "sh", "-c", "wget -T 5 -qO /dev/null "+address+" && echo reached || echo blocked")
		if strings.TrimSpace(got) != want {
			return errors.Join(fmt.Errorf("it is %q", got), err)
		}
		return nil
	})
}

const networkDenyAll = "---\n{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: deny-all}, spec: {podSelector: {}, policyTypes: [Ingress]}}"

// networkCheckLookup has a pod resolve a name, as its programs would.
func networkCheckLookup(t *testing.T, c *labtest.Cluster, ns, pod, name, want string) {
	t.Helper()
	labtest.Eventually(t, time.Minute, name+" to resolve", func() error {
		if got, err := c.TryKubectl("exec", "-n", ns, pod, "--", "sh", "-c", "wget -T 1 -O /dev/null "+name+":1 2>&1; true"); !strings.Contains(got, "("+want+":1)") {
			return fmt.Errorf("got %q (%w)", got, err)
		}
		return nil
	})
}

// networkClaimModules gets a container node past preflight, whatever its kernel has.
func networkClaimModules(t *testing.T, c *labtest.Cluster, node, modules string) {
	t.Helper()
	c.SSH(t, node, "d=/lib/modules/$(uname -r); mkdir -p $d; printf 'claimed/%s.ko\\n' "+modules+" > $d/modules.builtin")
}
