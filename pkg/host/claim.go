package host

import (
	"errors"
	"os"
	"path/filepath"
)

// FormerDir has a copy of each file of another installer's that a takeover has made Pinion's or removed. A reset leaves it.
const FormerDir = "/var/backups/pinion/before-takeover"

// Claim has Undo delete files as if this owner had created them. It copies none: that is for SaveFormer.
func (h *Host) Claim(paths ...string) (err error) {
	for _, path := range paths {
		if h.Exists(path) {
			err = errors.Join(err, h.track(entry{Path: path, Kind: kindFile}, nil))
		}
	}
	return err
}

// ClaimAhead is Claim for a file that a pod of Pinion's is still to write.
func (h *Host) ClaimAhead(path string) error {
	return h.Quietly(func() error { return h.track(entry{Path: path, Kind: kindFile}, nil) })
}

// ClaimService is Claim for a unit's files, has Undo disable it, and counts it as one that has run on other inputs.
func (h *Host) ClaimService(unit string, files ...string) error {
	if h.HasRun(unit) {
		return nil
	}
	if err := h.SaveFormer(files...); err != nil {
		return err
	}
	if err := errors.Join(h.Claim(files...), h.track(entry{Path: unit, Kind: kindUnit}, nil)); err != nil {
		return err
	}
	return h.SaveState("services/"+unit, "")
}

// SaveFormer copies files to FormerDir, each once.
func (h *Host) SaveFormer(paths ...string) error {
	for _, path := range paths {
		if !h.Exists(path) || h.Exists(FormerDir+path) || h.Log.Check {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(h.Path(FormerDir+path)), 0o700); err != nil {
			return err
		}
		if err := copyFile(h.Path(FormerDir+path), h.Path(path), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// Retire moves files there.
func (h *Host) Retire(paths ...string) error {
	for _, path := range paths {
		if err := h.SaveFormer(path); err != nil {
			return err
		}
		if _, err := h.Delete(path); err != nil {
			return err
		}
	}
	return nil
}
