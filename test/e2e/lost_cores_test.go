//go:build lifecycle

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pinion/internal/lab/command"
	"pinion/pkg/base/names"
	"pinion/test/labtest"
)

// requireLostCoresReturn puts kubelet where a race between two registrations leaves it: one connection under the pool's
// name has ended, so it writes the cores off, while the agent's own connection stays open.
func requireLostCoresReturn(t *testing.T, c *labtest.Cluster, node string) {
	(&pinningNode{Cluster: c, name: node}).installProbe(t)
	c.SSH(t, node, "systemctl kill --signal STOP pinion-agent; timeout 2 "+pinningProbe+" device "+names.ExclusiveCores+"; test $? = 124")
	labtest.Eventually(t, time.Minute, "kubelet to write the cores off", func() error {
		if have := c.Kubectl(t, "get", "node", node, "-o", `jsonpath={.status.allocatable.pinion\.io/exclusive-cores}`); have != "0" {
			return fmt.Errorf("it offers %s", have)
		}
		return nil
	})
	c.Kubectl(t, "taint", "node", node, names.StartupTaint+":NoSchedule")
	run := c.StartPlaybook(t, "cluster.yml")
	t.Run("the wait is announced", func(t *testing.T) {
		labtest.Eventually(t, 90*time.Second, "the run to say what it waits for", func() error {
			if output := run.Output(); !strings.Contains(output, node+" offers 0 of "+names.ExclusiveCores) {
				return fmt.Errorf("its output ends with:\n%s", command.Tail(output, 10))
			}
			return nil
		})
	})
	c.SSH(t, node, "systemctl kill --signal CONT pinion-agent")
	select {
	case <-run.Done():
	case <-time.After(time.Minute):
		t.Fatal("the cores did not come back")
	}
	if result := run.Wait(t); result.Status != 0 {
		t.Errorf("the run failed:\n%s", result.Output)
	}
}
