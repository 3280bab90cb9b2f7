package multusnode

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/containernetworking/cni/libcni"
	"github.com/containernetworking/cni/pkg/invoke"
	"github.com/containernetworking/cni/pkg/version"
)

// answering is a CNI plugin that gives every pod the same address.
type answering struct {
	invoke.RawExec
	version.PluginDecoder
}

func (answering) FindInPath(plugin string, _ []string) (string, error) { return plugin, nil }

func (answering) ExecPlugin(context.Context, string, []byte, []string) ([]byte, error) {
	return []byte(`{"cniVersion": "1.0.0", "ips": [{"address": "198.18.0.7/24"}]}`), nil
}

func TestAHostKnowsTheWhereaboutsAddressesOfItsPods(t *testing.T) {
	f := newFixture(t, true, nil)
	f.write("/run/netns/other", "")
	cni := libcni.NewCNIConfigWithCacheDir(nil, f.root+CacheDir, &answering{})
	for pod, ipam := range map[string]string{"running": "whereabouts", "gone": "whereabouts", "local": "host-local"} {
		list, err := libcni.ConfListFromBytes(fmt.Appendf(nil,
			`{"cniVersion": "1.0.0", "name": "lan", "plugins": [{"type": "macvlan", "ipam": {"type": %q, "network_name": "red"}}]}`, ipam))
		f.must(err)
		if pod != "gone" {
			f.must(os.Symlink("net:[4026532000]", f.root+"/run/netns/"+pod))
		}
		_, err = cni.AddNetworkList(t.Context(), list, &libcni.RuntimeConf{ContainerID: "id-" + pod, NetNS: "/run/netns/" + pod, IfName: "net1",
			Args: [][2]string{{"K8S_POD_NAMESPACE", "a"}, {"K8S_POD_NAME", pod}, {"K8S_POD_UID", "uid"}}})
		f.must(err)
	}
	if got, want := fmt.Sprint(Addresses(f.host())), "[{198.18.0.7/24 red a/running uid id-running net1}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
