//go:build ansible

package ansible

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// TestTheTarballWorksAnywhereAndHoldsNothingPrivate packs only this machine's pinion, to spare the cross builds.
func TestTheTarballWorksAnywhereAndHoldsNothingPrivate(t *testing.T) {
	const private = "playbooks/private-admin.conf"
	write(t, checkout, map[string]string{private: "client-key-data: x\n"})
	t.Cleanup(func() { must(t, os.Remove(filepath.Join(checkout, private))) })
	dir := t.TempDir()
	command(t, checkout, []string{"DIST=" + dir}, "mk/dist.sh", runtime.GOOS+"-"+runtime.GOARCH+"/pinion").succeeded()
	tarballs, _ := filepath.Glob(filepath.Join(dir, "pinion-cluster-*.tar.gz"))
	if len(tarballs) != 1 {
		t.Fatalf("dist has %q", tarballs)
	}
	for name := range strings.Lines(command(t, dir, nil, "tar", "-tzf", tarballs[0]).succeeded().text) {
		if strings.HasPrefix(name, "inventory") || strings.Contains(name, "lab/") || strings.Contains(name, private) {
			t.Errorf("the tarball holds %s", name)
		}
	}

	env := []string{"ANSIBLE_COLLECTIONS_PATH=" + filepath.Join(dir, "installed")}
	command(t, dir, env, "ansible-galaxy", "collection", "install", "--offline", tarballs[0]).succeeded()
	command(t, dir, env, "ansible-playbook", "-i", given("mixed-engines/hosts.ini"), "pinion.cluster.check_inventory").
		succeeded().says("failed=0").omits("Building")
}
