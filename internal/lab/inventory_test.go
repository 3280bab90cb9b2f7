package lab

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pinion/pkg/base/atomicfile"
)

func TestInventoryGroups(t *testing.T) {
	nodes := mustNodes(t, "cp1", "w1", "w2", "w3", "vm1")
	want := map[string][]string{
		"kube_control_plane": {"cp1"},
		"kube_node":          {"w1", "w2", "w3", "vm1"},
		DockerGroup:          {"w2"},
		CRIOGroup:            {"w3"},
		IsolatedGroup:        {"w1", "w2", "w3"},
	}
	if diff := cmp.Diff(want, newInventory(nodes, nil, "", true).Groups); diff != "" {
		t.Error(diff)
	}
	if got := newInventory(nodes, nil, "", false).Groups[IsolatedGroup]; len(got) > 0 {
		t.Errorf("a host with one core isolates %v", got)
	}
}

func TestInventoryWrite(t *testing.T) {
	dir := t.TempDir()
	own := filepath.Join(dir, "group_vars", "all", "mine.yml")
	if err := atomicfile.Write(own, []byte("kept"), 0o644); err != nil {
		t.Fatal(err)
	}
	inv := newInventory(mustNodes(t, "cp1", "cp2"), Vars{"cni_version": "1.10"}, "/a b/config", true)
	inv.Groups["kube_control_plane"] = []string{"cp2", "cp1"}
	if err := inv.Write(dir); err != nil {
		t.Fatal(err)
	}
	for file, wants := range map[string][]string{
		HostsFile: {
			"    cp1:\n      ansible_host: 10.99.0.11\n      ip: 10.99.0.11\n",
			"    kube_control_plane:\n      hosts:\n        cp2:\n        cp1:\n",
			"    etcd:\n      children:\n        kube_control_plane:",
		},
		"group_vars/all/00-lab.yml":        {`cni_version: "1.10"`, "ansible_ssh_common_args: -F '/a b/config'", "files_repo: http://10.99.0.1:8080"},
		"group_vars/lab_docker/00-lab.yml": {"container_manager: docker"},
		"group_vars/all/mine.yml":          {"kept"},
	} {
		text, err := os.ReadFile(filepath.Join(dir, file))
		for _, want := range wants {
			if !strings.Contains(string(text), want) {
				t.Errorf("%s lacks %q (%v):\n%s", file, want, err, text)
			}
		}
	}
}
