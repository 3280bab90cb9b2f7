package deviceplugin_test

import (
	"fmt"
	"strings"
	"testing"

	api "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/names"
	"pinion/pkg/cpu/agent/agenttest"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/agent/deviceplugin"
)

func TestAllocate(t *testing.T) {
	node := agenttest.New(t)
	node.Config.CMK = true
	plugins := deviceplugin.New(node.Config)
	if len(plugins) != 2 || plugins[0].Resource != config.CMKResource || plugins[1].Resource != names.SharedPool {
		t.Fatalf("each pool must have one name: %v", plugins)
	}
	allocate := func(p *deviceplugin.Plugin, ids ...string) string {
		response, err := p.Allocate(t.Context(), &api.AllocateRequest{ContainerRequests: []*api.ContainerAllocateRequest{{DevicesIds: ids}}})
		if err != nil {
			return err.Error()
		}
		text := fmt.Sprint(response.ContainerResponses[0].Envs)
		for _, m := range response.ContainerResponses[0].Mounts {
			text += fmt.Sprintf(" %s:%s:%t", m.HostPath, m.ContainerPath, m.ReadOnly)
		}
		return text
	}
	if got := allocate(plugins[0], "cpus-2_10"); !strings.Contains(got, "withdrawn") {
		t.Errorf("before the checks have passed: %s", got)
	}
	plugins[0].Offer(cpulist.Of())
	plugins[1].Offer(cpulist.Of())
	for _, c := range [][2]string{
		{allocate(plugins[0], "cpus-3_11", "cpus-2_10"), "map[CMK_CPUS_ASSIGNED:2,3,10,11 CMK_CPUS_ASSIGNED_MASK:C0C PINION_CPUS:2-3,10-11 PINION_EXCLUSIVE_CPUS:2-3,10-11]" +
			" /var/lib/pinion/markers/cpus-2_10:/.pinion/cpus-2_10:true /var/lib/pinion/markers/cpus-3_11:/.pinion/cpus-3_11:true"},
		{allocate(plugins[1], "slot-1", "slot-9"), "map[PINION_CPUS:1,9 PINION_SHARED_CPUS:1,9] /var/lib/pinion/markers/shared:/.pinion/shared:true"},
		{allocate(plugins[0], "cpus-0_8"), "not all cores of the exclusive pool"},
	} {
		if !strings.Contains(c[0], c[1]) {
			t.Errorf("got %s\nwant %s", c[0], c[1])
		}
	}
}

func TestAPoolThatTheNodeLacksIsRegisteredWithNothingToGive(t *testing.T) {
	for want, edit := range map[string]func(*config.Config){
		"":                   func(*config.Config) {},
		names.SharedPool:     func(c *config.Config) { c.Isolation.Plan.Shared = nil },
		names.ExclusiveCores: func(c *config.Config) { c.Isolation.Plan.Exclusive = nil },
		config.CMKResource + " " + names.ExclusiveCores: func(c *config.Config) { c.CMK, c.Isolation.Plan.Exclusive = true, nil },
	} {
		c := agenttest.New(t).Config
		edit(c)
		var got []string
		for _, guard := range deviceplugin.Guards(c) {
			if got = append(got, guard.Resource); guard.Offer(cpulist.Of()) != 0 {
				t.Errorf("%s has devices", guard.Resource)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
