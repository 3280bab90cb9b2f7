package deviceplugin_test

import (
	"context"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/names"
	"pinion/pkg/cpu/agent/agenttest"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/agent/deviceplugin"
)

// allocatable is kubelet's account of the healthy devices.
type allocatable struct {
	podresources.UnimplementedPodResourcesListerServer
	lost  atomic.Bool
	asked chan struct{}
	// The answer to the second look is on its way until late is closed.
	looks atomic.Int32
	late  chan struct{}
}

func (a *allocatable) GetAllocatableResources(context.Context, *podresources.AllocatableResourcesRequest) (*podresources.AllocatableResourcesResponse, error) {
	devices := []*podresources.ContainerDevices{{ResourceName: "example.com/nic", DeviceIds: []string{"nic"}}}
	if !a.lost.Load() {
		devices = append(devices, &podresources.ContainerDevices{ResourceName: names.ExclusiveCores, DeviceIds: []string{"cpus-2_10"}})
	}
	if a.looks.Add(1) == 2 {
		<-a.late
	}
	select {
	case a.asked <- struct{}{}:
	default:
	}
	return &podresources.AllocatableResourcesResponse{Devices: devices}, nil
}

func TestThePluginRegistersAgainOnlyWhenKubeletLosesItWithoutAWord(t *testing.T) {
	node := agenttest.New(t)
	account := &allocatable{asked: make(chan struct{}), late: make(chan struct{})}
	account.lost.Store(true)
	node.Serve("/kubelet/pod-resources/kubelet.sock", func(s *grpc.Server) { podresources.RegisterPodResourcesListerServer(s, account) })
	plugin := deviceplugin.New(node.Config)[0]
	plugin.Offer(cpulist.Of())
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		if err := plugin.Serve(t.Context(), filepath.Join(node.Root, config.PluginDir)); err != nil {
			t.Error(err)
		}
	})
	running.Go(func() { plugin.Confirm(t.Context(), filepath.Join(node.Root, "kubelet"), 100*time.Millisecond) })
	const all = "cpus-2_10@0:H cpus-3_11@0:H cpus-5_13@1:H cpus-6_14@1:H cpus-7_15@1:H"

	// A kubelet that waits for its engine gives an account of its devices before it takes any plugin's.
	time.Sleep(time.Second)
	account.lost.Store(false)
	k := startKubelet(t, node)
	k.await("at the start", all)
	close(account.late)

	for range 25 {
		select {
		case <-account.asked:
		case <-k.lists:
			t.Fatal("the plugin registered again with a kubelet that has its devices")
		}
	}
	account.lost.Store(true)
	k.await("kubelet has lost the devices, and keeps its watch open", all)
}
