// Package hosttest makes hosts out of temporary directories.
package hosttest

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"pinion/pkg/base/change"
	"pinion/pkg/host"
)

// New returns a host that holds these files, by path.
func New(t testing.TB, files map[string]string) *host.Host {
	t.Helper()
	root := t.TempDir()
	for path, text := range files {
		if err := os.MkdirAll(filepath.Join(root, filepath.Dir(path)), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(root, path), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return host.New(t.Context(), root, &change.Log{})
}

// Again returns the same host as a later module call sees it.
func Again(h *host.Host, check bool) *host.Host {
	next := host.New(h.Ctx, h.Root, &change.Log{Check: check})
	next.Exec = h.Exec
	return next
}

// Files returns the host's files, by path, less Pinion's own state.
func Files(t testing.TB, h *host.Host) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(h.Root), ".", func(path string, entry fs.DirEntry, err error) error {
		if path == "var/lib/pinion" {
			return fs.SkipDir
		}
		if err != nil || entry.IsDir() {
			return err
		}
		if target, err := os.Readlink(filepath.Join(h.Root, path)); err == nil {
			files["/"+path] = "-> " + target
			return nil
		}
		data, err := os.ReadFile(filepath.Join(h.Root, path))
		files["/"+path] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}
