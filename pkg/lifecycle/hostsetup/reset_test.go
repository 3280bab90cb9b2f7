package hostsetup

import (
	"context"
	"errors"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pinion/pkg/host"
	"pinion/pkg/host/hosttest"
)

type files = map[string]string

// firstOrigin is the record that the first release wrote on a bare host, before it set up all three engines.
const firstOrigin = `{"format": 1, "data": {"absent": ["/var/lib/etcd", "/etc/kubernetes", "/var/lib/kubelet", "/var/log/pods",
"/var/log/containers", "/var/log/kubernetes", "/usr/libexec/kubernetes", "/etc/cni", "/opt/cni", "/var/lib/cni", "/run/flannel",
"/var/lib/haproxy", "/etc/containerd", "/var/lib/containerd", "/opt/containerd", "/run/containerd", "/etc/docker", "/var/lib/docker",
"/var/lib/cri-dockerd", "/run/docker", "/etc/crio", "/etc/containers", "/var/lib/containers", "/var/lib/crio", "/var/log/crio",
"/run/crio", "/run/containers"], "empty": null, "engines": ["containerd", "docker", "crio"], "active": null}}`

func etcdManifest(flags string) string {
	return "spec: {containers: [{command: [etcd, " + flags + "]}]}"
}

// workerFiles and controlPlaneFiles are what Kubernetes and the engines write.
var (
	workerFiles = files{
		"/etc/kubernetes/kubelet.conf": "", "/etc/kubernetes/pki/ca.crt": "", "/var/lib/kubelet/pki/kubelet.crt": "",
		"/var/lib/kubelet/pods/1/etc-hosts": "", "/var/lib/kubelet/cpu_manager_state": "", "/var/log/pods/ns_pod_1/c/0.log": "",
		"/etc/cni/net.d/10-flannel.conflist": "", "/opt/cni/bin/flannel": "", "/var/lib/cni/networks/cbr0/10.233.64.2": "",
		"/var/lib/cni/networks/data/lock": "", "/var/lib/cni/results/data-1-net1": "",
		"/var/lib/containerd/io.containerd.metadata.v1.bolt/meta.db": "", "/var/lib/containers/storage/overlay/1/diff/sh": "",
		"/var/lib/docker/containers/1/config.v2.json": `{"Name": "/k8s_a", "Config": {"Labels": {"io.kubernetes.pod.uid": "1"}}, "MountPoints": {"/d": {"Name": "abc"}}}`,
		"/var/lib/docker/volumes/abc/_data/x":         "", "/var/lib/docker/volumes/metadata.db": "",
		"/var/lib/docker/image/overlay2/repositories.json": `{"Repositories": {"pause": {"pause:3": "sha256:1", "pause@sha256:2": "sha256:1"}}}`,
	}
	controlPlaneFiles = files{
		"/etc/kubernetes/manifests/etcd.yaml": etcdManifest("--data-dir=/var/lib/etcd"), "/etc/kubernetes/admin.conf": "",
		"/etc/kubernetes/pki/ca.key": "", "/etc/kubernetes/pki/etcd/peer.key": "", "/var/lib/etcd/member/snap/db": "",
	}
)

// machine answers the commands of a host on which Pinion installed Docker and HAProxy.
type machine struct {
	*host.Host
	answers map[string]string
	ran     []string
	// rules is what iptables-restore was last given.
	rules string
}

func newMachine(t *testing.T, sets ...files) *machine {
	all := files{"/etc/os-release": "ID=debian\n"}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	m := &machine{Host: hosttest.New(t, all), answers: map[string]string{
		"dpkg-query": "docker.io\nhaproxy\n", "ctr namespaces": "k8s.io\nmoby\n"}}
	m.Exec = func(_ context.Context, c host.Command) (string, error) {
		line := strings.Join(c.Argv, " ")
		if m.ran = append(m.ran, line); c.Argv[0] == "iptables-restore" {
			m.rules = string(c.Stdin)
		}
		for prefix, answer := range m.answers {
			if strings.HasPrefix(line, prefix) {
				return answer, nil
			}
		}
		if slices.Contains([]string{"ip", "nft", "ctr", "kubectl"}, c.Argv[0]) {
			return "", errors.New("no answer")
		}
		return "", nil
	}
	return m
}

func builtMachine(t *testing.T, sets ...files) *machine {
	return newMachine(t, append(sets, files{"/var/lib/pinion/origin.json": firstOrigin,
		"/var/lib/pinion/packages.json": `{"format": 1, "data": {"added": ["docker.io", "haproxy"]}}`})...)
}

func (m *machine) hasRun(command string) bool {
	return slices.ContainsFunc(m.ran, func(line string) bool { return strings.HasPrefix(line, command) })
}

func (m *machine) reset(t *testing.T) (left string) {
	t.Helper()
	list, err := Reset(m.Host)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(list, "\n")
}

func (m *machine) wantOnly(t *testing.T, want files) {
	t.Helper()
	have := hosttest.Files(t, m.Host)
	delete(have, "/etc/os-release")
	for path := range want {
		if !m.Exists(path) {
			t.Errorf("%s is gone", path)
		}
		delete(have, path)
	}
	if len(have) > 0 {
		t.Errorf("these stay: %q", slices.Sorted(maps.Keys(have)))
	}
}

func TestResetLeavesABareHost(t *testing.T) {
	m := builtMachine(t, workerFiles, controlPlaneFiles)
	if err := os.MkdirAll(m.Path("/var/lib/containerd/opt/bin"), 0o755); err != nil { // Debian's containerd makes it.
		t.Fatal(err)
	}
	if left := m.reset(t); left != "" || !m.hasRun("dpkg --purge docker.io haproxy") {
		t.Errorf("it left %q, and ran %q", left, m.ran)
	}
	m.wantOnly(t, nil)
	for _, dir := range []string{"/etc/kubernetes", "/var/lib/etcd", "/var/lib/docker", "/var/lib/containerd", "/opt/cni", "/var/lib/pinion"} {
		if m.Exists(dir) {
			t.Errorf("%s stays", dir)
		}
	}
}

func TestResetKeepsAndListsOthersFiles(t *testing.T) {
	theirs := files{
		"/opt/cni/bin/mine": "", "/etc/cni/net.d/87-lab.conflist": `{"name": "lab"}`, "/var/lib/cni/networks/lab/10.88.0.2": "",
		"/var/log/kubernetes/audit/kube-apiserver-audit.log": "", "/etc/kubernetes/pki/oidc-ca.crt": "",
		"/etc/kubernetes/manifests/kube-vip.yaml": "", "/var/lib/etcd/snapshot.db": "", "/var/lib/kubelet/seccomp/mine.json": "",
		"/etc/containerd/conf.d/mine.toml": "", "/etc/containers/policy.json": "", "/etc/docker/certs.d/mine/ca.crt": "",
		"/var/lib/containerd/notes": "", "/etc/pinion/notes": "", "/var/lib/pinion/snapshots/mine.db": "",
	}
	for _, check := range []bool{true, false} {
		m := builtMachine(t, workerFiles, controlPlaneFiles, theirs)
		m.Log.Check = check
		if left, want := m.reset(t), strings.Join(slices.Sorted(maps.Keys(theirs)), "\n"); left != want {
			t.Errorf("with check mode %v it lists\n%s\nwant\n%s", check, left, want)
		}
		if !check {
			m.wantOnly(t, theirs)
		}
	}
}

func TestResetKeepsWhatWasThereBefore(t *testing.T) {
	before := files{"/var/lib/etcd/lost+found/x": "", "/etc/kubernetes/pki/ca.key": "", "/etc/kubernetes/pki/ca.crt": "", "/var/lib/kubelet/notes": "",
		"/var/lib/docker/overlay2/1/x": "", "/var/lib/containers/storage/overlay/1/diff/sh": ""}
	m := newMachine(t, before)
	if err := recordOrigin(m.Host, "/var/lib/etcd", "containerd"); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"/var/lib/kubelet/pods/1/x", "/var/lib/kubelet/cpu_manager_state", "/var/lib/containerd/io.containerd.content.v1.content/x"} {
		_, _ = m.EditFile(path, nil)
	}
	for path, text := range controlPlaneFiles {
		_, _ = m.EditFile(path, []byte(text))
	}
	m.reset(t)
	m.wantOnly(t, before)
}

func TestResetTakesOnlyKubespraysLinkToTheCertificates(t *testing.T) {
	for target, stays := range map[string]bool{"ssl": false, "/etc/kubernetes/ssl": false, "/mnt/unmounted/pki": true} {
		m := builtMachine(t, files{"/etc/kubernetes/kubelet.conf": ""})
		if err := os.Symlink(target, m.Path("/etc/kubernetes/pki")); err != nil {
			t.Fatal(err)
		}
		m.reset(t)
		if _, stayed := hosttest.Files(t, m.Host)["/etc/kubernetes/pki"]; stayed != stays {
			t.Errorf("a link to %s: want it to stay: %t", target, stays)
		}
	}
}

func TestResetKeepsAnEtcdThatIsNotTheClusters(t *testing.T) {
	theirs := files{"/var/lib/etcd/member/snap/db": ""}
	m := builtMachine(t, workerFiles, theirs)
	m.reset(t)
	m.wantOnly(t, theirs)
}

func TestResetKeepsDockersPackagesForOthersContainersInItsContainerd(t *testing.T) {
	m := builtMachine(t, workerFiles)
	maps.Copy(m.answers, files{"ctr namespaces": "k8s.io\ndefault\n",
		"ctr --namespace default containers": "web\n", "ctr --namespace default images": ""})
	if left := m.reset(t); !strings.Contains(left, "its containerd holds the container default/web") || m.hasRun("dpkg --purge docker.io") {
		t.Errorf("it lists %q, and ran %q", left, m.ran)
	}
}

func TestResetKeepsAnEngineThatOthersUse(t *testing.T) {
	const dockerData, containerdData = "/var/lib/docker/volumes/metadata.db", "/var/lib/containerd/io.containerd.metadata.v1.bolt/meta.db"
	for name, c := range map[string]struct {
		theirs, answers files
		stays, says     string
	}{
		"a volume":                 {files{"/var/lib/docker/volumes/db/_data/rows": ""}, nil, dockerData, "volume db"},
		"a file in Docker's store": {files{"/var/lib/docker/notes": ""}, nil, dockerData, "/var/lib/docker/notes"},
		"a stopped container":      {files{"/var/lib/docker/containers/2/config.v2.json": `{"Name": "/web"}`}, nil, dockerData, "container web"},
		"a built image": {files{"/var/lib/docker/image/overlay2/repositories.json": `{"Repositories": {"app": {"app:1": "sha256:3"}}}`},
			nil, dockerData, "image app:1"},
		"Podman's store": {files{"/var/lib/containers/storage/db.sql": ""}, nil, "/var/lib/containers/storage/overlay/1/diff/sh", "Podman"},
		"nerdctl's container": {nil, files{"ctr namespaces": "k8s.io\ndefault\n", "ctr --namespace default containers": "web\n", "ctr --namespace default images": ""},
			containerdData, "container default/web"},
	} {
		t.Run(name, func(t *testing.T) {
			m := builtMachine(t, workerFiles, c.theirs)
			maps.Copy(m.answers, c.answers)
			if _, err := m.As("program-containerd").WriteFile("/usr/local/bin/containerd", nil, 0o755); err != nil {
				t.Fatal(err)
			}
			if left := m.reset(t); !strings.Contains(left, c.says) || !m.Exists(c.stays) || m.Exists("/var/lib/kubelet") {
				t.Errorf("it lists %q, and the host has %q", left, slices.Sorted(maps.Keys(hosttest.Files(t, m.Host))))
			}
			if m.hasRun("dpkg --purge docker.io") == (c.stays == dockerData) || m.Exists("/usr/local/bin/containerd") != (c.stays == containerdData) {
				t.Errorf("the wrong engine's programs stay; it ran %q", m.ran)
			}
		})
	}
}

func TestResetKeepsOthersFirewallRules(t *testing.T) {
	// The lines that begin with a space are the cluster's, or those of Pinion's Docker.
	const saved = `*filter
:INPUT DROP [0:0]
:CNI-ADMIN - [0:0]
:KUBE-ALLOW - [0:0]
:DOCKER-USER - [0:0]
 :DOCKER - [0:0]
 :KUBE-SERVICES - [0:0]
 :FLANNEL-FWD - [0:0]
-A INPUT -j KUBE-ALLOW
-A INPUT -m comment --comment "not -j KUBE-SERVICES" -j CNI-ADMIN
-A INPUT -i docker0 -j ACCEPT
-A KUBE-ALLOW -p tcp -j ACCEPT
-A FORWARD -j DOCKER-USER
-A DOCKER-USER -s 192.0.2.1/32 -j DROP
 -A FORWARD -i docker0 ! -o docker0 -j ACCEPT
 -A FORWARD -m comment --comment "flanneld forward" -j FLANNEL-FWD
 -A OUTPUT -m comment --comment "portals" -j KUBE-SERVICES
COMMIT
*nat
:CNI-HOSTPORT-DNAT - [0:0]
:CNI-DN-aaaaaaaaaaaaaaaaaaaaa - [0:0]
 :CNI-DN-bbbbbbbbbbbbbbbbbbbbb - [0:0]
 :KUBE-SVC-NPX46M4PTMTKRN6Y - [0:0]
-A PREROUTING -j CNI-HOSTPORT-DNAT
-A CNI-HOSTPORT-DNAT -m comment --comment "dnat name: \"podman\" id: \"1\"" -j CNI-DN-aaaaaaaaaaaaaaaaaaaaa
 -A CNI-HOSTPORT-DNAT -m comment --comment "dnat name: \"cbr0\" id: \"2\"" -j CNI-DN-bbbbbbbbbbbbbbbbbbbbb
 -A KUBE-SVC-NPX46M4PTMTKRN6Y -j ACCEPT
COMMIT
`
	m := builtMachine(t, workerFiles)
	m.answers["iptables-save"] = strings.ReplaceAll(saved, "\n ", "\n")
	left := m.reset(t)
	want := strings.Join(slices.DeleteFunc(strings.Split(saved, "\n"), func(line string) bool { return strings.HasPrefix(line, " ") }), "\n")
	if m.rules != want || !strings.Contains(left, "CNI-ADMIN") {
		t.Errorf("it lists %q, and leaves the rules\n%s", left, m.rules)
	}
}

func TestEveryMountUnderADoomedPathIsFound(t *testing.T) {
	mounts := "a /var/lib/kubelet-other x\nb /var/lib/kubelet/pods/1/my\\040volume x\nc /var/lib/kubelet x\n"
	if got := mountsUnder(mounts, []string{"/var/lib/kubelet"}); !slices.Equal(got, []string{"/var/lib/kubelet/pods/1/my volume", "/var/lib/kubelet"}) {
		t.Errorf("got %q", got)
	}
	if got := mountsUnder(`a /v/a\011b\012c\134040 x`, []string{"/v"}); !slices.Equal(got, []string{"/v/a\tb\nc\\040"}) {
		t.Errorf("got %q", got)
	}
}

func TestResetClearsTheKernelOfTheClustersNetworkAlone(t *testing.T) {
	links := files{"/var/lib/pinion/pod-subnet.json": `{"format": 1, "data": "10.233.64.0/18"}`}
	for link := range strings.FieldsSeq("eth0 calibrate cali0123456789a kube-ipvs0 lxcbr0 tunl0 vxlan.calico") {
		links["/sys/class/net/"+link] = ""
	}
	m := builtMachine(t, workerFiles, links)
	maps.Copy(m.answers, map[string]string{"ip link": "", "ip route delete": "",
		"ip -4 -oneline": `default via 192.0.2.1 dev eth0 proto bird
blackhole 10.233.64.0/26 proto 80
198.51.100.0/24 via 192.0.2.2 dev eth0 proto bird
10.233.64.0/17 via 192.0.2.2 dev eth0 proto bird
10.233.65.0/26 via 192.0.2.2 dev eth0 proto static
10.233.66.0/26 via 192.0.2.2 dev eth0 proto bird metric 32 linkdown
10.233.67.1 proto bird \	nexthop via 192.0.2.2 dev eth0 weight 1 \	nexthop via 192.0.2.3 dev eth0 weight 1
blackhole 10.233.68.0/26 proto bird
10.233.69.0/24 via 192.0.2.2 dev eth0 proto kernel
`,
		"tc filter show dev eth0 egress": "filter protocol all pref 1 bpf chain 0\nfilter protocol all pref 1 bpf chain 0 handle 0x1 cil_to_netdev-eth0 direct-action\n" +
			"filter protocol ip pref 2 bpf chain 0 handle 0x1 shaper.o:[tc] direct-action\n",
		"ip address":     "inet 10.233.0.1/32 scope global kube-ipvs0",
		"ipvsadm --save": "-A -t 10.233.0.1:443 -s rr\n-A -t 192.0.2.5:30080 -s rr\n-A -t 192.0.2.9:443 -s rr\n",
		"ipset save":     "add KUBE-NODE-PORT-TCP 30080\n",
		"ipset list":     "KUBE-CLUSTER-IP\ncali40all-ipam-pools\nblocked\n"})
	m.reset(t)
	got := slices.DeleteFunc(m.ran, func(line string) bool { return !regexp.MustCompile("delete|destroy|flush").MatchString(line) })
	if diff := cmp.Diff([]string{"ipvsadm --delete-service -t 10.233.0.1:443", "ipvsadm --delete-service -t 192.0.2.5:30080",
		"ip route delete blackhole 10.233.64.0/26 proto 80", "ip route delete 10.233.66.0/26 via 192.0.2.2 dev eth0 proto bird metric 32",
		"ip route delete 10.233.67.1 proto bird", "ip route delete blackhole 10.233.68.0/26 proto bird",
		"ip route delete 10.233.69.0/24 via 192.0.2.2 dev eth0 proto kernel", "ip address flush dev tunl0 to 10.233.64.0/18",
		"ip link delete cali0123456789a", "ip link delete kube-ipvs0", "ip link delete vxlan.calico",
		"tc filter delete dev eth0 egress protocol all pref 1 handle 0x1 bpf", "ipset destroy KUBE-CLUSTER-IP", "ipset destroy cali40all-ipam-pools"}, got); diff != "" {
		t.Error(diff)
	}
}
