// Package host makes every change to a host, so that check mode, diffs, atomic writes and the record of what
// Pinion created or displaced exist once. Paths are absolute paths as the host sees them.
package host

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	securejoin "github.com/cyphar/filepath-securejoin"
	"golang.org/x/sys/unix"

	"pinion/pkg/base/change"
	"pinion/pkg/base/wait"
)

// Host is a machine, or a file tree that stands for one. It is safe for concurrent use.
type Host struct {
	Ctx  context.Context
	Log  *change.Log
	Root string
	// Exec runs commands. It is nil for another root than /, where nothing may be run; tests set their own.
	Exec Executor

	owner  string
	shared *shared
}

type shared struct {
	ledgerMu sync.Mutex
	// planned holds what check mode would have written (nil: removed), so that later steps read it back.
	planned sync.Map
}

// New returns the host whose files are under root.
func New(ctx context.Context, root string, log *change.Log) *Host {
	h := &Host{Ctx: ctx, Log: log, Root: filepath.Clean(root), owner: "pinion", shared: &shared{}}
	if h.Live() {
		h.Exec = execute
	}
	return h
}

// As returns the same host with later changes recorded under owner, which Undo can then take back alone.
func (h *Host) As(owner string) *Host {
	scoped := *h
	scoped.owner = owner
	return &scoped
}

// DryRun returns a view of the host in check mode with a log of its own, to learn what a step would change.
func (h *Host) DryRun() *Host {
	dry := *h
	dry.Log, dry.shared = &change.Log{Check: true}, &shared{}
	return &dry
}

// Live reports whether this is the running system.
func (h *Host) Live() bool { return h.Root == "/" }

// Quietly does work that is no change to report, such as a download or tidying up. Check mode leaves it out.
func (h *Host) Quietly(work func() error) error {
	if h.Log.Check {
		return nil
	}
	return work()
}

// Await waits for a program to show the effect of a change. In check mode there is no change, and in another root no
// program, so neither waits.
func (h *Host) Await(what string, limit time.Duration, done func(context.Context) error) error {
	if h.Log.Check || !h.Live() {
		return nil
	}
	return wait.For(h.Ctx, what, limit, done)
}

// Path maps a path on the host to one in this process. Links are followed, and cannot lead out of the root.
func (h *Host) Path(path string) string {
	if resolved, err := securejoin.SecureJoin(h.Root, path); err == nil {
		return resolved
	}
	return filepath.Join(h.Root, path)
}

// entryPath is Path without following a link in the last element.
func (h *Host) entryPath(path string) string {
	return filepath.Join(h.Path(filepath.Dir(path)), filepath.Base(path))
}

// ReadFile returns a file's content, as this call's earlier changes would have left it in check mode.
func (h *Host) ReadFile(path string) ([]byte, error) {
	if planned, ok := h.shared.planned.Load(path); ok {
		if data, ok := planned.([]byte); ok {
			return data, nil
		}
		return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	}
	return os.ReadFile(h.Path(path))
}

// ReadOptional is ReadFile that gives nil for a file that does not exist.
func (h *Host) ReadOptional(path string) ([]byte, error) {
	data, err := h.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// Text returns a file's content without surrounding space, or "" when it cannot be read.
func (h *Host) Text(path string) string {
	data, _ := h.ReadFile(path)
	return strings.TrimSpace(string(data))
}

// Exists reports whether path leads to anything.
func (h *Host) Exists(path string) bool {
	if planned, ok := h.shared.planned.Load(path); ok {
		return planned != nil
	}
	_, err := os.Stat(h.Path(path))
	return err == nil
}

// List returns the paths in dir whose names match a shell pattern, sorted. A missing directory is empty.
func (h *Host) List(dir, pattern string) []string {
	entries, _ := os.ReadDir(h.Path(dir))
	var paths []string
	for _, entry := range entries {
		if ok, _ := filepath.Match(pattern, entry.Name()); ok {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// Room returns the free bytes of the file system that holds path, or would hold it.
func (h *Host) Room(path string) (int64, error) {
	for !h.Exists(path) && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	var system unix.Statfs_t
	err := unix.Statfs(h.Path(path), &system)
	return int64(system.Bavail * uint64(system.Bsize)), err
}
