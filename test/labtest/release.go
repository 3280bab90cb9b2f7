package labtest

import (
	"os/exec"
	"testing"
)

// FirstRelease is the commit whose clusters and backups every later version must take.
const FirstRelease = "99c2f26"

// At returns the same cluster, with the playbooks and modules of another commit of this repository.
func (c *Cluster) At(t testing.TB, commit string) *Cluster {
	t.Helper()
	other := *c
	other.root = t.TempDir()
	// An earlier Pinion has every version of kubelet refuse cgroup v1, which this machine may have.
	c.SetVars("all", Vars{"kubelet_fail_cgroup_v1": false})
	unpack := exec.Command("bash", "-o", "pipefail", "-c", `git archive "$0" | tar -x -C "$1"`, commit, other.root)
	unpack.Dir = c.root
	if out, err := unpack.CombinedOutput(); err != nil {
		t.Fatalf("this test needs a clone that has the commit %s: %v\n%s", commit, err, out)
	}
	// The lab has no uplink.
	download := exec.Command("go", "mod", "download")
	download.Dir = other.root
	if out, err := download.CombinedOutput(); err != nil {
		t.Fatalf("downloading the Go modules of %s: %v\n%s", commit, err, out)
	}
	return &other
}
