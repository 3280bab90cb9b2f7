//go:build lab

package e2e

import (
	"testing"

	"pinion/test/labtest"
)

func TestARerunOnlyLooks(t *testing.T) {
	c := labtest.Shared(t)
	c.MustPlaybook(t, "cluster.yml") // An earlier test may have left something to repair.
	flowSchema(t, c, "lock", "global-default", 200, "leases")
	flowSchema(t, c, "writes", "global-default", 300, `"*"`)
	processes := func() (all string) {
		for _, node := range c.Nodes() {
			all += c.SSH(t, node, "systemctl show --property=Id,InvocationID kubelet containerd docker cri-dockerd crio pinion-agent pinion-api-proxy pinion-multus.path")
		}
		return all
	}
	before, locks, writes := processes(), flowCount(t, c, "dispatched", "lock"), flowCount(t, c, "dispatched", "writes")

	var result labtest.Result
	if requests := c.Requests(t, func() { result = c.Playbook(t, "cluster.yml") }); len(requests) > 0 {
		t.Errorf("it downloaded %+v", requests)
	}
	result.RequireUnchanged(t)
	for _, worker := range c.Workers() {
		if recap := result.Recap[worker]; recap.OK == 0 || recap.OK+recap.Skipped > 2 {
			t.Errorf("%s had %+v, and its budget is 2 tasks", worker, recap)
		}
	}
	if after := processes(); after != before {
		t.Errorf("a service restarted. Before:\n%s\nAfter:\n%s", before, after)
	}
	locks, writes = flowCount(t, c, "dispatched", "lock")-locks, flowCount(t, c, "dispatched", "writes")-writes
	if locks != 2 || writes != 0 {
		t.Errorf("it wrote the lock %d times and other objects %d times, want 2 and 0", locks, writes)
	}
}
