//go:build lifecycle

package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"pinion/internal/lab"
	"pinion/test/labtest"
)

// takeoverLookups has a pod on every node look a Service up twice a second, and note each result on its host.
const takeoverLookups = `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: lookups}, spec: {selector: {matchLabels: {app: lookups}}, template: {
  metadata: {labels: {app: lookups}}, spec: {terminationGracePeriodSeconds: 0, volumes: [{name: out, hostPath: {path: /var/tmp}}],
    containers: [{name: main, image: %q, volumeMounts: [{name: out, mountPath: /out}], command: [sh, -c,
      "ask() { nslookup -type=a kubernetes.default.svc.cluster.local. >/dev/null; }; until ask; do sleep 1; done;
       while sleep 0.5; do if ask; then echo ok; else date +'failed %%T'; fi; done >>/out/lookups"]}]}}}}`

func takeoverLookUp(t *testing.T, c *labtest.Cluster) func() {
	workers := c.Workers()
	c.Apply(t, fmt.Sprintf(takeoverLookups, c.Image))
	for _, node := range workers {
		c.SSH(t, node, "timeout 180 sh -c 'until test -s /var/tmp/lookups; do sleep 1; done'")
	}
	return func() {
		for _, node := range workers {
			results := c.SSH(t, node, "cat /var/tmp/lookups") + "\n"
			good, failed := strings.Count(results, "ok\n"), strings.TrimSpace(strings.ReplaceAll(results, "ok\n", ""))
			if t.Logf("%s: %d lookups were answered", node, good); failed != "" || good < 100 {
				t.Errorf("%s: lookups failed:\n%s", node, failed)
			}
		}
	}
}

func takeoverContainers(t *testing.T, c *labtest.Cluster) string {
	return c.Kubectl(t, "get", "pods", "--output=custom-columns=:metadata.name,:status.containerStatuses[*].containerID,:status.containerStatuses[*].restartCount")
}

// takeoverKeep adds the variables of the last comparison to the inventory.
func takeoverKeep(t *testing.T, c *labtest.Cluster) {
	variables, err := os.ReadFile(c.InventoryDir + "/artifacts/takeover.yml")
	labtest.Must(t, err)
	t.Log(string(variables))
	labtest.Must(t, os.WriteFile(c.InventoryDir+"/group_vars/all/zz-takeover.yml", variables, 0o600))
}

// takeoverScenario follows "Moving from Kubespray" on a cluster of cp1, w1 and w4, and then upgrades and grows that.
// lost are settings that the comparison must name, and requireKept holds of the cluster after each later step.
func takeoverScenario(t *testing.T, c *labtest.Cluster, lost, dropped []string, requireKept func(*testing.T)) {
	c.MustPlaybook(t, "cluster.yml")
	c.Apply(t, clusterBridge)
	callers, requireLookups := startCallers(t, c, "cp1"), takeoverLookUp(t, c)
	c.Kubectl(t, "patch", "deployment", "web", "--patch", `{"spec": {"template": {"metadata": {"annotations": {"k8s.v1.cni.cncf.io/networks": "bridge-conf"}}}}}`)
	c.Kubectl(t, "rollout", "status", "deployment/web", "--timeout=3m")
	labtest.Eventually(t, time.Minute, "the earlier pods to end", func() error {
		if ending := c.Kubectl(t, "get", "pods", "--output=jsonpath={.items[?(@.metadata.deletionTimestamp)].metadata.name}"); ending != "" {
			return errors.New(ending)
		}
		return nil
	})
	containers := takeoverContainers(t, c)

	scenarioStep(t, "it refuses to lose a setting, and names the variables", func(t *testing.T) {
		const dirs = "/etc /usr/local /opt /var/lib/pinion"
		before := clusterFiles(t, c, "cp1", dirs)
		result := c.Playbook(t, "takeover.yml", "--check")
		t.Log(result.Output[strings.LastIndex(result.Output, "TASK [Gather the differences"):])
		for _, name := range lost {
			result.RequireText(t, "lost "+name+":")
		}
		clusterRequireRefusal(t, c.Playbook(t, "takeover.yml"), "takeover_drop", "artifacts/takeover.yml")
		if changed := clusterDifference(before, clusterFiles(t, c, "cp1", dirs)); changed != nil {
			t.Errorf("cp1 has changed: %v", changed)
		}
		takeoverKeep(t, c)
		c.SetVars("all", labtest.Vars{"takeover_drop": dropped})
		c.MustPlaybook(t, "takeover.yml", "--check")
	})
	scenarioStep(t, "one that is killed is finished by a rerun, and no workload restarts", func(t *testing.T) {
		run := c.StartPlaybook(t, "takeover.yml")
		run.WaitForOutput(t, "PLAY [Control planes, one at a time]")
		c.SSH(t, "cp1", "timeout 180 sh -c 'until test -e /var/lib/pinion/trials/kubelet.json; do sleep 0.1; done'; pkill -KILL -f '^/var/lib/pinion/cache/pinion-'")
		run.Kill(t)
		clusterRequireRefusal(t, c.Playbook(t, "cluster.yml"), "run takeover.yml again")
		c.MustPlaybook(t, "takeover.yml").RequireText(t, "The cluster is Pinion's")
		c.MustPlaybook(t, "cluster.yml")
		if diff := cmp.Diff(containers, takeoverContainers(t, c)); diff != "" {
			t.Errorf("workloads have restarted:\n%s", diff)
		}
		if lapses := c.Kubectl(t, "get", "events", "--field-selector=reason=IsolationNotVerified", "--output=jsonpath={.items[*].message}"); lapses != "" {
			t.Errorf("isolation has lapsed: %s", lapses)
		}
		requireKept(t)
		c.Playbook(t, "cluster.yml").RequireUnchanged(t)
	})
	scenarioStep(t, "it is upgraded, and takes a control plane and a worker", func(t *testing.T) {
		c.SetVars("all", labtest.Vars{"kube_version": upgradeTo})
		c.MustPlaybook(t, "upgrade-cluster.yml")
		c.AddNodes(t, "cp2", "w5")
		for _, node := range []string{"cp2", "w5"} {
			c.SSH(t, node, calicoAsOnAServer)
		}
		c.MustPlaybook(t, "scale.yml")
		if versions := c.Kubectl(t, "get", "nodes", "--output=jsonpath={.items[*].status.nodeInfo.kubeletVersion}"); strings.Count(versions, upgradeTo) != 5 {
			t.Errorf("the kubelets are %s", versions)
		}
		clusterCheckPlainPod(t, c, "default", "w5", "w1")
		if links := clusterLinks(t, c, "default", clusterPod(t, c, "default", "app=web").Name); links != "eth0 net1" {
			t.Errorf("the Deployment's pod has %s", links)
		}
		requireKept(t)
	})
	callers.requireNoLoss(t)
	requireLookups()
	scenarioStep(t, "a reset takes its keys and its data", func(t *testing.T) {
		c.MustPlaybook(t, "reset.yml", "-e", "reset_confirmation=yes")
		if left := c.SSH(t, "cp1", "grep -rlsE 'PRIVATE KEY|client-key-data' /etc/kubernetes /etc/ssl/etcd /var/backups; ls -A /var/lib/etcd 2>/dev/null; find /etc/kubernetes -xtype l 2>/dev/null; pidof etcd kubelet containerd; true"); left != "" {
			t.Errorf("cp1 keeps:\n%s", left)
		}
	})
}

func TestTakeOverAKubeadmCluster(t *testing.T) {
	c := kubeadmBuild(t, "cp1", "w1", "w4")
	c.SetGroup(lab.IsolatedGroup, "w1")
	lost := []string{"kube-apiserver/event-ttl", "kube-apiserver/max-requests-inflight", "kube-scheduler/v", "kubelet/maxPods", "kubeadm/certSANs"}
	takeoverScenario(t, c, lost, []string{"flannel/*/env/KUBERNETES_*"}, func(t *testing.T) {
		for _, node := range c.Inventory.Groups["kube_control_plane"] {
			labtest.Result{Output: c.SSH(t, node, `tr '\0' ' ' </proc/$(pidof kube-apiserver)/cmdline; openssl x509 -text </etc/kubernetes/pki/apiserver.crt`)}.
				RequireText(t, "--event-ttl=3h", "--max-requests-inflight=777", "DNS:api.example.org")
		}
		labtest.Result{Output: c.SSH(t, "w1", "containerd config dump")}.RequireText(t, "device_ownership_from_security_context = true", "'7m0s'")
		if got := c.Kubectl(t, "get", "node", "w1", `--output=jsonpath={.status.allocatable.pods} {.status.allocatable.cpu} {.status.allocatable.pinion\.io/exclusive-cores}`); !strings.HasPrefix(got, "77 ") || !strings.HasSuffix(got, " 1") {
			t.Errorf("w1 offers these pods, CPUs and cores: %s", got)
		}
		c.MustPlaybook(t, "verify.yml")
	})
}

func TestTakeOverKubespraysOwnCluster(t *testing.T) {
	k := newKubespray(t, "cp1", "w1", "w4")
	k.useOwnDefaults(t)
	k.play(t)
	k.SetGroup("etcd", "cp1")
	pools := func() string {
		return k.Kubectl(t, "get", "ippools.crd.projectcalico.org", "--output=jsonpath={range .items[*]}{.metadata.uid} {.spec}{end}")
	}
	before := pools()
	lost := []string{"etcd/election-timeout", "kubelet/shutdownGracePeriod", "coredns/limits/memory"}
	takeoverScenario(t, k.Cluster, lost, nil, func(t *testing.T) {
		if after := pools(); after != before {
			t.Errorf("Calico's pools were %s, and are %s", before, after)
		}
		k.Kubectl(t, "delete", "pod", "resolver", "--ignore-not-found")
		k.Kubectl(t, "run", "resolver", "--image", k.Image, "--overrides", `{"spec": {"terminationGracePeriodSeconds": 0}}`, "--", "sleep", "9999")
		labtest.Result{Output: k.Exec(t, "default", clusterPod(t, k.Cluster, "default", "run=resolver").Name, "cat /etc/resolv.conf")}.RequireText(t, "nameserver 10.233.0.3")
		k.SSH(t, "w1", "test ! -e /etc/kubernetes/manifests/nginx-proxy.yml")
		etcdRequireMembers(t, k.Cluster)
	})
}

func TestATakeoversBackupIsRestored(t *testing.T) {
	k := newKubespray(t, "cp1", "w1", "w4")
	k.useOwnDefaults(t)
	k.play(t)
	k.SetGroup("etcd", "cp1")
	k.MustPlaybook(t, "cluster.yml")
	k.Kubectl(t, "create", "secret", "generic", "earlier", "--from-literal=a=b")
	t.Log(k.Playbook(t, "takeover.yml", "--check").Output)
	takeoverKeep(t, k.Cluster)
	k.MustPlaybook(t, "takeover.yml")
	labtest.Result{Output: k.SSH(t, "w1", "systemctl show containerd --property=LimitNOFILE,LimitMEMLOCK")}.RequireText(t, "LimitNOFILE=20000", "LimitMEMLOCK=infinity")

	backups, _ := filepath.Glob(k.InventoryDir + "/artifacts/backups/*.tar")
	k.Kubectl(t, "delete", "secret", "earlier")
	k.MustPlaybook(t, "restore.yml", "-e", "skip_confirmation=true backup_file="+backups[0]).RequireText(t, "Run takeover.yml again")
	k.Kubectl(t, "get", "secret", "earlier")
	k.MustPlaybook(t, "takeover.yml")
	k.MustPlaybook(t, "cluster.yml")
	clusterCheckPlainPod(t, k.Cluster, "default", "w4", "w1")

	k.Kubectl(t, "delete", "pods,deployments", "--all")
	k.MustPlaybook(t, "remove-node.yml", "-e", "node=w4 skip_confirmation=true")
	k.MustPlaybook(t, "scale.yml")
	k.Kubectl(t, "wait", "node/w4", "--for=condition=Ready", "--timeout=1m")
}
