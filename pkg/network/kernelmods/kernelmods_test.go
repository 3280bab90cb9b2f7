package kernelmods

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/host"
	"pinion/pkg/host/hosttest"
)

type vars = map[string]any

func hostWith(t *testing.T, loadable string) *host.Host {
	return hosttest.New(t, map[string]string{"/proc/sys/kernel/osrelease": "6.1\n", "/lib/modules/6.1/modules.builtin": "kernel/net/vxlan.ko\n",
		"/sys/module/nf_conntrack/uevent": "", "/lib/modules/6.1/modules.dep": "a/" + strings.ReplaceAll(loadable, " ", ".ko.xz:\na/") + ".ko.xz:\n"})
}

func TestAKernelThatLacksAModuleIsRefused(t *testing.T) {
	for want, variables := range map[string]vars{
		"enable_network_policy: needs nft_queue,": nil,
		"kube_proxy_mode: needs dummy, ip_vs_lc,": {"enable_network_policy": false, "kube_proxy_mode": "ipvs", "kube_proxy_scheduler": "lc"},
		"enable_nodelocaldns: needs dummy,":       {"kube_network_plugin": "calico", "enable_nodelocaldns": true},
		"calico_ipip_mode: needs ipip,":           {"calico_ipip_mode": "Always"},
		"cilium_tunnel_mode: needs geneve,":       {"kube_network_plugin": "cilium", "cilium_tunnel_mode": "geneve"},
	} {
		s := settingstest.Host(t, variables).Cluster
		if got := Check(hostWith(t, "ip_set ip_vs"), s); len(got) != 1 || !strings.Contains(got.Error(), want) {
			t.Errorf("%v: got %v", variables, got)
		}
		if got := Check(hostWith(t, "ip_set ip_vs nft_queue dummy ip_vs_lc ipip geneve"), s); got != nil {
			t.Errorf("%v: a kernel with every module has %v", variables, got)
		}
	}
}

func TestKubeProxysModulesAreLoadedAtEveryBootWhileItNeedsThem(t *testing.T) {
	h, ran := hostWith(t, "ip_set ip_vs ip_vs_rr dummy nf_conntrack"), ""
	h.Exec = func(_ context.Context, c host.Command) (string, error) { ran += fmt.Sprint(c.Argv); return "", nil }
	err := Load(h, settingstest.Host(t, vars{"kube_proxy_mode": "ipvs"}).Cluster)
	if list := h.Text(listFile); err != nil || ran != "[modprobe ip_set][modprobe ip_vs][modprobe ip_vs_rr]" || !strings.HasSuffix(list, "ip_vs_rr\nnf_conntrack") {
		t.Errorf("ran %s, and wrote %q (%v)", ran, list, err)
	}
	if err := Load(hosttest.Again(h, false), settingstest.Host(t, nil).Cluster); err != nil || h.Exists(listFile) {
		t.Errorf("the list stays (%v)", err)
	}
}
