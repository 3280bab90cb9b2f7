package deviceplugin_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	api "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"

	"pinion/pkg/agent/agenttest"
	"pinion/pkg/agent/config"
	"pinion/pkg/agent/deviceplugin"
	"pinion/pkg/cpulist"
	"pinion/pkg/names"
	"pinion/pkg/pinning/handlers"
)

type registry struct {
	api.UnimplementedRegistrationServer
	requests chan *api.RegisterRequest
}

func (r registry) Register(_ context.Context, request *api.RegisterRequest) (*api.Empty, error) {
	r.requests <- request
	return &api.Empty{}, nil
}

func TestThePluginFollowsKubelet(t *testing.T) {
	node := agenttest.New(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	plugin, dir, done := deviceplugin.New(node.Config)[0], filepath.Join(node.Root, config.PluginDir), make(chan error)
	plugin.Offer(cpulist.Of())
	go func() { done <- plugin.Serve(ctx, dir) }()
	defer func() {
		cancel()
		if err := <-done; err != nil {
			t.Error(err)
		}
	}()

	kubelet := registry{requests: make(chan *api.RegisterRequest, 10)}
	start := func() *grpc.Server {
		node.Remove(config.PluginDir + "/pinion-exclusive.sock")
		return node.Serve(config.PluginDir+"/kubelet.sock", func(s *grpc.Server) { api.RegisterRegistrationServer(s, kubelet) })
	}
	// watch waits for a registration, and returns a reader of the device lists and a way to hang up.
	watch := func() (func() string, func() error) {
		var request *api.RegisterRequest
		select {
		case request = <-kubelet.requests:
		case <-ctx.Done():
			t.Fatal("the plugin did not register")
		}
		connection, err := handlers.Dial(filepath.Join(dir, request.Endpoint))
		if err != nil || request.ResourceName != names.ExclusiveCores || !request.Options.GetPreferredAllocationAvailable {
			t.Fatal(request, err)
		}
		stream, err := api.NewDevicePluginClient(connection).ListAndWatch(ctx, &api.Empty{})
		if err != nil {
			t.Fatal(err)
		}
		return func() string {
			list, err := stream.Recv()
			if err != nil {
				t.Fatal(err)
			}
			var words []string
			for _, d := range list.Devices {
				words = append(words, fmt.Sprintf("%s@%d:%c", d.ID, d.Topology.Nodes[0].ID, d.Health[0]))
			}
			return strings.Join(words, " ")
		}, connection.Close
	}
	expect := func(when, got, want string) {
		if got != want {
			t.Fatalf("%s: got %q, want %q", when, got, want)
		}
	}
	const all = "cpus-2_10@0:H cpus-3_11@0:H cpus-5_13@1:H cpus-6_14@1:H cpus-7_15@1:H"

	server := start()
	next, _ := watch()
	expect("kubelet starts after the plugin", next(), all)
	server.Stop()
	start()
	next, hangUp := watch()
	expect("kubelet restarts", next(), all)
	if err := hangUp(); err != nil {
		t.Fatal(err)
	}
	next, _ = watch()
	expect("kubelet drops the watch", next(), all)
	plugin.Offer(cpulist.Of(11))
	expect("an intruder on one thread", next(), strings.Replace(all, "3_11@0:H", "3_11@0:U", 1))
	plugin.Withdraw()
	expect("withdrawn", next(), "")
}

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
