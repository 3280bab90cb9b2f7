package kubeadm

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/hosttest"
	"pinion/pkg/kubernetes/staticpod"
)

func podText(image string, command ...string) string {
	return "spec:\n  containers:\n  - command:\n    - " + strings.Join(command, "\n    - ") + "\n    image: " + image + "\n"
}

func testNode() Node {
	s := settings.Defaults()
	s.Name, s.DNSDomain = "cp1", "cluster.local"
	return Node{Settings: s, IP: "192.0.2.1", Cluster: Cluster{Endpoint: "127.0.0.1:6444", SANs: []string{"API.example.org"}}}
}

func TestAStaticPodHasDriftedInWhatTheInventoryDecides(t *testing.T) {
	const name = "kube-apiserver"
	wanted := podText("api:v1.34.3", name, "--a=1", "--b=2")
	for live, drifted := range map[string]bool{
		podText("api:v1.34.3", name, "--b=2", "--a=1"):                 false,
		wanted + "    volumeMounts: [{mountPath: /etc/pki}]\n":         false,
		wanted + "    env: [{name: GOGC, value: '50'}]\n":              false,
		wanted + "    env: [{name: https_proxy, value: 'http://p'}]\n": true,
		podText("api:v1.34.3", name, "--a=1", "--b=3"):                 true,
		podText("api:v1.34.3", name, "--a=1", "--b=2", "--typo"):       true,
		podText("mirror/api:v1.34.3", name, "--a=1", "--b=2"):          true,
		"{": true,
	} {
		h := hosttest.New(t, map[string]string{staticpod.Path(name): live})
		if got := testNode().newManifest(h, name, wanted, nil); (got != "") != drifted {
			t.Errorf("drifted is not %v for:\n%s", drifted, live)
		}
	}
}

func TestEtcdKeepsItsMembersAndItsQuota(t *testing.T) {
	const members = "--initial-cluster=a=https://a:2380,b=https://b:2380"
	h := hosttest.New(t, map[string]string{staticpod.Path("etcd"): podText("etcd:3.6.5-0", "etcd", members, "--quota-backend-bytes=4")})
	for rendered, want := range map[string]string{
		podText("etcd:3.6.5-0", "etcd", "--initial-cluster=b"):     "",
		podText("etcd:3.6.6-0", "etcd", "--initial-cluster=b"):     podText("etcd:3.6.6-0", "etcd", members, "--quota-backend-bytes=4"),
		podText("etcd:3.6.5-0", "etcd", "--quota-backend-bytes=8"): podText("etcd:3.6.5-0", "etcd", "--quota-backend-bytes=8", members),
	} {
		if got := testNode().newManifest(h, "etcd", rendered, nil); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestEtcdNeverGoesToALowerMinorVersion(t *testing.T) {
	h := hosttest.New(t, map[string]string{staticpod.Path("etcd"): podText("mirror:5000/etcd:3.5.24-0", "etcd"), "/var/lib/etcd/member/snap/db": "12345"})
	for tag, want := range map[string]string{"3.5.24-0": "false <nil>", "3.5.16-0": "false <nil>", "3.6.5-0": "true <nil>", "mine": "true <nil>",
		"3.4.1-0": "lower minor version", "3.7.0-0": "one minor version at a time"} {
		s := testNode().Settings
		s.EtcdImageTag = tag
		if got := fmt.Sprint(RaisesEtcd(h, Node{Settings: s})); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", tag, got, want)
		}
	}
	s := testNode().Settings
	s.EtcdQuotaBackendBytes = 4
	if _, err := RaisesEtcd(h, Node{Settings: s}); err == nil || !strings.Contains(err.Error(), "cp1: etcd_quota_backend_bytes") {
		t.Errorf("a quota below the data's size gave %v", err)
	}
}

func TestNoChangeDropsAnEncryptionKey(t *testing.T) {
	for _, c := range []struct {
		live, wanted string
		allowed      bool
	}{{"", "", true}, {"/a", "/a", true}, {"/a", "/copy", true}, {"/typo", "/a", true}, {"/a", "/other", false}, {"/a", "/typo", false}, {"/a", "", false}, {"", "/a", false}} {
		h := hosttest.New(t, map[string]string{"/a": "key1", "/copy": "key1", "/other": "key2",
			staticpod.Path("kube-apiserver"): podText("api", "kube-apiserver", "--"+EncryptionFlag+"="+c.live)})
		n := testNode()
		n.Settings.APIServerExtraArgs = map[string]string{EncryptionFlag: c.wanted}
		if err := checkEncryption(h, n.Settings); (err == nil) != c.allowed {
			t.Errorf("%q to %q: %v", c.live, c.wanted, err)
		}
	}
}

// downControlPlane has an API server that does not run, and a kubeadm that renders apiServer for it.
func downControlPlane(t *testing.T, etcdRuns bool, apiServer string) (h *host.Host, asked *string) {
	config := testNode().initConfig()
	etcd := podText("etcd:3.6.5-0", "etcd")
	files := map[string]string{configFile: string(config), "/run/kept": "", staticpod.Path("etcd"): etcd,
		staticpod.Path("kube-apiserver"): podText("api:v1.34.1", "kube-apiserver", "--event-tll=2h")}
	if etcdRuns {
		files["/proc/7/cmdline"] = "etcd\x00"
	}
	h, asked = hosttest.New(t, files), new(string)
	h.Exec = func(_ context.Context, c host.Command) (string, error) {
		if !slices.Contains(c.Argv, "control-plane") {
			return "", nil
		}
		*asked = string(c.Stdin)
		_, dir, _ := strings.Cut(c.Env[0], "=")
		for _, name := range staticpod.Components {
			if err := os.WriteFile(dir+"/"+name+".yaml", []byte(map[string]string{"etcd": etcd, "kube-apiserver": apiServer}[name]), 0o600); err != nil {
				return "", err
			}
		}
		return "", nil
	}
	return h, asked
}

func TestAMendTakesNoVersionOrFixedSettingFromTheInventory(t *testing.T) {
	disk, asked := downControlPlane(t, true, podText("api:v1.34.1", "kube-apiserver", "--event-ttl=2h"))
	h, before, n := hosttest.Again(disk, true), hosttest.Files(t, disk), testNode()
	n.Settings.KubeVersion, n.Settings.KubeServiceAddresses, n.Settings.KubeAPIServerPort, n.IP = "1.35.0", "10.1.0.0/16", 7443, "192.0.2.9"
	n.Settings.APIServerExtraArgs = map[string]string{"event-ttl": "2h"}
	if fault, err := Mend(h, n, 0); fault != nil || err != nil || !strings.Contains(h.Text(staticpod.Path("kube-apiserver")), "event-ttl") {
		t.Errorf("got %v and %v, with the changes %v", fault, err, h.Log.Entries())
	}
	for _, want := range []string{"kubernetesVersion: v1.34.1", "serviceSubnet: 10.233.0.0/18", "bindPort: 6443", "advertiseAddress: 192.0.2.1", "event-ttl"} {
		if !strings.Contains(*asked, want) {
			t.Errorf("kubeadm was not given %q:\n%s", want, *asked)
		}
	}
	if !maps.Equal(before, hosttest.Files(t, disk)) {
		t.Error("check mode changed a file")
	}
}

func TestAMendLeavesAloneWhatNoSettingTookDown(t *testing.T) {
	for name, c := range map[string]struct {
		etcdRuns bool
		flag     string
	}{"etcd is down": {false, "--event-ttl=2h"}, "the manifest is the inventory's": {true, "--event-tll=2h"}} {
		h, _ := downControlPlane(t, c.etcdRuns, podText("api:v1.34.1", "kube-apiserver", c.flag))
		if fault, err := Mend(h, testNode(), 0); fault == nil || err != nil || h.Log.Changed() {
			t.Errorf("%s: got %v and %v, with the changes %v", name, fault, err, h.Log.Entries())
		}
	}
}
