// Package structure holds what docs/architecture.md promises about where things are named.
package structure

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// everywhere may name any component: the catalogue, and the lists of Kubespray's variables.
var everywhere = []string{"pkg/config/catalog/", "pkg/config/kubespray/"}

// engineLists are the places that offer the choice of engines.
var engineLists = []string{
	"pkg/base/names/names.go", "pkg/config/settings/engine.go", "pkg/kubernetes/engine/engines.go",
	"pkg/kubernetes/engine/readers/readers.go",
	"pkg/ansible/modules/cluster/multus.go",
}

// otherMeanings are the same letters in the name of a registry, a protocol, a login, a way to run etcd, a resolver's mode, a type of
// kubelet's, and a sample CNI network that any host may have.
var otherMeanings = regexp.MustCompile(`docker\.io|Docker Hub|Docker-[A-Z]|docker login|docker (or|and) podman|kubeadm,host,docker|ContainerDevices|docker_dns|` +
	`name == "crio" \|\| name == "podman"|CRI-O's or podman's`)

func TestAComponentIsNamedOnlyInItsFolderAndWhereItIsChosen(t *testing.T) {
	const engines = "pkg/kubernetes/engine/"
	sources := readSources(t)
	for name, allowed := range map[string][]string{
		"flannel":    {"pkg/network/flannel/", "pkg/network/defaultnet/list.go", "pkg/config/settings/network.go"},
		"containerd": append([]string{engines + "containerd/", engines + "docker/"}, engineLists...), // Docker runs on it.
		"crio":       append([]string{engines + "crio/"}, engineLists...),
		"docker":     append([]string{engines + "docker/"}, engineLists...),
	} {
		for file, text := range sources {
			if !slices.ContainsFunc(slices.Concat(everywhere, allowed), func(place string) bool { return strings.HasPrefix(file, place) }) {
				for line := range strings.Lines(text) {
					if mentions(line, name) && mentions(otherMeanings.ReplaceAllString(line, ""), name) {
						t.Errorf("%s names %s: %s", file, name, strings.TrimSpace(line))
					}
				}
			}
		}
	}
}

func mentions(line, name string) bool {
	return strings.Contains(strings.ReplaceAll(strings.ToLower(line), "cri-o", "crio"), name)
}

// readSources leaves out tests, their helpers and generated files.
func readSources(t *testing.T) map[string]string {
	root, sources := os.DirFS("../.."), map[string]string{}
	for _, top := range []string{"cmd", "pkg", "playbooks", "roles", "plugins/action", "plugins/lookup", "plugins/plugin_utils"} {
		err := fs.WalkDir(root, top, func(file string, entry fs.DirEntry, err error) error {
			switch name := path.Base(file); {
			case err != nil:
				return err
			case entry.IsDir() && (name == "testdata" || name == "__pycache__" || strings.HasSuffix(name, "test")):
				return fs.SkipDir
			case entry.IsDir(), strings.HasSuffix(name, "_test.go"), name == "argument_specs.yml":
				return nil
			}
			text, err := fs.ReadFile(root, file)
			sources[file] = string(text)
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return sources
}
