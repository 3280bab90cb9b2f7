package protocol

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Fetch has the action plugin copy a file of this host to name in Controller.Files, once the module has ended.
func (c *Call) Fetch(name, path string) error {
	info, err := os.Stat(path)
	if err == nil {
		c.extra["_pinion_fetch"] = map[string]any{"name": name, "path": path, "size": info.Size()}
	}
	return err
}

// Share lets modules on hosts Receive a file of the controller under name. It makes no copy.
func (c *Call) Share(name, path string) error {
	if c.Controller.Files == "" {
		return nil // Without the action plugin there is no host to send it to.
	}
	link := filepath.Join(c.Controller.Files, name)
	if err := os.Remove(link); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	return os.Symlink(path, link)
}

// Receive returns nil once the shared file is at path on this host. Until then, return its error from the module:
// the action plugin sends the file and calls again. Ask early, since the work before it is repeated.
func (c *Call) Receive(name, path string) error {
	if slices.Contains(c.in.Received, name) {
		return nil
	}
	// What is there is from a run that was cut short.
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	c.extra["_pinion_receive"] = map[string]any{"name": name, "path": path}
	return fmt.Errorf("the controller has not sent the %s yet", name)
}
