// Package leftovers finds and lists the files that programs write by themselves, which no ledger knows.
package leftovers

import (
	"os"
	"path"
	"slices"

	"pinion/pkg/host"
)

// In returns the patterns as paths in dir.
func In(dir string, patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		paths = append(paths, path.Join(dir, pattern))
	}
	return paths
}

// Matching returns the paths that exist. The last element of each may be a shell pattern.
func Matching(h *host.Host, patterns ...[]string) (paths []string) {
	for _, pattern := range slices.Concat(patterns...) {
		paths = append(paths, h.List(path.Dir(pattern), path.Base(pattern))...)
	}
	return paths
}

// maxListed is how many files of one subdirectory are named. With more, the subdirectory stands for them.
const maxListed = 8

// Remaining lists the files that dir still holds, less those that are about to go.
func Remaining(h *host.Host, dir string, going ...string) (left []string) {
	var collect func(dir string, limit int) []string
	collect = func(dir string, limit int) (files []string) {
		for _, entry := range h.List(dir, "*") {
			info, err := os.Lstat(path.Join(h.Path(dir), path.Base(entry)))
			switch {
			case err != nil, !h.Exists(entry), path.Base(entry) == "lost+found", slices.Contains(going, entry):
			case info.IsDir():
				files = append(files, collect(entry, maxListed)...)
			default:
				files = append(files, entry)
			}
			if len(files) > limit {
				return []string{dir + "/"}
			}
		}
		return files
	}
	return collect(dir, 4*maxListed)
}
