//go:build lifecycle

package e2e

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"pinion/internal/lab/parts"
	"pinion/pkg/config/catalog"
	"pinion/test/labtest"
)

// etcdctlOnMember is as the manual has it.
const etcdctlOnMember = "set -a; . /etc/etcd.env; etcdctl "

// etcdUse makes these hosts the etcd group, and takes the workers among them out of every other.
func etcdUse(c *labtest.Cluster, hosts ...string) {
	for group, members := range c.Inventory.Groups {
		c.SetGroup(group, slices.DeleteFunc(slices.Clone(members), func(host string) bool { return host[0] == 'w' && slices.Contains(hosts, host) })...)
	}
	c.SetGroup("etcd", hosts...)
}

// etcdRequireMembers wants the group's hosts to be etcd's voters, all healthy, and the API server to dial just those.
func etcdRequireMembers(t *testing.T, c *labtest.Cluster) {
	t.Helper()
	hosts := c.Inventory.Groups["etcd"]
	listed := c.SSH(t, hosts[0], etcdctlOnMember+"endpoint health --cluster >/dev/null && etcdctl member list")
	dialled := c.SSH(t, "cp1", `tr '\0' '\n' </proc/$(pidof kube-apiserver)/cmdline | grep ^--etcd-servers`)
	for _, host := range hosts {
		url := "https://" + labtest.Address(t, host) + ":2379"
		if !regexp.MustCompile("started, "+host+", .*, "+url+", false").MatchString(listed) || !strings.Contains(dialled, url) {
			t.Errorf("%s is missing from %s, or from:\n%s", host, dialled, listed)
		}
	}
	if strings.Count(listed, ":2379") != len(hosts) || strings.Count(dialled, ":2379") != len(hosts) {
		t.Errorf("the API server has %s, and etcd:\n%s", dialled, listed)
	}
}

// etcdWrite makes ConfigMaps until the function that it returns is called. That wants each one that the API server took.
func etcdWrite(t *testing.T, c *labtest.Cluster) func() {
	prefix, stop, done := fmt.Sprint("write-", time.Now().Unix(), "-"), make(chan struct{}), make(chan []string, 1)
	go func() {
		var taken []string
		for i := 0; ; i++ {
			select {
			case <-stop:
				done <- taken
				return
			case <-t.Context().Done():
				return
			case <-time.After(300 * time.Millisecond):
			}
			if _, err := c.TryKubectl("create", "configmap", fmt.Sprint(prefix, i), "--request-timeout=5s"); err == nil {
				taken = append(taken, fmt.Sprint("configmap/", prefix, i))
			}
		}
	}()
	return func() {
		close(stop)
		taken, stored := <-done, strings.Fields(c.Kubectl(t, "get", "configmaps", "--output=name"))
		lost := slices.DeleteFunc(slices.Clone(taken), func(name string) bool { return slices.Contains(stored, name) })
		if t.Logf("%d writes were taken, and %d of them lost", len(taken), len(lost)); len(taken) < 10 || len(lost) > 0 {
			t.Errorf("lost: %v", lost)
		}
	}
}

func TestAHardenedDualStackClusterWithHostsForEtcd(t *testing.T) {
	needsImage(t, catalog.FlannelPlugin)
	c := labtest.FreshWith(t, []string{parts.ExtraWhereabouts}, "cp1", "w1", "w4", "w5", "w6")
	issuer := startIssuer(t, c, "w1")
	c.SetGroup("kube_node", "cp1", "w1")
	etcdUse(c, "w4", "w5", "w6")
	for _, vars := range []labtest.Vars{hardening, issuer.vars(), familiesNetwork,
		{"ipv6_stack": true, "etcd_deployment_type": "host", "kube_pod_security_exemptions_namespaces": []string{"cnf"}}} {
		c.SetVars("all", vars)
	}
	c.MustPlaybook(t, "cluster.yml", "--check")
	c.MustPlaybook(t, "cluster.yml")
	c.Kubectl(t, "create", "namespace", "cnf")
	c.Apply(t, clusterBridge+"---"+clusterWorkload(c, "w1"), "-n", "cnf")
	c.Kubectl(t, "create", "secret", "generic", "hidden", "--from-literal", "word=swordfish")
	clusterPod(t, c, "cnf", "work=w1")
	etcdRequireMembers(t, c)
	familiesCheck(t, c, "cnf", "w1", "cp1", corev1.IPv4Protocol, corev1.IPv6Protocol)
	requireHardened(t, c, issuer, "cnf")
}

func TestEtcdAsAService(t *testing.T) {
	c := labtest.FreshWith(t, []string{parts.ExtraLaterEtcd}, "cp1", "w4", "w5")
	bare := resetState(t, c, "w4")
	c.SetGroup("kube_node", "cp1")
	etcdUse(c, "cp1", "w4", "w5")
	c.SetVars("all", labtest.Vars{"skip_confirmation": true, "kube_network_plugin_multus": false, "backup_schedule": "yearly"})
	old, hasOld := c.Parts.Vars["etcd_version"] // Parts from upstream have none that is too old for 3.6.
	c.SetVars("all", labtest.Vars{"etcd_version": cmp.Or[any](old, parts.LaterEtcd[0])})
	c.MustPlaybook(t, "cluster.yml")
	has := func(name string) bool {
		return strings.Contains(c.Kubectl(t, "get", "configmaps", "--output=name")+"\n", "/"+name+"\n")
	}

	scenarioStep(t, "a dead host is replaced with no write lost", func(t *testing.T) {
		requireWrites := etcdWrite(t, c)
		c.Stop(t, "w5")
		c.AddNodes(t, "w6")
		etcdUse(c, "cp1", "w4", "w5", "w6")
		clusterRequireRefusal(t, c.Playbook(t, "scale.yml"), "w5", "takes no new member")
		clusterRequireRefusal(t, c.Playbook(t, "remove-node.yml", "-e", "node=w4"), "quorum")
		c.MustPlaybook(t, "remove-node.yml", "-e", "node=w5 reset_nodes=false")
		c.RemoveHost("w5")
		c.MustPlaybook(t, "scale.yml")
		requireWrites()
		etcdRequireMembers(t, c)
	})
	scenarioStep(t, "a member that has lost its disk joins again", func(t *testing.T) {
		c.SSH(t, "w6", "systemctl stop etcd && rm -r /var/lib/etcd/member && systemctl start etcd")
		c.MustPlaybook(t, "cluster.yml")
		etcdRequireMembers(t, c)
		c.Playbook(t, "cluster.yml").RequireUnchanged(t)
	})
	scenarioStep(t, "a setting that etcd refuses is taken back", func(t *testing.T) {
		clusterRequireRefusal(t, c.Playbook(t, "cluster.yml", "-e", "etcd_compaction_retention=soon"), "rolled back")
		etcdRequireMembers(t, c)
	})
	scenarioStep(t, "its certificates are renewed", func(t *testing.T) {
		serials := func() []string {
			return []string{c.SSH(t, "w4", "cat /etc/ssl/etcd/ssl/member-w4.pem"), c.SSH(t, "cp1", "cat /etc/kubernetes/pki/apiserver-etcd-client.crt")}
		}
		before := serials()
		c.MustPlaybook(t, "renew-certificates.yml")
		if after := serials(); after[0] == before[0] || after[1] == before[1] {
			t.Error("the member or the API server has its old one")
		}
		c.SSH(t, "w4", "systemctl start pinion-renew-certificates.service pinion-snapshot-etcd.service && ls /var/backups/pinion/*")
	})
	scenarioStep(t, "it reaches 3.6 only through a late 3.5", func(t *testing.T) {
		if hasOld {
			clusterRequireRefusal(t, c.Playbook(t, "upgrade-cluster.yml", "-e", "etcd_version="+parts.LaterEtcd[1]), "etcd_version", "3.5.26")
		}
		requireWrites := etcdWrite(t, c)
		for _, version := range parts.LaterEtcd {
			c.SetVars("all", labtest.Vars{"etcd_version": version})
			c.MustPlaybook(t, "upgrade-cluster.yml")
			if got := c.SSH(t, "w4", etcdctlOnMember+"endpoint status --cluster"); strings.Count(got, ", "+version+", ") != 3 {
				t.Errorf("want %s:\n%s", version, got)
			}
		}
		requireWrites()
	})
	c.Kubectl(t, "create", "configmap", "saved")
	file := "backup_file=" + backupTake(t, c, t.TempDir())
	scenarioStep(t, "a restore brings back an etcd that has lost its quorum", func(t *testing.T) {
		c.Kubectl(t, "create", "configmap", "later")
		c.Wipe(t, "w4", "w6")
		c.MustPlaybook(t, "restore.yml", "-e", file)
		if etcdRequireMembers(t, c); !has("saved") || has("later") {
			t.Errorf("saved is there: %t, and later: %t", has("saved"), has("later"))
		}
	})
	scenarioStep(t, "a reset leaves a bare host, and the backup builds the cluster again", func(t *testing.T) {
		clusterRequireRefusal(t, c.Playbook(t, "reset.yml", "--limit", "w4,w6"), "quorum")
		c.MustPlaybook(t, "reset.yml")
		resetRequireBare(t, c, "w4", bare)
		c.MustPlaybook(t, "cluster.yml", "-e", file)
		if etcdRequireMembers(t, c); !has("saved") {
			t.Error("the backup's data is gone")
		}
	})
}

func TestAControlPlaneIsRecoveredOnALivingEtcd(t *testing.T) {
	c := labtest.Fresh(t, "cp1", "w4")
	c.SetGroup("kube_node", "cp1")
	etcdUse(c, "w4")
	c.SetVars("all", labtest.Vars{"kube_network_plugin_multus": false, "kube_encrypt_secret_data": true})
	c.MustPlaybook(t, "cluster.yml")
	c.Kubectl(t, "create", "secret", "generic", "kept", "--from-literal=a=b")
	stale := backupTake(t, c, t.TempDir())
	c.MustPlaybook(t, "rotate-encryption-key.yml").RequireText(t, "run backup.yml after this")
	current := backupTake(t, c, t.TempDir())
	c.Wipe(t, "cp1")

	clusterRequireRefusal(t, c.Playbook(t, "cluster.yml", "-e", "backup_file="+stale), "backup_file: lacks the key secretbox:")
	c.MustPlaybook(t, "cluster.yml", "-e", "backup_file="+current)
	if got := c.Kubectl(t, "get", "secret", "kept", "--output=jsonpath={.data.a}"); got != "Yg==" {
		t.Errorf("the Secret holds %q", got)
	}
}
