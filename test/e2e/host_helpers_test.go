//go:build lifecycle || vm

package e2e

import (
	"testing"

	"golang.org/x/sync/errgroup"

	"pinion/test/labtest"
)

// hostInstall begins a script that installs the packages which follow it.
const hostInstall = "apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends >/dev/null "

// hostsRun runs one script on several nodes at once.
func hostsRun(t *testing.T, c *labtest.Cluster, script string, nodes ...string) {
	t.Helper()
	var group errgroup.Group
	for _, node := range nodes {
		group.Go(func() error {
			_, err := c.TrySSH(node, script)
			return err
		})
	}
	labtest.Must(t, group.Wait())
}
