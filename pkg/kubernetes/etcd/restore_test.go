package etcd

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pinion/pkg/config/settings"
	"pinion/pkg/host/hosttest"
	"pinion/pkg/kubernetes/backup"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/kubernetes/staticpod"
)

func TestARestorePassesEveryRevisionThatTheClusterHasHad(t *testing.T) {
	b := backup.Backup{Contents: backup.Contents{Revision: 900}, Loaded: time.Unix(1.8e9, 0)}
	had := Revision(b, map[string]int64{"cp1": 1000}) + 600
	for name, c := range map[string]struct {
		later time.Duration
		seen  map[string]int64
	}{
		"every control plane is lost": {time.Minute, nil},
		"the clock has gone back":     {-time.Hour, map[string]int64{"cp1": 0, "cp2": had}},
	} {
		again := b
		again.Loaded = b.Loaded.Add(c.later)
		if revision := Revision(again, c.seen); revision <= had {
			t.Errorf("%s: the revision goes from %d to %d", name, had, revision)
		}
	}
	if command := (Restore{Backup: b, Revision: 5000}).command("etcdutl", "/work", "cp1"); !slices.Contains(command, "--bump-revision=4100") || !slices.Contains(command, "--mark-compacted") {
		t.Errorf("etcdutl runs as %q", command)
	}
}

func TestAStoppedControlPlaneTakesTheDataAndTheKeyThatItNeeds(t *testing.T) {
	config := func(name string) string {
		return "resources: [{providers: [{secretbox: {keys: [{name: " + name + ", secret: s}]}}]}]"
	}
	h := hosttest.New(t, map[string]string{
		staticpod.Dir + "/kube-apiserver.yaml":        "spec: {containers: [{command: [kube-apiserver, --encryption-provider-config=/srv/keys.yaml]}]}",
		"/srv/keys.yaml":                              config("new"),
		"/var/lib/etcd/member/db":                     "present",
		"/var/lib/etcd/pinion-restore/data/member/db": "restored",
	})
	r := Restore{Host: h, Settings: settings.Defaults(), Revision: 5000, Backup: backup.Backup{
		Keys: kubeadm.Keys{kubeadm.EncryptionKey: []byte(config("old"))}, Contents: backup.Contents{KeyUse: map[string]int{"secretbox:old": 1}}}}
	if _, err := h.As(staticpod.RestoreOwner).Displace(staticpod.Dir + "/kube-apiserver.yaml"); err != nil || !staticpod.Restoring(h) {
		t.Fatalf("the control plane does not count as stopped: %v", err)
	}
	if err := r.Start(); err != nil || staticpod.Restoring(h) || SeenRevision(h) != 5000 {
		t.Fatalf("got %v, at revision %d", err, SeenRevision(h))
	}
	keys, members := h.List("/srv", "keys.yaml*"), h.List("/var/lib/etcd", "*")
	if len(keys) != 2 || h.Text(keys[0]) != config("old") || h.Text(keys[1]) != config("new") {
		t.Errorf("the keys are in %v, first %s", keys, h.Text(keys[0]))
	}
	if len(members) != 2 || h.Text(members[0]+"/db") != "restored" || h.Text(members[1]+"/db") != "present" {
		t.Errorf("etcd's directory holds %v", members)
	}
}

func TestASnapshotOverEtcdsQuotaIsRefused(t *testing.T) {
	for flag, refused := range map[string]bool{"--quota-backend-bytes=1000": true, "--name=cp1": false} {
		h := hosttest.New(t, map[string]string{staticpod.Dir + "/etcd.yaml": "spec: {containers: [{command: [etcd, " + flag + "]}]}"})
		err := Restore{Host: h, Settings: settings.Defaults(), Backup: backup.Backup{Contents: backup.Contents{Size: 2000}}}.Check()
		if (err != nil && strings.Contains(err.Error(), "takes no writes")) != refused {
			t.Errorf("%s gives %v", flag, err)
		}
	}
	bare := Restore{Host: hosttest.New(t, nil), Settings: settings.Defaults(), Backup: backup.Backup{Contents: backup.Contents{Size: 3 << 30}}}
	for _, raised := range []bool{false, true} {
		if err := bare.Check(); (err != nil && strings.Contains(err.Error(), "etcd_quota_backend_bytes")) == raised {
			t.Errorf("a new host with the quota %d gives %v", bare.Settings.EtcdQuotaBackendBytes, err)
		}
		bare.Settings.EtcdQuotaBackendBytes = 8 << 30
	}
}
