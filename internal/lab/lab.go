// Package lab runs a small data centre on one Linux machine: bare nodes with
// SSH, a file mirror and an image registry, on a network with no uplink.
//
// One daemon owns it all. It is the first process of new PID, mount and
// network namespaces, so when it ends the kernel removes every node, mount and
// link with it. Commands find it through the state directory.
package lab

import (
	"io"
	"path/filepath"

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
	return &Lab{StateDir: "/var/lib/pinion-lab", CacheDir: cache, Progress: progress}, err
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
