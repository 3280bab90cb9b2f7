package install

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip" // A third faster than the standard one, and unpacking holds up a new host.

	"pinion/pkg/base/names"
	"pinion/pkg/config/catalog"
	"pinion/pkg/host"
)

// extract installs a component's programs and returns their paths. An archive cannot write elsewhere:
// a target is always a known directory and a plain file name, and links are never followed or made.
func extract(h *host.Host, component catalog.Component, version, source string) (paths []string, err error) {
	file, err := os.Open(source)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if component.Programs == nil {
		target := path.Join(names.BinDir, component.Name)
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
		name := strings.Replace(path.Clean(header.Name), "/"+component.OldPrefix, "/", 1)
		name = strings.NewReplacer("-"+runtime.GOARCH+"/", "-{A}/", "-v"+version+"-", "-v{V}-").Replace(name)
		dir := component.Programs[name]
		if dir == "" && header.Mode&0o100 != 0 && !strings.Contains(name, "/") && name != ".." {
			dir = component.OtherPrograms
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
	for name, dir := range component.Programs {
		if !slices.Contains(paths, path.Join(dir, path.Base(name))) {
			return nil, fmt.Errorf("the archive has no %s", name)
		}
	}
	return paths, nil
}
