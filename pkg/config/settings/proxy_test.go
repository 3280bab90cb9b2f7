package settings

import "testing"

func TestTheComputedNoProxyNamesTheNodes(t *testing.T) {
	const own = "localhost,127.0.0.1,10.233.0.0/18,10.233.64.0/18,svc,svc.cluster.local,"
	for _, c := range []struct{ all, worker, onControlPlane, onWorker string }{
		{"", "{ip: 192.0.2.2, access_ip: 198.51.100.2}", "cp1,w1,192.0.2.2,198.51.100.2", "cp1,w1,192.0.2.2,198.51.100.2"},
		{"", "ansible_ssh_host: w1.example", "cp1,w1,w1.example", "cp1,w1,w1.example"},
		{"no_proxy_exclude_workers: true", "ip: 192.0.2.2", "cp1", "cp1,w1,192.0.2.2"},
	} {
		hosts := accepted(t, input(t, "https_proxy: proxy:3128\n"+c.all, c.worker)).Hosts
		if hosts["cp1"].NoProxy != own+c.onControlPlane || hosts["w1"].NoProxy != own+c.onWorker {
			t.Errorf("%s %s: got %q and %q", c.all, c.worker, hosts["cp1"].NoProxy, hosts["w1"].NoProxy)
		}
	}
}
