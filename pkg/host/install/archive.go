package install

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip" // A third faster than the standard one, and unpacking holds up a new host.

	"pinion/pkg/base/names"
	"pinion/pkg/config/catalog"
	"pinion/pkg/host"
)

// CRIOHelpers is where CRI-O's monitor and crun go.
const CRIOHelpers = "/usr/local/libexec/crio"

// members maps each program of an archive to its directory on the host. All of them must be there.
var members = map[string]map[string]string{
	catalog.Containerd: {"bin/containerd": names.BinDir, "bin/containerd-shim-runc-v2": names.BinDir, "bin/ctr": names.BinDir},
	catalog.Crictl:     {"crictl": names.BinDir},
	catalog.CRIDockerd: {"cri-dockerd/cri-dockerd": names.BinDir},
	catalog.CRIO:       {"cri-o/bin/crio": names.BinDir, "cri-o/bin/pinns": names.BinDir, "cri-o/bin/conmon": CRIOHelpers, "cri-o/bin/crun": CRIOHelpers},
	catalog.CNIPlugins: {"loopback": cniBinDir, "bridge": cniBinDir, "host-local": cniBinDir, "portmap": cniBinDir},
}

const cniBinDir = "/opt/cni/bin"

// extract installs a component's programs and returns their paths. An archive cannot write elsewhere:
// a target is always a known directory and a plain file name, and links are never followed or made.
func extract(h *host.Host, component, source string) (paths []string, err error) {
	file, err := os.Open(source)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	wanted, isArchive := members[component]
	if !isArchive {
		target := path.Join(names.BinDir, component)
		return []string{target}, h.InstallFrom(target, file)
	}
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		name := strings.Replace(path.Clean(header.Name), "bin/crio-", "bin/", 1) // Older CRI-O bundles prefix their helpers.
		dir := wanted[name]
		if component == catalog.CNIPlugins && header.Mode&0o100 != 0 && !strings.Contains(name, "/") && name != ".." {
			dir = cniBinDir
		}
		if dir == "" || header.Typeflag != tar.TypeReg {
			continue
		}
		target := path.Join(dir, path.Base(name))
		if err := h.InstallFrom(target, archive); err != nil {
			return nil, err
		}
		paths = append(paths, target)
	}
	for name, dir := range wanted {
		if !slices.Contains(paths, path.Join(dir, path.Base(name))) {
			return nil, fmt.Errorf("the archive has no %s", name)
		}
	}
	return paths, nil
}
