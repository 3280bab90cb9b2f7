package labtest

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pinion/internal/lab"
)

// sharedDir records the shared cluster, for as long as the lab is up.
func sharedDir(l *lab.Lab) string { return filepath.Join(l.StateDir, "shared") }

func forgetShared(t testing.TB, l *lab.Lab) {
	t.Helper()
	Must(t, os.RemoveAll(sharedDir(l)))
}

// Shared returns the default nodes with cluster.yml run on them. The cluster
// serves later tests and later runs too, until one calls Fresh, so a test must
// undo its changes or call Spoil. After a failed test, or a change to the
// product, cluster.yml runs on it again.
func Shared(t testing.TB) *Cluster {
	t.Helper()
	l := open(t)
	record := func(name string) string { return filepath.Join(sharedDir(l), name) }
	var c *Cluster
	if nodes, err := os.ReadFile(record("nodes")); err == nil && len(current(t).Nodes) > 0 {
		c = newCluster(t, l, strings.Fields(string(nodes)))
		c.Start(t, c.nodes...)
		copyFile(t, record("admin.conf"), c.Kubeconfig)
	} else {
		c = Fresh(t)
	}
	product := fingerprint(t, c.root)
	if built, _ := os.ReadFile(record("product")); string(built) != product {
		forgetShared(t, l)
		c.MustPlaybook(t, "cluster.yml")
		copyFile(t, c.Kubeconfig, record("admin.conf"))
		Must(t, os.WriteFile(record("product"), []byte(product), 0o644))
		Must(t, os.WriteFile(record("nodes"), []byte(strings.Join(c.nodes, " ")), 0o644))
	}
	t.Cleanup(func() {
		if t.Failed() {
			Must(t, os.RemoveAll(record("product")))
		}
	})
	return c
}

// Spoil says that this test leaves the shared cluster unfit for others, so the next Shared builds a new one.
func (c *Cluster) Spoil(t testing.TB) {
	t.Helper()
	forgetShared(t, c.lab)
}

// fingerprint sums up what cluster.yml is made of.
func fingerprint(t testing.TB, root string) string {
	t.Helper()
	sum, checkout := sha256.New(), os.DirFS(root)
	for _, top := range []string{"bin", "playbooks", "roles"} {
		Must(t, fs.WalkDir(checkout, top, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() || path == "bin/pinion-lab" {
				return err
			}
			file, err := checkout.Open(path)
			if err != nil {
				return err
			}
			defer func() { _ = file.Close() }()
			_, err = io.Copy(sum, file)
			return err
		}))
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func copyFile(t testing.TB, from, to string) {
	t.Helper()
	data, err := os.ReadFile(from)
	Must(t, err)
	Must(t, os.MkdirAll(filepath.Dir(to), 0o700))
	Must(t, os.WriteFile(to, data, 0o600))
}
