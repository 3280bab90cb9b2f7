//go:build lifecycle

package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pinion/internal/lab/fault"
	"pinion/test/labtest"
)

func TestMigrateEngine(t *testing.T) {
	c := labtest.Fresh(t, "cp1", "w2")
	c.MustPlaybook(t, "cluster.yml")
	c.Apply(t, clusterBridge+"---"+clusterWorkload(c, "w2"), "-n", "default")
	clusterCheckWorkload(t, c, "default", "w2")
	c.SSH(t, "w2", "docker run --detach --name mine --network none "+c.Image+" sleep 9999")
	mine := func() string {
		return c.SSH(t, "w2", "docker inspect --format '{{.State.Running}} {{.State.Pid}}' mine")
	}
	before := mine()
	requireOn := func(t *testing.T, engine string) {
		t.Helper()
		clusterRequireEngine(t, c, "w2", engine)
		clusterCheckWorkload(t, c, "default", "w2")
		sets := clusterMultus(t, c)
		if _, ok := sets["kube-multus-"+engine]; !ok || len(sets) != len(slices.Compact([]string{"containerd", engine})) {
			t.Errorf("on %s there are %d DaemonSets", engine, len(sets))
		}
		// An engine can drop a container from its list and leave its process running, so this asks the kernel.
		if proxies := strings.Fields(c.SSH(t, "w2", "ps -o pidns= -C kube-proxy | sort -u")); len(proxies) != 1 {
			t.Errorf("on %s, %d containers run kube-proxy", engine, len(proxies))
		}
		if after := mine(); after != before {
			t.Errorf("the operator's own container was %q and is %q", before, after)
		}
	}
	move := func(t *testing.T, engine string) {
		c.SetHostVars("w2", labtest.Vars{"container_manager": engine})
		c.MustPlaybook(t, "migrate-engine.yml")
		requireOn(t, engine)
		c.Playbook(t, "cluster.yml").RequireUnchanged(t)
	}

	c.SetHostVars("w2", labtest.Vars{"container_manager": "containerd"})
	t.Run("cluster.yml leaves the node out", func(t *testing.T) {
		clusterRequireRefusal(t, c.Playbook(t, "cluster.yml"), "w2", "migrate-engine.yml")
	})
	t.Run("an engine that does not come up is taken back", func(t *testing.T) {
		c.SetFault(t, fault.Fault{Target: "registry", Mode: "404", Match: "pause"})
		clusterRequireRefusal(t, c.Playbook(t, "migrate-engine.yml"), "containerd did not come up", "stays on docker", "cannot pull")
		c.ClearFaults(t)
		requireOn(t, "docker")
	})
	t.Run("to containerd", func(t *testing.T) { move(t, "containerd") })
	t.Run("containerd restarts for a setting, and keeps a container that has left its devices cgroup", func(t *testing.T) {
		proxy := c.SSH(t, "w2", "pgrep -x kube-proxy")
		// What systemd does now and then. cgroup v2 has no such hierarchy.
		c.SSH(t, "w2", `slice=$(dirname "$(grep :freezer: /proc/`+proxy+`/cgroup | cut -d: -f3)")
			[ ! -d /sys/fs/cgroup/devices ] || echo `+proxy+` > /sys/fs/cgroup/devices$slice/cgroup.procs`)
		daemon := func() string { return c.SSH(t, "w2", "systemctl show --property MainPID containerd") }
		old := daemon()
		c.SetHostVars("w2", labtest.Vars{"containerd_max_container_log_line_size": 20000})
		if c.MustPlaybook(t, "cluster.yml"); daemon() == old {
			t.Fatal("containerd did not restart")
		}
		if tasks := c.SSH(t, "w2", "ctr --namespace k8s.io tasks list"); !slices.Contains(strings.Fields(tasks), proxy) {
			t.Errorf("containerd has lost process %s:\n%s", proxy, tasks)
		}
		requireOn(t, "containerd")
	})
	t.Run("to CRI-O and back to Docker", func(t *testing.T) {
		if !c.Parts.CRIO {
			t.Skip("the lab has no CRI-O: set CRIO_BUNDLE")
		}
		move(t, "crio")
		move(t, "docker")
	})
	t.Run("reboot.yml brings the node back whole", func(t *testing.T) {
		boot := func() string { return c.SSH(t, "w2", "cat /proc/sys/kernel/random/boot_id") }
		old := boot()
		if c.MustPlaybook(t, "reboot.yml", "--limit", "w2"); boot() == old {
			t.Error("the node did not reboot")
		}
		clusterCheckWorkload(t, c, "default", "w2")
	})
}

func TestControlPlanes(t *testing.T) {
	c := labtest.Fresh(t, "cp1", "w1")
	c.SetVars("all", labtest.Vars{"kube_encrypt_secret_data": true})
	c.MustPlaybook(t, "cluster.yml")
	requireBackends := func(t *testing.T, node string, planes ...string) {
		t.Helper()
		var want []string
		for _, plane := range planes {
			want = append(want, labtest.Address(t, plane)+":6443")
		}
		if have := strings.Fields(c.SSH(t, node, `awk '$1 == "server" {print $3}' /etc/pinion/api-proxy.cfg`)); !slices.Equal(have, want) {
			t.Errorf("%s's proxy lists %v, want %v", node, have, want)
		}
	}
	etcd := func(plane, command string) string {
		return c.SSH(t, plane, `crictl exec $(crictl ps -q --name '^etcd$') etcdctl --cacert /etc/kubernetes/pki/etcd/ca.crt `+
			`--cert /etc/kubernetes/pki/etcd/healthcheck-client.crt --key /etc/kubernetes/pki/etcd/healthcheck-client.key `+command)
	}

	c.AddNodes(t, "cp2", "cp3")
	c.SetVars("all", labtest.Vars{"kube_kubeadm_apiserver_extra_args": map[string]string{"event-ttl": "2h"}})
	c.MustPlaybook(t, "scale.yml", "--limit", "cp2,cp3")
	requireBackends(t, "w1", "cp1", "cp2", "cp3")

	t.Run("a control plane that joins gets a flag that the cluster did not have", func(t *testing.T) {
		for _, plane := range []string{"cp2", "cp3"} {
			c.SSH(t, plane, "grep -q event-ttl=2h /proc/$(pgrep -x kube-apiserver)/cmdline")
		}
	})

	t.Run("Secrets are encrypted in etcd, and every control plane reads them", func(t *testing.T) {
		c.Kubectl(t, "create", "secret", "generic", "hidden", "--from-literal", "word=swordfish")
		if stored := etcd("cp3", "get /registry/secrets/default/hidden"); !strings.Contains(stored, "k8s:enc:secretbox") || strings.Contains(stored, "swordfish") {
			t.Errorf("etcd holds %q", stored)
		}
		c.Kubectl(t, "get", "secret", "hidden", "--server", "https://"+labtest.Address(t, "cp3")+":6443")
	})

	c.Stop(t, "cp1")
	t.Run("quorum is protected", func(t *testing.T) {
		clusterRequireRefusal(t, c.Playbook(t, "remove-node.yml", "-e", "node=cp2 skip_confirmation=true"), "quorum", "cp1")
	})
	scenarioStep(t, "with the first control plane down, pods start and it is replaced", func(t *testing.T) {
		c.Kubectl(t, "config", "set-cluster", "cluster.local", "--server", "https://"+labtest.Address(t, "cp2")+":6443")
		c.Apply(t, clusterBridge+"---"+clusterWorkload(c, "w1"), "-n", "default")
		clusterCheckWorkload(t, c, "default", "w1")
		c.MustPlaybook(t, "remove-node.yml", "-e", "node=cp1 reset_nodes=false skip_confirmation=true")
		requireBackends(t, "w1", "cp2", "cp3")
		c.Wipe(t, "cp1")
		c.MustPlaybook(t, "scale.yml")
		requireBackends(t, "w1", "cp1", "cp2", "cp3")
		if members := etcd("cp1", "member list"); strings.Count(members, "started") != 3 {
			t.Errorf("etcd's members are:\n%s", members)
		}
	})

	dir := t.TempDir()
	var files []string
	scenarioStep(t, "a restore brings a ConfigMap back", func(t *testing.T) {
		c.Kubectl(t, "create", "configmap", "precious", "--from-literal", "k=v")
		c.MustPlaybook(t, "backup.yml", "-e", "backup_dir="+dir)
		files, _ = filepath.Glob(dir + "/*.tar")
		if len(files) != 1 {
			t.Fatalf("the backups are %v", files)
		}
		c.Kubectl(t, "delete", "configmap", "precious")
		c.MustPlaybook(t, "restore.yml", "-e", "skip_confirmation=true backup_file="+files[0])
		labtest.Eventually(t, time.Minute, "the ConfigMap", func() error {
			if value, err := c.TryKubectl("get", "configmap", "precious", "-o", "jsonpath={.data.k}"); value != "v" {
				return fmt.Errorf("got %q (%w)", value, err)
			}
			return nil
		})
	})
	t.Run("a restore gives the last of three its quorum back", func(t *testing.T) {
		c.Stop(t, "cp2", "cp3")
		c.RemoveHost("cp2")
		c.RemoveHost("cp3")
		c.MustPlaybook(t, "restore.yml", "-e", "skip_confirmation=true backup_file="+files[0])
		c.SSH(t, "cp1", "kubectl --kubeconfig /etc/kubernetes/admin.conf delete node cp2 cp3")
		c.MustPlaybook(t, "cluster.yml")
		requireBackends(t, "w1", "cp1")
		c.Kubectl(t, "get", "configmap", "precious")
	})
}

// One control plane is enough for these, and much quicker.
func TestControlPlaneSettings(t *testing.T) {
	c := labtest.Fresh(t, "cp1")
	c.SetGroup("kube_node", "cp1")
	c.MustPlaybook(t, "cluster.yml")

	t.Run("a fixed setting cannot change", func(t *testing.T) {
		clusterRequireRefusal(t, c.Playbook(t, "cluster.yml", "-e", "kube_pods_subnet=10.200.0.0/16"), "kube_pods_subnet", "set it back")
	})
	t.Run("audit and a new name reach the API server", func(t *testing.T) {
		c.SetVars("all", labtest.Vars{"kubernetes_audit": true, "supplementary_addresses_in_ssl_keys": []string{"api.example.org"}})
		c.MustPlaybook(t, "cluster.yml")
		c.Kubectl(t, "create", "configmap", "audited", "--tls-server-name", "api.example.org")
		c.SSH(t, "cp1", "grep -q audited /var/log/kubernetes/audit/kube-apiserver-audit.log")
		c.Playbook(t, "cluster.yml").RequireUnchanged(t)
	})
	t.Run("a verb added to a role goes, and another's label stays", func(t *testing.T) {
		c.Kubectl(t, "patch", "clusterrole", "flannel", "--type=json", "-p", `[{"op":"add","path":"/rules/0/verbs/-","value":"delete"}]`)
		c.Kubectl(t, "label", "clusterrole", "flannel", "mine=yes")
		c.Kubectl(t, "label", "daemonsets", "-A", "--all", "mine=yes")
		c.MustPlaybook(t, "cluster.yml")
		if have := c.Kubectl(t, "get", "clusterrole", "flannel", "-o", "jsonpath={.metadata.labels.mine} {.rules[0].verbs}"); have != `yes ["get"]` {
			t.Errorf("the role has %s", have)
		}
		c.Playbook(t, "cluster.yml").RequireUnchanged(t)
	})
	t.Run("certificates are renewed", func(t *testing.T) {
		sum := func() string { return c.SSH(t, "cp1", "sha256sum /etc/kubernetes/pki/apiserver.crt") }
		old := sum()
		if c.MustPlaybook(t, "renew-certificates.yml"); sum() == old {
			t.Error("the certificate is the old one")
		}
		c.Kubectl(t, "get", "nodes")
	})
}
