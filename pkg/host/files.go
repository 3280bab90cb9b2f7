package host

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"pinion/pkg/base/change"
)

// WriteFile gives path this content and mode, atomically, and reports whether that was a change.
// Undo removes the file, or puts back the one that it replaced.
func (h *Host) WriteFile(path string, data []byte, mode fs.FileMode) (bool, error) {
	return h.write(path, data, mode, writeOptions{track: true})
}

// WriteSecret is WriteFile for a file that only root may read and that no diff may show.
func (h *Host) WriteSecret(path string, data []byte) (bool, error) {
	return h.write(path, data, 0o600, writeOptions{track: true, secret: true})
}

// EditFile rewrites a file that others edit too, and keeps its mode. Undo leaves it alone: restoring a copy
// would lose their later edits, so the caller takes its own edit back.
func (h *Host) EditFile(path string, data []byte) (bool, error) {
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(h.Path(path)); err == nil {
		mode = info.Mode().Perm()
	}
	return h.write(path, data, mode, writeOptions{})
}

type writeOptions struct{ track, secret bool }

func (h *Host) write(path string, data []byte, mode fs.FileMode, opts writeOptions) (bool, error) {
	before, err := h.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if err == nil && bytes.Equal(before, data) && h.hasMode(path, mode) {
		return false, nil
	}
	if opts.secret || bytes.Equal(before, data) {
		h.Log.Note("write %s, mode %04o", path, mode)
	} else {
		entry := change.Entry{What: path, Before: string(before), After: string(data)}
		if !opts.track {
			entry.Origin = change.Edited
		} else if len(before) > 0 && !h.wrote(path) {
			entry.Origin = change.Replaced
		}
		h.Log.Add(entry)
	}
	if h.Log.Check {
		h.shared.planned.Store(path, append([]byte{}, data...))
		return true, nil
	}
	return true, h.put(path, bytes.NewReader(data), mode, opts.track)
}

func (h *Host) hasMode(path string, mode fs.FileMode) bool {
	if _, planned := h.shared.planned.Load(path); planned {
		return true
	}
	info, err := os.Stat(h.Path(path))
	return err == nil && info.Mode().Perm() == mode
}

// Install copies the program at source, a path in this process, to path unless it is there already.
func (h *Host) Install(path, source string) (bool, error) {
	want, err := Checksum(source)
	if err != nil {
		return false, err
	}
	if have, _ := Checksum(h.Path(path)); have == want && h.hasMode(path, 0o755) {
		return false, nil
	}
	file, err := os.Open(source)
	if err != nil {
		return false, err
	}
	defer func() { _ = file.Close() }()
	return true, h.InstallFrom(path, file)
}

// InstallFrom writes a program to path, atomically. Check mode does not read content.
func (h *Host) InstallFrom(path string, content io.Reader) error {
	h.Log.Note("install %s", path)
	if h.Log.Check {
		h.shared.planned.Store(path, []byte("a new program"))
		return nil
	}
	return h.put(path, content, 0o755, true)
}

func (h *Host) put(path string, content io.Reader, mode fs.FileMode, track bool) error {
	if err := h.makeDirs(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if track {
		if err := h.trackFile(path, h.Path(path)); err != nil {
			return err
		}
	}
	return replace(h.Path(path), content, mode)
}

// replace writes beside the target and renames, which is also what makes an engine notice a CNI file.
func replace(target string, content io.Reader, mode fs.FileMode) error {
	pending, err := renameio.NewPendingFile(target, renameio.WithTempDir(filepath.Dir(target)), renameio.WithStaticPermissions(mode))
	if err != nil {
		return fmt.Errorf("writing %s: %w", target, err)
	}
	defer func() { _ = pending.Cleanup() }()
	if _, err = io.Copy(pending, content); err == nil {
		err = pending.CloseAtomicallyReplace()
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", target, err)
	}
	sweep(target)
	// Without this, a power cut could keep a later write and lose this one.
	dir, err := os.Open(filepath.Dir(target))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// sweep removes what a killed write of target left beside it: a dot, the name and a long random number.
func sweep(target string) {
	entries, _ := os.ReadDir(filepath.Dir(target))
	for _, entry := range entries {
		if number, ok := strings.CutPrefix(entry.Name(), "."+filepath.Base(target)); ok && len(number) > 12 && strings.Trim(number, "0123456789") == "" {
			_ = os.Remove(filepath.Join(filepath.Dir(target), entry.Name())) // One that stays does no harm.
		}
	}
}

// Mkdir creates a directory and its parents. Undo removes those that it created, once they are empty.
func (h *Host) Mkdir(path string, mode fs.FileMode) error {
	if h.Exists(path) {
		return nil
	}
	if h.Log.Check {
		h.shared.planned.Store(path, []byte{})
	}
	return h.Log.Do("create "+path+"/", func() error { return h.makeDirs(path, mode) })
}

func (h *Host) makeDirs(path string, mode fs.FileMode) error {
	if h.Exists(path) {
		return nil
	}
	if path == filepath.Dir(path) {
		return fmt.Errorf("the root %s does not exist", h.Root)
	}
	if err := h.makeDirs(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := h.track(entry{Path: path, Kind: kindDir}, nil); err != nil {
		return err
	}
	if err := os.MkdirAll(h.Path(path), mode); err != nil {
		return err
	}
	return os.Chmod(h.Path(path), mode)
}

// LinksTo reports whether path is a link to that absolute path, which need not exist.
func (h *Host) LinksTo(path, target string) bool {
	text, err := os.Readlink(h.entryPath(path))
	return err == nil && (filepath.Clean(text) == target || filepath.Join(filepath.Dir(path), text) == target)
}

// Symlink makes path a link to target, atomically.
func (h *Host) Symlink(path, target string) (bool, error) {
	if current, _ := os.Readlink(h.entryPath(path)); current == target {
		return false, nil
	}
	return true, h.Log.Do("link "+path+" to "+target, func() error {
		if err := h.makeDirs(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := h.trackFile(path, h.entryPath(path)); err != nil {
			return err
		}
		return renameio.Symlink(target, h.entryPath(path))
	})
}

// Displace removes a file and keeps a copy, which Restore or Undo puts back.
func (h *Host) Displace(path string) (bool, error) {
	if _, err := os.Lstat(h.entryPath(path)); err == nil && !h.Log.Check {
		if err := h.trackFile(path, h.entryPath(path)); err != nil {
			return false, err
		}
	}
	return h.Delete(path)
}

// Delete removes a file, or a directory with its content, for good.
func (h *Host) Delete(path string) (bool, error) {
	planned, isPlanned := h.shared.planned.Load(path)
	if _, err := os.Lstat(h.entryPath(path)); isPlanned && planned == nil || !isPlanned && err != nil {
		return false, nil
	}
	if h.Log.Check {
		h.shared.planned.Store(path, nil)
	}
	return true, h.Log.Do("remove "+path, func() error { return os.RemoveAll(h.entryPath(path)) })
}

// RemoveEmpty removes those of dirs that are empty directories, which is no change to report.
func (h *Host) RemoveEmpty(dirs ...string) {
	for _, dir := range dirs {
		_ = h.Quietly(func() error { return unix.Rmdir(h.entryPath(dir)) }) // Anything else stays.
	}
}

// Checksum returns the SHA-256 sum of a file in this process, in hex.
func Checksum(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return "", err
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

// WriteSecretFrom is WriteSecret for content that is too large for memory. Check mode does not read it.
func (h *Host) WriteSecretFrom(path string, content io.Reader) error {
	return h.Log.Do("write "+path+", mode 0600", func() error { return h.put(path, content, 0o600, true) })
}
