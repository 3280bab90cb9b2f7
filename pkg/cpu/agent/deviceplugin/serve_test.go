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

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/names"
	"pinion/pkg/cpu/agent/agenttest"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/agent/deviceplugin"
	"pinion/pkg/kubernetes/engine/inspect"
)

// kubelet is one life of kubelet's device manager. Like the real one, it watches the plugin after every registration:
// a plugin that cannot tell whether it reached the old kubelet or the new one is right to register again.
type kubelet struct {
	api.UnimplementedRegistrationServer
	t      *testing.T
	dir    string
	server *grpc.Server
	lists  chan list
}

// list is one message of a watch, and the way to end that watch.
type list struct {
	devices string
	hangUp  func() error
}

func startKubelet(t *testing.T, node *agenttest.Node) *kubelet {
	k := &kubelet{t: t, dir: filepath.Join(node.Root, config.PluginDir), lists: make(chan list)}
	node.Remove(config.PluginDir + "/pinion-exclusive.sock")
	k.server = node.Serve(config.PluginDir+"/kubelet.sock", func(s *grpc.Server) { api.RegisterRegistrationServer(s, k) })
	return k
}

func (k *kubelet) Register(_ context.Context, request *api.RegisterRequest) (*api.Empty, error) {
	if request.ResourceName != names.ExclusiveCores || !request.Options.GetPreferredAllocationAvailable {
		return nil, fmt.Errorf("wrong registration: %v", request)
	}
	connection, err := inspect.Dial(filepath.Join(k.dir, request.Endpoint))
	if err != nil {
		return nil, err
	}
	go k.watch(connection)
	return &api.Empty{}, nil
}

func (k *kubelet) watch(connection *grpc.ClientConn) {
	defer func() { _ = connection.Close() }()
	stream, err := api.NewDevicePluginClient(connection).ListAndWatch(k.t.Context(), &api.Empty{})
	if err != nil {
		return
	}
	for {
		message, err := stream.Recv()
		if err != nil {
			return
		}
		var words []string
		for _, d := range message.Devices {
			words = append(words, fmt.Sprintf("%s@%d:%c", d.ID, d.Topology.Nodes[0].ID, d.Health[0]))
		}
		select {
		case k.lists <- list{strings.Join(words, " "), connection.Close}:
		case <-k.t.Context().Done():
			return
		}
	}
}

// await reads lists up to the wanted one.
func (k *kubelet) await(when, want string) list {
	k.t.Helper()
	var seen []string
	for giveUp := time.After(time.Minute); ; {
		select {
		case got := <-k.lists:
			if got.devices == want {
				return got
			}
			seen = append(seen, got.devices)
		case <-giveUp:
			k.t.Fatalf("%s: got %q, want %q", when, seen, want)
		}
	}
}

func TestThePluginFollowsKubelet(t *testing.T) {
	node := agenttest.New(t)
	plugin, done := deviceplugin.New(node.Config)[0], make(chan error)
	plugin.Offer(cpulist.Of())
	go func() { done <- plugin.Serve(t.Context(), filepath.Join(node.Root, config.PluginDir)) }()
	t.Cleanup(func() {
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	const all = "cpus-2_10@0:H cpus-3_11@0:H cpus-5_13@1:H cpus-6_14@1:H cpus-7_15@1:H"

	first := startKubelet(t, node)
	first.await("kubelet starts after the plugin", all)
	first.server.Stop()
	second := startKubelet(t, node)
	_ = second.await("kubelet restarts", all).hangUp() // The plugin may have hung up first.
	second.await("kubelet drops the watch", all)
	plugin.Offer(cpulist.Of(11))
	second.await("an intruder on one thread", strings.Replace(all, "3_11@0:H", "3_11@0:U", 1))
	plugin.Withdraw()
	second.await("withdrawn", "")
}
