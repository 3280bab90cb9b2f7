package node

import (
	"slices"
	"testing"

	"pinion/pkg/host/hosttest"
)

func TestOtherFirewallRulesStay(t *testing.T) {
	const mine = "*filter\n:INPUT DROP [0:0]\n:MINE - [0:0]\n-A INPUT -m comment --comment \"not KUBE-SERVICES\" -j MINE\n"
	const docker = ":DOCKER - [0:0]\n-A FORWARD -i docker0 -j ACCEPT\n"
	const cluster = ":KUBE-SERVICES - [0:0]\n:FLANNEL-FWD - [0:0]\n-A OUTPUT -m comment --comment \"portals\" -j KUBE-SERVICES\n-A CNI-HOSTPORT-DNAT -j ACCEPT\n"
	if got := withoutClusterRules(mine+cluster+docker, false); got != mine+docker {
		t.Errorf("with the operator's Docker:\n%s", got)
	}
	if got := withoutClusterRules(mine+cluster+docker, true); got != mine {
		t.Errorf("with Pinion's Docker:\n%s", got)
	}
}

func TestEveryMountUnderADoomedPathIsFound(t *testing.T) {
	mounts := "a /var/lib/kubelet-other x\nb /var/lib/kubelet/pods/1/my\\040volume x\nc /var/lib/kubelet x\n"
	if got := mountsUnder(mounts, []string{"/var/lib/kubelet"}); !slices.Equal(got, []string{"/var/lib/kubelet/pods/1/my volume", "/var/lib/kubelet"}) {
		t.Errorf("got %q", got)
	}
}

func TestResetKeepsWhatWasThereBefore(t *testing.T) {
	h := hosttest.New(t, map[string]string{"/var/lib/etcd/lost+found/x": "fsck", "/etc/kubernetes/notes": "theirs"})
	if err := recordOrigin(h, "/var/lib/etcd", "containerd"); err != nil {
		t.Fatal(err)
	}
	if _, err := h.EditFile("/var/lib/docker/image", []byte("of a Docker that the operator installed later")); err != nil {
		t.Fatal(err)
	}
	before := hosttest.Files(t, h)
	for _, path := range []string{"/var/lib/etcd/member/db", "/var/lib/containerd/blob", "/etc/kubernetes/pki/ca.key", "/etc/kubernetes/kubelet.conf"} {
		if _, err := h.EditFile(path, []byte("the cluster's")); err != nil {
			t.Fatal(err)
		}
	}
	if err := Reset(h); err != nil {
		t.Fatal(err)
	}
	if after := hosttest.Files(t, h); len(after) != len(before) || h.Exists("/var/lib/pinion") {
		t.Errorf("the host had %v and has %v", before, after)
	}
}
