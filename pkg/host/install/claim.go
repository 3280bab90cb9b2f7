package install

import (
	"maps"
	"os"
	"path"
	"regexp"
	"slices"

	"pinion/pkg/base/names"
	"pinion/pkg/config/catalog"
	"pinion/pkg/host"
)

var versionText = regexp.MustCompile(`\d+\.\d+\.\d+`)

// Found returns the version of a component's programs, where they are in the place that Pinion gives them, or "".
func Found(h *host.Host, component string) string {
	argv, special := map[string][]string{catalog.Kubeadm: {"kubeadm", "version", "--output=short"}, catalog.Kubectl: {"kubectl", "version", "--client"},
		catalog.EtcdServer: {"etcd", "--version"}}[component]
	if !special {
		argv = []string{component, "--version"}
	}
	if argv[0] = names.BinDir + "/" + argv[0]; !h.Exists(argv[0]) {
		return ""
	}
	about, _ := h.Query(argv...) // One that does not run is installed again.
	return versionText.FindString(about)
}

// Claim makes the programs that another installer has put there Pinion's, at the version that they have.
// Those that tell none are replaced by the next install.
func Claim(h *host.Host, wanted catalog.Download) error {
	if Version(h, wanted.Component) != "" {
		return nil
	}
	paths := []string{names.BinDir + "/" + wanted.Component}
	programs := catalog.Named(wanted.Component).Programs
	for _, name := range slices.Sorted(maps.Keys(programs)) {
		paths = append(paths, programs[name]+"/"+path.Base(name))
	}
	r := receipt{Version: Found(h, wanted.Component), Sizes: map[string]int64{}}
	if err := h.As(Owner(wanted.Component)).Claim(paths...); err != nil || r.Version == "" {
		return err
	}
	whole := true
	for i, file := range paths {
		if info, err := os.Stat(h.Path(file)); err == nil {
			r.Sizes[file] = info.Size()
		} else if i > 0 {
			whole = false
		}
	}
	if r.Version == wanted.Version && whole {
		r.SHA256 = wanted.SHA256
	}
	return h.SaveState("installed/"+wanted.Component, r)
}
