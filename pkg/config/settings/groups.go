package settings

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"pinion/pkg/base/problem"
	"pinion/pkg/base/spelling"
)

func readGroups(in Input, r *report) Inventory {
	controlPlanes, inRun := sets.New(in.Groups[groupControlPlane]...), sets.New(in.InRun...)
	without := func(names []string, drop sets.Set[string]) []string {
		return slices.DeleteFunc(append([]string{}, names...), drop.Has)
	}
	inv := Inventory{
		ControlPlanes:           without(in.Groups[groupControlPlane], nil),
		Workers:                 without(in.Groups[groupNode], nil),
		ControlPlanesOutsideRun: without(in.Groups[groupControlPlane], inRun),
		Etcd:                    without(in.Groups[groupEtcd], nil),
	}
	inv.Nodes = append(without(inv.ControlPlanes, nil), without(inv.Workers, controlPlanes)...)

	inv.EtcdOnly = without(inv.Etcd, sets.New(inv.Nodes...))
	explained := checkEncodings(in.Sources, r)
	if len(inv.ControlPlanes) == 0 && !explained {
		fix := "put at least one host in it"
		if in.HostCount == 0 {
			fix += ", and check that -i names an inventory that Ansible can read"
		}
		if name := lookalike(in.GroupNames, groupControlPlane, "kube-master"); name != "" {
			fix = "rename the group " + name + " to " + groupControlPlane
		}
		r.refuse(groupControlPlane, "the group is empty", fix)
	}
	if name := lookalike(in.GroupNames, groupNode); name != "" && len(inv.Workers) == 0 {
		r.refuse(groupNode, "the group is empty", "rename the group "+name+" to "+groupNode)
	} else if len(inv.Workers) == 0 && len(inv.ControlPlanes) > 0 {
		r.warn(groupNode, "the group is empty, so ordinary pods have nowhere to run")
	}
	if idle := without(slices.Concat(in.Groups[groupCluster], in.Strays), sets.New(inv.Hosts()...).Insert("localhost")); len(idle) > 0 {
		r.warn(groupCluster, "Pinion leaves alone the hosts in neither "+groupControlPlane+" nor "+groupNode+": "+problem.Some(idle))
	}
	return inv
}

// lookalike returns a group whose name is nearly one of the right ones.
func lookalike(groups []string, right ...string) string {
	for _, name := range groups {
		folded := strings.ReplaceAll(strings.ToLower(name), "-", "_")
		if _, distance := spelling.Nearest(folded, right); distance <= 2 && !slices.Contains(right, name) && name != "kube-node" {
			return name
		}
	}
	return ""
}

// markBeforeText finds a byte-order mark that spoils an INI file's first line. Before a comment it does no harm.
var markBeforeText = regexp.MustCompile(`^\x{feff}[^#\r\n]`)

// checkEncodings names the inventory files that Ansible skips or misreads with only a warning.
func checkEncodings(sources []string, r *report) (found bool) {
	for _, source := range sources {
		files, _ := filepath.Glob(filepath.Join(source, "*.ini"))
		for _, name := range append(files, source) {
			content := regularFile(name)
			isYAML := slices.Contains([]string{".yml", ".yaml", ".json"}, filepath.Ext(name))
			switch {
			case bytes.HasPrefix(content, []byte("\xff\xfe")) || bytes.HasPrefix(content, []byte("\xfe\xff")):
				r.refuse(name, "the file is UTF-16, which Ansible cannot read", "save it as UTF-8 without a byte-order mark")
			case markBeforeText.Match(content) && !isYAML:
				r.refuse(name, "the file starts with a byte-order mark, which Ansible's INI reader takes for text", "save it as UTF-8 without a byte-order mark")
			default:
				continue
			}
			found = true
		}
	}
	return found
}

// regularFile returns a regular file's content. A source may also be a directory, a pipe or a list of hosts.
func regularFile(name string) []byte {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	content, _ := os.ReadFile(name) // Ansible reports a source that cannot be read.
	return content
}
