// Package lab runs a small data centre on one Linux machine: bare nodes with
// SSH, a file mirror and an image registry, on a network with no uplink.
//
// One daemon owns it all. It is the first process of new PID, mount and
// network namespaces, so when it ends the kernel removes every node, mount and
// link with it. Commands find it through the state directory.
package lab

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"pinion/internal/lab/parts"
)

// Lab locates the machine's lab, whether it is up or not.
type Lab struct {
	// StateDir exists only while the lab is up.
	StateDir string
	// CacheDir holds what is slow to make, and outlives the lab.
	CacheDir string
	// Progress receives a line for each slow step.
	Progress io.Writer

	// started is the identity of the daemon that Up started, if it started one.
	started string
}

// New returns the machine's lab.
func New(progress io.Writer) (*Lab, error) {
	cache, err := parts.DefaultCacheDir()
	if err == nil {
		cache, err = filepath.Abs(cache)
	}
	if err != nil {
		return nil, fmt.Errorf("find the lab's cache: %w", err)
	}
	return &Lab{StateDir: "/var/lib/pinion-lab", CacheDir: cache, Progress: progress}, nil
}

// InventoryDir holds the generated inventory.
func (l *Lab) InventoryDir() string { return l.path("inventory") }

// SSHConfig is a configuration for ssh -F that knows every node and its host key.
func (l *Lab) SSHConfig() string { return l.path("ssh", "config") }

// RequestLog has one JSON line for each request to the mirror or the registry.
func (l *Lab) RequestLog() string { return l.path("requests.jsonl") }

func (l *Lab) path(elem ...string) string {
	return filepath.Join(append([]string{l.StateDir}, elem...)...)
}

func writeFile(path string, data []byte, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(path, data, mode)
}

func writeJSON(path string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return writeFile(path, data, 0o644)
}

func readJSON(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, value); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
