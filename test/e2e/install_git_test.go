//go:build lifecycle

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"pinion/internal/lab/image"
	"pinion/internal/lab/parts"
	"pinion/test/labtest"
)

// TestAGitInstallBuildsACluster installs the last commit, and runs it on the oldest ansible-core through sudo.
func TestAGitInstallBuildsACluster(t *testing.T) {
	c := labtest.FreshWith(t, []string{parts.ExtraAnsible216}, "cp1", "w1")
	c.SetVars("all", labtest.Vars{"ansible_user": image.SudoUser})
	cluster := installCollection(t, c, "git+file://"+labtest.Root(t), filepath.Join(c.Parts.Ansible216Dir, "ansible-playbook"))

	if n := strings.Count(cluster().Output, "Building pinion-node "); n != 1 {
		t.Errorf("the first run announced %d builds of pinion-node, want 1", n)
	}
	installWorks(t, c)
	again := cluster()
	again.RequireUnchanged(t)
	if strings.Contains(again.Output, "Building pinion") {
		t.Errorf("the second run built again:\n%s", again.Output)
	}
}
