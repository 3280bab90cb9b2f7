//go:build lab || lifecycle

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"pinion/test/labtest"
)

// installCommand runs a program outside the lab, in the checkout.
func installCommand(t *testing.T, c *labtest.Cluster, env []string, script string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir = labtest.Root(t)
	cmd.Env = append(append(os.Environ(), "PATH="+c.Parts.BinDir+string(os.PathListSeparator)+os.Getenv("PATH")), env...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// installCollection installs from source, and returns a function that runs cluster.yml by its collection name
// in a directory that has no ansible.cfg.
func installCollection(t *testing.T, c *labtest.Cluster, source, program string) func(args ...string) labtest.Result {
	t.Helper()
	dir := t.TempDir()
	path := "ANSIBLE_COLLECTIONS_PATH=" + filepath.Join(dir, "installed")
	installCommand(t, c, []string{path}, `cd "$1"; ansible-galaxy collection install "$2"`, dir, source)
	return func(args ...string) labtest.Result {
		t.Helper()
		result := c.Run(t, "env", append([]string{"--chdir", dir, path, program, "pinion.cluster.cluster"}, args...)...)
		if result.Status != 0 {
			t.Fatalf("pinion.cluster.cluster failed:\n%s", result.Output[max(0, len(result.Output)-8000):])
		}
		return result
	}
}

// installWorks checks that every node is Ready and runs Multus.
func installWorks(t *testing.T, c *labtest.Cluster) {
	t.Helper()
	c.Kubectl(t, "wait", "--for=condition=Ready", "--timeout=120s", "nodes", "--all")
	c.Kubectl(t, "-n", "kube-system", "rollout", "status", "--timeout=120s", "daemonset/kube-multus-containerd")
}
