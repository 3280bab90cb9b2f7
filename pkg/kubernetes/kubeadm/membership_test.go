package kubeadm

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"pinion/pkg/base/names"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/hosttest"
	"pinion/pkg/kubernetes/staticpod"
)

// failJoin runs a join that gets as far as kubelet's kubeconfig and then fails with this message.
func failJoin(t *testing.T, message string) (*host.Host, error) {
	t.Helper()
	h := hosttest.New(t, map[string]string{"/run/keep": "", "/etc/kubernetes/keep": ""})
	h.Exec = func(_ context.Context, c host.Command) (string, error) {
		if !slices.Contains(c.Argv, "join") {
			return "", nil
		}
		return "", errors.Join(errors.New(message), os.WriteFile(h.Path(names.KubeletKubeconfig), nil, 0o600))
	}
	return h, Join(h, Node{Settings: settings.Defaults()}, JoinCredentials{Token: "abcdef.0123456789abcdef"}, nil)
}

func TestAJoinThatWasCutShortIsNoNode(t *testing.T) {
	h, err := failJoin(t, "signal: killed")
	if h = hosttest.Again(h, false); err == nil || !h.Exists(names.KubeletKubeconfig) || Joined(h) || !Interrupted(h) {
		t.Fatalf("after %v: joined is %t, and interrupted %t", err, Joined(h), Interrupted(h))
	}
	if left := h.List("/run", "pinion-kubeadm*"); len(left) > 0 {
		t.Errorf("the token stays in %v", left)
	}
}

func TestNoAttemptBeginsOverEtcdData(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"holds the data of an earlier etcd": {},
		"kubelet.conf is missing":           {staticpod.Dir + "/etcd.yaml": "spec: {containers: [{command: [etcd, --data-dir=/var/lib/etcd]}]}", configFile: ""},
	} {
		files["/var/lib/etcd/member/snap/db"] = ""
		h, n := hosttest.New(t, files), Node{Settings: settings.Defaults()}
		n.Settings.ControlPlane = true
		if err := Init(h, n, nil, nil); err == nil || !strings.Contains(err.Error(), want) || Interrupted(h) {
			t.Errorf("got %v, want %q and no attempt on record", err, want)
		}
	}
}

func TestAnExpiredTokenIsNamed(t *testing.T) {
	for message, expired := range map[string]bool{"failed to get config map: Unauthorized": true, "connection refused": false} {
		if _, err := failJoin(t, message); !strings.Contains(err.Error(), message) || strings.Contains(err.Error(), "token has expired") != expired {
			t.Errorf("%q gives: %v", message, err)
		}
	}
}

func TestAWorkersKubeletRestartsOnceItHasItsCertificate(t *testing.T) {
	h := hosttest.New(t, map[string]string{"/run/keep": ""})
	var ran []string
	h.Exec = func(_ context.Context, c host.Command) (string, error) {
		ran = append(ran, strings.Join(c.Argv[:2], " "))
		return "", nil
	}
	if err := Join(h, Node{Settings: settings.Defaults()}, JoinCredentials{}, nil); err != nil || !strings.Contains(strings.Join(ran, ", "), "kubeadm join, systemctl restart") {
		t.Errorf("got %v after %q", err, ran)
	}
}

func TestAControlPlaneFromABackupNeverStartsEmpty(t *testing.T) {
	h := hosttest.New(t, map[string]string{"/run/keep": ""})
	var ran []string
	h.Exec = func(_ context.Context, c host.Command) (string, error) {
		ran = append(ran, strings.Join(c.Argv, " "))
		return "", nil
	}
	n := Node{Settings: settings.Defaults()}
	n.Settings.ControlPlane = true
	err := Init(h, n, Keys{CAFile: []byte("the backup's")}, func(Node) error { return errors.New("no room") })
	if err == nil || Joined(h) || h.Text(CAFile) != "the backup's" || strings.Contains(strings.Join(ran, "\n"), "kubeadm init --config") {
		t.Errorf("without its data, got %v after %q", err, ran)
	}
}
