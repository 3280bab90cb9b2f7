package resolver

import (
	"context"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/host"
	"pinion/pkg/host/hosttest"
)

type vars = map[string]any

const own = "search old.example\nsearch own.example\nnameserver 192.0.2.1\noptions rotate\n"

func equal(t *testing.T, err error, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestPodsGetTheSearchDomainsAndTheHostsFileStays(t *testing.T) {
	h := hosttest.New(t, map[string]string{hostFile: own})
	path, err := ForPods(h, settingstest.Host(t, nil))
	equal(t, err, path, hostFile)
	path, err = ForPods(h, settingstest.Host(t, vars{"searchdomains": "site.example"}))
	equal(t, err, hosttest.Files(t, h), map[string]string{hostFile: own,
		path: "# Written by Pinion, for pods.\nnameserver 192.0.2.1\nsearch site.example own.example\noptions rotate\n"})
}

func TestTheHostAsksTheClusterAndPodsDoNot(t *testing.T) {
	h := hosttest.New(t, map[string]string{hostFile: own})
	s := settingstest.Host(t, vars{"resolvconf_mode": "host_resolvconf", "nameservers": "192.0.2.2", "ndots": 1, "dns_timeout": 3, "dns_attempts": 4})
	err := AskCluster(h, s)
	equal(t, err, hosttest.Files(t, h)[hostFile], begin+"nameserver 10.233.0.10\nnameserver 192.0.2.2\n"+end+own+
		begin+"search default.svc.cluster.local svc.cluster.local own.example\noptions ndots:1 timeout:3 attempts:4\n"+end)
	again := hosttest.Again(h, false)
	err = AskCluster(again, s)
	equal(t, err, again.Log.Changed(), false)
	path, err := ForPods(h, s)
	equal(t, err, h.Text(path), "# Written by Pinion, for pods.\nnameserver 192.0.2.2\nnameserver 192.0.2.1\nsearch own.example\noptions rotate")
	err = Feature{}.Remove(h)
	equal(t, err, hosttest.Files(t, h)[hostFile], own)
}

func TestResolvedGetsADropIn(t *testing.T) {
	files := map[string]string{hostFile: "nameserver 127.0.0.53\n", resolvedFile: "nameserver 169.254.25.10\n" + own}
	h, restarts := hosttest.New(t, files), 0
	h.Exec = func(context.Context, host.Command) (string, error) { restarts++; return "", nil }
	s := settingstest.Host(t, vars{"resolvconf_mode": "host_resolvconf", "enable_nodelocaldns": true, "remove_default_searchdomains": true})
	err := AskCluster(h, s)
	equal(t, err, h.Text(dropIn), "# Written by Pinion.\n[Resolve]\nDNS=169.254.25.10\nDomains=~cluster.local")
	err = Feature{}.Remove(h)
	equal(t, err, hosttest.Files(t, h), files)
	equal(t, nil, restarts, 2)
	path, err := ForPods(h, s)
	equal(t, err, values(h.Text(path), "nameserver"), [][]string{{"192.0.2.1"}})
}

func TestPodsGetNoServerOnLoopback(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		vars  vars
		want  []string
	}{
		"a stub that is commented out": {map[string]string{hostFile: "#nameserver 127.0.0.53\n" + own}, nil, []string{"192.0.2.1"}},
		"a cache before a server":      {map[string]string{hostFile: "nameserver 127.0.0.1\n" + own}, nil, []string{"192.0.2.1"}},
		"NetworkManager's cache":       {map[string]string{hostFile: "nameserver ::1\n", behindStub[0]: own}, nil, []string{"192.0.2.1"}},
		"the inventory's":              {map[string]string{hostFile: ""}, vars{"upstream_dns_servers": "192.0.2.7"}, []string{"192.0.2.7"}},
		"none":                         {map[string]string{hostFile: "nameserver 127.0.0.1\n"}, nil, nil},
		"a file that is missing":       {map[string]string{hostFile: own}, vars{"kube_resolv_conf": "/etc/none"}, nil},
	} {
		h, s := hosttest.New(t, c.files), settingstest.Host(t, c.vars)
		if problems := Check(h, s); (problems != nil) != (c.want == nil) {
			t.Errorf("%s: %v", name, problems)
		} else if c.want != nil {
			path, err := ForPods(h, s)
			equal(t, err, nameServers(h.Text(path)), c.want)
		}
	}
}
