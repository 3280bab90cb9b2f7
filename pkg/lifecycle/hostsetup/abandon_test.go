package hostsetup

import (
	"maps"
	"testing"

	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/kubeadm"
)

const record = `{"format": 1, "data": true}`

var attemptFiles = files{"/var/lib/pinion/kubeadm-attempt.json": record, "/etc/kubernetes/pki/ca.crt": "", "/var/lib/kubelet/config.yaml": ""}

func (m *machine) abandon(t *testing.T, controlPlane bool) {
	t.Helper()
	s := settings.Defaults()
	s.ControlPlane = controlPlane
	if err := (&Setup{Host: m.Host, Settings: s}).abandonAttempt(); err != nil {
		t.Fatal(err)
	}
	// It empties etcd's directory, the manifests and the certificates, whoever put them there.
	if m.hasRun("kubeadm reset") {
		t.Error("it ran kubeadm reset")
	}
}

func TestAnAbandonedAttemptTakesOnlyItsOwnFiles(t *testing.T) {
	theirs := files{"/etc/kubernetes/manifests/kube-vip.yaml": "", "/etc/kubernetes/pki/oidc-ca.crt": "", "/var/lib/etcd/snapshot.db": ""}
	m := builtMachine(t, attemptFiles, controlPlaneFiles, theirs, files{"/etc/kubernetes/kubelet.conf": ""})
	m.abandon(t, true)
	if m.wantOnly(t, theirs); kubeadm.Interrupted(m.Host) {
		t.Error("the attempt is still on record")
	}
}

func TestAnAbandonedAttemptKeepsAnotherEtcd(t *testing.T) {
	theirs := files{"/var/lib/etcd/member/snap/db": ""}
	for _, controlPlane := range []bool{false, true} {
		m := builtMachine(t, attemptFiles, theirs)
		m.abandon(t, controlPlane)
		m.wantOnly(t, theirs)
	}
}

func TestAClusterIsNeverAbandoned(t *testing.T) {
	const kubeletConf, certificate = "/etc/kubernetes/kubelet.conf", "/var/lib/kubelet/pki/kubelet-client-current.pem"
	for name, c := range map[string]struct {
		has, answers files
		joined       bool
	}{
		"an init that was finished by hand":      {files{kubeletConf: "", certificate: ""}, nil, true},
		"one whose kubelet does not rotate":      {files{kubeletConf: ""}, files{"kubectl": "configmap/kubeadm-config"}, true},
		"a control plane that lost kubelet.conf": {files{"/var/lib/pinion/services/control-plane.json": `{"format": 1, "data": "1"}`}, nil, false},
	} {
		t.Run(name, func(t *testing.T) {
			m := builtMachine(t, attemptFiles, controlPlaneFiles, c.has)
			maps.Copy(m.answers, c.answers)
			m.abandon(t, true)
			if !m.Exists("/var/lib/etcd/member/snap/db") || !m.Exists("/etc/kubernetes/pki/ca.key") || kubeadm.Joined(m.Host) != c.joined {
				t.Errorf("joined is %v, after %v", kubeadm.Joined(m.Host), m.Log.Entries())
			}
		})
	}
}
