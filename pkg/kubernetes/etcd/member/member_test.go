package member

import (
	"maps"
	"strings"
	"testing"
	"time"

	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/host"
	"pinion/pkg/host/hosttest"
	"pinion/pkg/kubernetes/etcd/etcdclient"
	"pinion/pkg/kubernetes/etcd/etcdpki"
	"pinion/pkg/kubernetes/identity"
)

func withCA(t *testing.T) *host.Host {
	t.Helper()
	certificate, key, err := etcdpki.NewCA()
	if err != nil {
		t.Fatal(err)
	}
	return hosttest.New(t, map[string]string{ca.Certificate: string(certificate), ca.Key: string(key)})
}

func TestTheSumOfAVersionThatWaitsIsNotThatOfTheRunningOne(t *testing.T) {
	sum := strings.Repeat("ab", 32)
	m := Member{Arch: "amd64", Settings: settingstest.Host(t, map[string]any{"etcd_version": "3.6.14", "etcd_binary_checksum": sum, "etcd_download_url": "http://m.example/new"})}
	for version, given := range map[string]bool{"3.6.14": true, "3.5.33": false} {
		m.Version = version
		if file := m.Download(); file.SHA256 == "" || (file.SHA256 == sum) != given || (file.URL == "http://m.example/new") != given {
			t.Errorf("%s comes as %+v", version, file)
		}
	}
}

func TestAMemberIsNeverBegunOverAnotherEtcd(t *testing.T) {
	for _, file := range []string{etcdclient.EnvFile, ca.Key, "/lib/systemd/system/etcd.service", "/var/lib/etcd/member/wal/0.wal"} {
		files := map[string]string{file: "theirs"}
		m := Member{Host: hosttest.New(t, files), Settings: settingstest.Host(t, nil)}
		if err := m.Prepare(nil); err == nil || !maps.Equal(hosttest.Files(t, m.Host), files) || DataDir(m.Host) != "" {
			t.Errorf("with %s: %v, and %v", file, err, hosttest.Files(t, m.Host))
		}
	}
}

func TestOnlyAFoundingMemberMayStartEmpty(t *testing.T) {
	m := Member{Host: withCA(t), Settings: settingstest.Host(t, map[string]any{"etcd_heartbeat_interval": 250, "etcd_election_timeout": 5000}),
		Orders: Orders{Address: "2001:db8::1", Advertised: "2001:db8::1", Version: "3.6.14", Founders: map[string]string{"node1": "https://[2001:db8::1]:2380"}}}
	state := func(step func() error) string {
		if err := step(); err != nil {
			t.Fatal(err)
		}
		return etcdclient.Env(m.Host)["ETCD_INITIAL_CLUSTER_STATE"] + " " + etcdclient.Env(m.Host)["ETCD_INITIAL_CLUSTER"]
	}
	if first, later := state(m.Found), state(m.Establish); first != "new node1=https://[2001:db8::1]:2380" || later != "existing " || !Gather(m.Host).Established {
		t.Errorf("it starts as %s, and then as %s", first, later)
	}
	if text := m.Host.Text(etcdclient.EnvFile); !strings.Contains(text, "ETCD_HEARTBEAT_INTERVAL=250") {
		t.Error(text)
	}
}

func TestARenewalKeepsTheKeyAndTheAddresses(t *testing.T) {
	m := Member{Host: withCA(t), Settings: settingstest.Host(t, nil),
		Orders: Orders{Address: "192.0.2.1", Advertised: "198.51.100.1"}}
	own := certificate(m.Settings.Name)
	after := func(step error) [2]string {
		if step != nil {
			t.Fatal(step)
		}
		return [2]string{m.Host.Text(own.Certificate), m.Host.Text(own.Key)}
	}
	first := after(m.ensureCertificate())
	after(m.Establish())
	notDue, renewed := after(Renew(m.Host, time.Hour)), after(Renew(m.Host, etcdpki.Life))
	if notDue != first || renewed[0] == first[0] || renewed[1] != first[1] || identity.FirstCertificate([]byte(renewed[0])).VerifyHostname(m.Advertised) != nil {
		t.Errorf("it had %q, and has %q", first[0], renewed[0])
	}
}
