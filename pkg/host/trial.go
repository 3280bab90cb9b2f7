package host

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pinion/pkg/base/names"
	"pinion/pkg/base/ordered"
)

// TrialDeadline is how long a component has to return on changed files, and again on those that were put back.
const TrialDeadline = 85 * time.Second

const trialDir = "trials"

// keptFile is a file as it was when its component last worked.
type keptFile struct {
	Path    string      `json:"path"`
	Existed bool        `json:"existed"`
	Content []byte      `json:"content,omitempty"`
	Mode    fs.FileMode `json:"mode,omitempty"`
	// Owner is the one whose ledger listed the file.
	Owner string `json:"owner,omitempty"`
	// Tried holds a digest of each content that the trial gave the file. Any other is somebody's later edit.
	Tried []string `json:"tried,omitempty"`
}

// Try makes an edit to a component's files, which stays on trial until Prove. What the edit is about to replace goes
// on record first, Pinion's own state included. It is found by a dry run, so edit must honour check mode.
func (h *Host) Try(component string, edit func(*Host) (bool, error)) (bool, error) {
	if h.Log.Check {
		return edit(h)
	}
	dry := h.DryRun()
	if _, err := edit(dry); err != nil {
		return false, err
	}
	if dry.Log.Changed() {
		if err := h.keep(component, dry); err != nil {
			return false, err
		}
	}
	return edit(h)
}

func (h *Host) keep(component string, dry *Host) error {
	var files []keptFile
	if _, err := h.LoadState(trialDir+"/"+component, &files); err != nil {
		return err
	}
	owners, paths := map[string]string{}, []string{}
	for _, owner := range h.Owners() {
		before, errBefore := h.As(owner).Owned()
		after, errAfter := dry.As(owner).Owned()
		if err := errors.Join(errBefore, errAfter); err != nil {
			return err
		}
		for _, path := range before {
			if owners[path] = owner; !slices.Contains(after, path) {
				paths = append(paths, path)
			}
		}
	}
	for path := range dry.shared.planned.Range {
		// The ledger stays as it is: other components' files are in it too.
		if filepath.Dir(path.(string)) != filepath.Join(names.StateDir, "ledger") {
			paths = append(paths, path.(string))
		}
	}
	for _, path := range ordered.Unique(paths) {
		at := slices.IndexFunc(files, func(f keptFile) bool { return f.Path == path })
		if at < 0 {
			file := keptFile{Path: path, Owner: owners[path]}
			if info, err := os.Stat(h.Path(path)); err == nil {
				file.Existed, file.Mode = true, info.Mode().Perm()
				if file.Content, err = h.ReadFile(path); err != nil {
					return err
				}
			}
			at, files = len(files), append(files, file)
		}
		if _, planned := dry.shared.planned.Load(path); planned {
			content, _ := dry.ReadOptional(path) // A planned file is in memory.
			files[at].Tried = append(files[at].Tried, contentDigest(content))
		}
	}
	return h.SaveState(trialDir+"/"+component, files)
}

func contentDigest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// OnTrial reports whether a component has files that Prove has not judged yet.
func (h *Host) OnTrial(component string) bool { return h.Exists(statePath(trialDir + "/" + component)) }

// Prove calls start, which puts a component's files into force and waits until it works. If that fails while files
// are on trial, they are put back and startAgain is called; the error then has start's words and says how it ended.
func (h *Host) Prove(component string, start, startAgain func(*Host) error) error {
	if h.Log.Check || !h.OnTrial(component) {
		return start(h)
	}
	failure := h.within(h.Ctx, start)
	if failure == nil {
		return h.DropState(trialDir + "/" + component)
	}
	err := h.takeBack(component)
	if err == nil {
		// A module that is told to stop still leaves the component running.
		err = h.within(context.WithoutCancel(h.Ctx), startAgain)
	}
	if err != nil {
		return fmt.Errorf("%s did not return with its new settings: %w\nRolling them back did not help: %w", component, failure, err)
	}
	return fmt.Errorf("%s did not return with its new settings, so they were rolled back and it runs as before. "+
		"Fix: correct the setting that it names, and run this again\n%w", component, failure)
}

func (h *Host) within(ctx context.Context, step func(*Host) error) error {
	ctx, cancel := context.WithTimeout(ctx, TrialDeadline)
	defer cancel()
	limited := *h
	limited.Ctx = ctx
	return step(&limited)
}

// EndTrials puts back every file that is still on trial, as after a kill, and reports whether there was one.
// It starts nothing: the component's own step finds that its files have changed.
func (h *Host) EndTrials() (found bool, err error) {
	for _, path := range h.List(filepath.Join(names.StateDir, trialDir), "[^.]*.json") {
		takeErr := h.takeBack(strings.TrimSuffix(filepath.Base(path), ".json"))
		if found = true; errors.Is(takeErr, errEditedSince) {
			h.Log.Warn("an interrupted change is not rolled back: %v", takeErr)
		} else {
			err = errors.Join(err, takeErr)
		}
	}
	return found, err
}

var errEditedSince = errors.New("someone else has edited it since")

func (h *Host) takeBack(component string) error {
	var files []keptFile
	if _, err := h.LoadState(trialDir+"/"+component, &files); err != nil {
		return err
	}
	files = slices.DeleteFunc(files, func(f keptFile) bool {
		info, err := os.Stat(h.Path(f.Path))
		return err == nil && info.IsDir() // Others may have put files in it.
	})
	for _, f := range files {
		content, err := h.ReadOptional(f.Path)
		if err != nil {
			return err
		}
		if now := contentDigest(content); len(f.Tried) > 0 && now != contentDigest(f.Content) && !slices.Contains(f.Tried, now) {
			return errors.Join(fmt.Errorf("%s: %w", f.Path, errEditedSince), h.DropState(trialDir+"/"+component))
		}
	}
	for _, f := range files {
		var err error
		if f.Existed {
			_, err = h.As(f.Owner).write(f.Path, f.Content, f.Mode, writeOptions{track: f.Owner != "", secret: true})
		} else {
			_, err = h.Delete(f.Path)
		}
		if err != nil {
			return err
		}
	}
	return h.DropState(trialDir + "/" + component)
}

// EditSecret is EditFile for a file that only root may read and that no diff may show.
func (h *Host) EditSecret(path string, data []byte) (bool, error) {
	return h.write(path, data, 0o600, writeOptions{secret: true})
}
