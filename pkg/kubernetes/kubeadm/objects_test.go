package kubeadm

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pinion/pkg/host"
	"pinion/pkg/host/hosttest"
	"pinion/pkg/host/tuned"
)

const (
	printedDNS = `---
{kind: Deployment, metadata: {name: coredns}, spec: {replicas: 2, template: {spec: {containers: [{image: "coredns:v1"}]}}}}
---
{kind: ConfigMap, metadata: {name: coredns}, data: {Corefile: usual}}
---
{kind: Service, metadata: {name: kube-dns}}
`
	printedProxy = `---
{kind: ConfigMap, metadata: {name: kube-proxy}, data: {config.conf: "{mode: iptables, metricsBindAddress: '', conntrack: {maxPerCore: null}}"}}
---
{kind: DaemonSet, metadata: {name: kube-proxy, managedFields: [{manager: kubeadm}]}, spec: {template: {spec: {containers: [{image: "proxy:v1", env: []}]}}}}
`
)

func TestDriftIsJudgedFromTheLiveObjects(t *testing.T) {
	for _, c := range []struct {
		name, old, edited, otherServers string
		removeProxy                     bool
		onceSet                         []string
		want                            []string
	}{
		{name: "nothing"},
		{name: "the operator's Corefile", old: "usual", edited: "mine"},
		{name: "the operator's replicas", old: "replicas: 2", edited: "replicas: 9"},
		{name: "a key of kube-proxy that the inventory never set", old: "Address: ''", edited: "Address: all"},
		{name: "one that it once set", old: "Address: ''", edited: "Address: all", onceSet: []string{"kube_proxy_metrics_bind_address"}, want: []string{kubeProxy}},
		{name: "a stored flag of etcd that has left the inventory", old: "dataDir:", edited: `extraArgs: [{name: metrics}]\n    dataDir:`, want: []string{storedConfig}},
		{name: "kubeadm's lower case", old: "API.example", edited: "api.example"},
		{name: "another mode", old: "mode: iptables", edited: "mode: ipvs", want: []string{kubeProxy}},
		{name: "a value that has left the inventory", old: "maxPerCore: null", edited: "maxPerCore: 0", want: []string{kubeProxy}},
		{name: "another pod subnet", old: "mode: iptables", edited: "mode: iptables, clusterCIDR: 10.0.0.0/8", want: []string{kubeProxy}},
		{name: "the host's proxy", old: "env: []", edited: "env: [{name: HTTPS_PROXY}]", want: []string{kubeProxy}},
		{name: "another image", old: "coredns:v1", edited: "coredns:v0", want: []string{coreDNS}},
		{name: "a deleted object", old: "name: kube-dns", edited: "name: other", want: []string{coreDNS}},
		{name: "a stored flag", old: "value: 5s", edited: "value: 7s", want: []string{storedConfig}},
		{name: "a stored flag too many", old: "extraArgs: []", edited: "extraArgs: [{name: v, value: '4'}]", want: []string{storedConfig}},
		{name: "a stored name too few", old: "- API.example.org", edited: "[]", want: []string{storedConfig}},
		{name: "a stored configuration that is damaged", old: "extraArgs: []", edited: "extraArgs: {a: b}", want: []string{storedConfig}},
		{name: "a quota that has left the inventory", old: "dataDir:", edited: `extraArgs: [{name: ` + quotaFlag + `}]\n    dataDir:`},
		{name: "kubeadm's defaults", old: "clusterName:", edited: `encryptionAlgorithm: RSA-2048\nclusterName:`},
		{name: "kubeadm's omissions", old: `proxy:\n  disabled: false\nscheduler:\n  extraArgs: []`, edited: `proxy: {}\nscheduler: {}`},
		{name: "the middle of an upgrade", old: "proxy:v1", edited: "proxy:v0", otherServers: "api:v1.36.3 api:v1.33.6"},
		{name: "the end of an upgrade", old: "proxy:v1", edited: "proxy:v0", otherServers: "api:v1.36.3", want: []string{kubeProxy}},
		{name: "kubeadm's kube-proxy is unwanted", removeProxy: true, want: []string{kubeProxy}},
		{name: "another's kube-proxy stays", removeProxy: true, old: "manager: kubeadm", edited: "manager: helm"},
	} {
		h, n := hosttest.New(t, nil), testNode()
		n.Settings.KubeProxyRemove = c.removeProxy
		if err := tuned.Record(h, c.onceSet); err != nil {
			t.Fatal(err)
		}
		stored := documents(n.clusterConfig())
		live := fmt.Sprintf("{kind: List, items: [{kind: ConfigMap, metadata: {name: kubelet-config}}, "+
			"{kind: ConfigMap, metadata: {name: kubeadm-config}, data: {ClusterConfiguration: %q}}]}\n", string(stored)+"certificatesDir: /pki\n") + printedDNS + printedProxy
		if !strings.Contains(live, c.old) {
			t.Fatalf("%s: no object has %q", c.name, c.old)
		}
		h.Exec = func(_ context.Context, command host.Command) (string, error) {
			answers := map[string]string{coreDNS: printedDNS, kubeProxy: printedProxy, "pods": c.otherServers, "--filename=-": strings.Replace(live, c.old, c.edited, 1)}
			return answers[command.Argv[slices.IndexFunc(command.Argv, func(arg string) bool { _, known := answers[arg]; return known })]], nil
		}
		drifted, err := driftedAddons(h, n)
		var got []string
		for _, a := range drifted {
			got = append(got, a.name)
		}
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v (%v), want %v", c.name, got, err, c.want)
		}
	}
}

func TestObjectsAreRolledBackWhateverTheirPresentVersion(t *testing.T) {
	h, sent := hosttest.New(t, nil), ""
	h.Exec = func(_ context.Context, c host.Command) (string, error) {
		sent = string(c.Stdin)
		return "", nil
	}
	err := putBack(h, "items: [{kind: ConfigMap, metadata: {name: coredns, resourceVersion: '7'}, data: {Corefile: old}}]")
	if back, _ := parseObjects(sent); err != nil || back["ConfigMap/coredns"].Data["Corefile"] != "old" || strings.Contains(sent, "resourceVersion") {
		t.Errorf("got %v after sending:\n%s", err, sent)
	}
}
