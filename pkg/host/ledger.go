package host

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"pinion/pkg/base/names"
)

const (
	kindFile   = "file"
	kindDir    = "dir"
	kindUnit   = "unit"
	kindKernel = "kernel"
)

// entry is something that an owner created or displaced. It is stored before the change is made,
// so an interrupted run never leaves a change that Undo does not know.
type entry struct {
	Path string `json:"path"`
	Kind string `json:"kind"`
	// Saved is true when the file that was there before has a copy under displaced/.
	Saved bool        `json:"saved,omitempty"`
	Mode  fs.FileMode `json:"mode,omitempty"`
	// Link is the target of the link that was there before.
	Link string `json:"link,omitempty"`
	// Value is the one that the kernel had before.
	Value string `json:"value,omitempty"`
}

func (h *Host) ledgerName() string { return "ledger/" + h.owner }

func (h *Host) ledger() (entries []entry, err error) {
	_, err = h.LoadState(h.ledgerName(), &entries)
	return entries, err
}

func (h *Host) savedPath(path string) string {
	return h.Path(filepath.Join(names.StateDir, "displaced", h.owner, url.PathEscape(path)))
}

// track records e unless its path is known already; only then does prepare run.
func (h *Host) track(e entry, prepare func(*entry) error) error {
	h.shared.ledgerMu.Lock()
	defer h.shared.ledgerMu.Unlock()
	entries, err := h.ledger()
	if err != nil || slices.ContainsFunc(entries, func(known entry) bool { return known.Path == e.Path }) {
		return err
	}
	if prepare != nil {
		if err := prepare(&e); err != nil {
			return err
		}
	}
	return h.SaveState(h.ledgerName(), append(entries, e))
}

// trackFile records that target, the place of path in this process, is about to be replaced.
func (h *Host) trackFile(path, target string) error {
	if resolved, err := filepath.Rel(h.Root, target); err == nil && target != h.entryPath(path) {
		path = "/" + resolved
	}
	return h.track(entry{Path: path, Kind: kindFile}, func(e *entry) error {
		info, err := os.Lstat(target)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		if info.Mode()&fs.ModeSymlink != 0 {
			e.Link, err = os.Readlink(target)
			return err
		}
		e.Saved, e.Mode = true, info.Mode().Perm()
		if err := os.MkdirAll(filepath.Dir(h.savedPath(path)), 0o700); err != nil {
			return err
		}
		return copyFile(h.savedPath(path), target, 0o600)
	})
}

func copyFile(target, source string, mode fs.FileMode) error {
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return replace(target, file, mode)
}

// Owned lists the files that this owner has written or displaced.
func (h *Host) Owned() ([]string, error) {
	entries, err := h.ledger()
	var paths []string
	for _, e := range entries {
		if e.Kind == kindFile {
			paths = append(paths, e.Path)
		}
	}
	return paths, err
}

// Owners lists everyone who has something to undo.
func (h *Host) Owners() []string {
	var owners []string
	for _, path := range h.List(filepath.Join(names.StateDir, "ledger"), "[^.]*.json") {
		owners = append(owners, strings.TrimSuffix(filepath.Base(path), ".json"))
	}
	return owners
}

// Restore takes back this owner's change to one path, if there is one, and reports whether there was.
func (h *Host) Restore(path string) (bool, error) {
	return h.undo(func(e entry) bool { return e.Path == path })
}

// Undo takes back all that this owner did, newest first: it stops the units that it enabled, removes what it
// created and puts back what it displaced. It reports whether there was anything.
func (h *Host) Undo() (bool, error) {
	return h.undo(func(entry) bool { return true })
}

// Disown leaves all that this owner made to the operator, so that no Undo takes it. A file that it displaced gets the
// suffix .before-pinion.
func (h *Host) Disown() error {
	h.shared.ledgerMu.Lock()
	defer h.shared.ledgerMu.Unlock()
	entries, err := h.ledger()
	for _, e := range entries {
		if e.Saved && err == nil {
			aside := e.Path + ".before-pinion"
			err = h.Log.Do("write "+aside, func() error { return copyFile(h.entryPath(aside), h.savedPath(e.Path), e.Mode) })
		}
	}
	if err != nil {
		return err
	}
	return h.DropState(h.ledgerName())
}

// wrote reports whether the file at path is this owner's.
func (h *Host) wrote(path string) bool {
	owned, _ := h.Owned() // Writing reports a damaged ledger.
	return slices.ContainsFunc(owned, func(known string) bool { return known == path || h.entryPath(known) == h.Path(path) })
}

func (h *Host) undo(selected func(entry) bool) (bool, error) {
	h.shared.ledgerMu.Lock()
	defer h.shared.ledgerMu.Unlock()
	entries, err := h.ledger()
	if err != nil || !slices.ContainsFunc(entries, selected) {
		return false, err
	}
	var undone []entry
	for _, kind := range []string{kindUnit, kindFile, kindDir, kindKernel} {
		for _, e := range slices.Backward(entries) {
			if e.Kind == kind && selected(e) {
				if err := h.revert(e); err != nil {
					return true, err
				}
				undone = append(undone, e)
			}
		}
	}
	if entries = slices.DeleteFunc(entries, selected); len(entries) == 0 {
		err = h.DropState(h.ledgerName())
	} else {
		err = h.SaveState(h.ledgerName(), entries)
	}
	if err != nil || h.Log.Check {
		return true, err
	}
	// The copies go last: until the ledger forgets them, a repeated Undo needs them.
	reload := false
	for _, e := range undone {
		reload = reload || strings.HasPrefix(e.Path, names.UnitDir)
		if e.Saved {
			err = errors.Join(err, os.Remove(h.savedPath(e.Path)))
		}
	}
	if reload && h.Exec != nil {
		_, reloadErr := h.Query("systemctl", "daemon-reload")
		err = errors.Join(err, reloadErr)
	}
	return true, err
}

func (h *Host) revert(e entry) error {
	target := h.entryPath(e.Path)
	if e.Kind == kindFile && !h.Log.Check {
		sweep(target)
	}
	switch {
	case e.Kind == kindUnit:
		return h.DisableService(e.Path)
	case e.Kind == kindDir:
		h.RemoveEmpty(e.Path)
		return nil
	case e.Kind == kindKernel:
		// The file goes when its module is unloaded.
		if e.Value == "" || !h.Exists(e.Path) || h.Text(e.Path) == e.Value {
			return nil
		}
		return h.EditKernelValue(e.Path, e.Value)
	case e.Link != "":
		return h.Log.Do("restore "+e.Path, func() error { return renameio.Symlink(e.Link, target) })
	case e.Saved:
		return h.Log.Do("restore "+e.Path, func() error {
			if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
				return err
			}
			return copyFile(target, h.savedPath(e.Path), e.Mode)
		})
	}
	_, err := h.Delete(e.Path)
	return err
}

// ReadDisplaced returns what path held before this owner displaced it.
func (h *Host) ReadDisplaced(path string) ([]byte, error) { return os.ReadFile(h.savedPath(path)) }
