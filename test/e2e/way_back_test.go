//go:build lifecycle

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pinion/internal/lab"
	"pinion/test/labtest"
)

// The subtests share one cluster, and each leaves it running.
func TestAWayBack(t *testing.T) {
	c := labtest.Fresh(t, "cp1")
	c.SetGroup("kube_node", "cp1")
	c.SetVars("all", labtest.Vars{"kube_network_plugin_multus": false})
	c.SSH(t, "cp1", "echo https_proxy=http://127.0.0.1:9 >> /etc/environment")
	const manifests, typo = "/etc/kubernetes/manifests/", `{"kube_kubeadm_apiserver_extra_args": {"event-tll": "2h"}}`
	// Only an init that Pinion has cut short names the variable.
	clusterRequireRefusal(t, c.Playbook(t, "cluster.yml", "-e", typo), "cp1: kube_kubeadm_apiserver_extra_args", "unknown flag: --event-tll")
	c.MustPlaybook(t, "cluster.yml")

	files := func() string {
		return c.SSH(t, "cp1", "sha256sum "+manifests+"* /etc/kubernetes/kubelet.conf.d/* /etc/systemd/system/kubelet.service /etc/containerd/config.toml")
	}
	system := func(t *testing.T, args ...string) string {
		t.Helper()
		return c.Kubectl(t, append([]string{"--namespace=kube-system"}, args...)...)
	}
	requireNoProxy := func(t *testing.T) {
		t.Helper()
		for where, text := range map[string]string{"a static pod": c.SSH(t, "cp1", "cat "+manifests+"*"), "kube-proxy": system(t, "get", "daemonset/kube-proxy", "-o", "yaml")} {
			if strings.Contains(text, "https_proxy") {
				t.Errorf("%s has the host's https_proxy", where)
			}
		}
	}
	awaitNoAPI := func(t *testing.T) {
		t.Helper()
		labtest.Eventually(t, time.Minute, "the API server to crash", func() error {
			_, err := c.TrySSH("cp1", "grep -rq event-tll /var/log/pods/kube-system_kube-apiserver-*")
			return err
		})
	}

	t.Run("the host's proxy reaches no pod", func(t *testing.T) {
		if c.SSH(t, "cp1", "echo $https_proxy") == "" {
			t.Fatal("a login does not get /etc/environment")
		}
		requireNoProxy(t)
		c.Playbook(t, "cluster.yml").RequireUnchanged(t)
	})

	t.Run("drift is judged from the live objects", func(t *testing.T) {
		before := files()
		// This is what a restore does to them: the objects change, and no host's files do.
		c.Apply(t, strings.Replace(system(t, "get", "configmap/kube-proxy", "-o", "yaml"), "mode: iptables", "mode: nftables", 1))
		c.Apply(t, strings.Replace(system(t, "get", "configmap/kubeadm-config", "-o", "yaml"), "value: 5s", "value: 7s", 1))
		system(t, "delete", "service/kube-dns")
		system(t, "set", "env", "daemonset/kube-proxy", "https_proxy=http://127.0.0.1:9")
		c.SSH(t, "cp1", "sed 's/--leader-elect=true/--leader-elect=false/' "+manifests+"kube-scheduler.yaml > /etc/kubernetes/edited && mv /etc/kubernetes/edited "+manifests+"kube-scheduler.yaml")
		edited := files()
		if result := c.MustPlaybook(t, "cluster.yml", "--check"); result.Recap["cp1"].Changed == 0 || files() != edited {
			t.Errorf("check mode saw no drift, or changed a file:\n%s", result.Output)
		}
		c.MustPlaybook(t, "cluster.yml")
		requireNoProxy(t)
		for object, want := range map[string]string{"configmap/kube-proxy": "mode: iptables", "configmap/kubeadm-config": "value: 5s", "service/kube-dns": "clusterIP"} {
			if !strings.Contains(system(t, "get", object, "--ignore-not-found", "-o", "yaml"), want) {
				t.Errorf("%s lacks %q", object, want)
			}
		}
		if after := files(); after != before {
			t.Errorf("the files were\n%s\nand are\n%s", before, after)
		}
	})

	for _, bad := range []struct{ name, vars, words string }{
		{"kubelet", `{"kubelet_custom_flags": ["--max-podz=5"]}`, "unknown flag: --max-podz"},
		{"containerd", fmt.Sprintf(`{"pod_infra_image_repo": "%s/missing"}`, lab.RegistryHost), "cannot pull"},
		{"kube-apiserver", typo, "unknown flag: --event-tll"},
	} {
		t.Run("a bad setting of "+bad.name+" is rolled back", func(t *testing.T) {
			state := func() string {
				return files() + system(t, "get", "configmaps", "kubeadm-config", "kube-proxy", "-o", "jsonpath={.items[*].data}")
			}
			before := state()
			result := c.Playbook(t, "cluster.yml", "-e", bad.vars)
			clusterRequireRefusal(t, result, bad.name, "rolled back", bad.words)
			if after := state(); after != before || result.Elapsed > 3*time.Minute {
				t.Errorf("after %s the settings are\n%s\nand were\n%s", result.Elapsed, after, before)
			}
			c.SSH(t, "cp1", "systemctl is-active --quiet kubelet && crictl version")
		})
	}

	t.Run("a key that kubelet does not have is refused", func(t *testing.T) {
		before := files()
		clusterRequireRefusal(t, c.Playbook(t, "cluster.yml", "-e", `{"kubelet_config_extra_args": {"maxPodz": 5}}`), "has no key maxPodz")
		if files() != before {
			t.Errorf("the files were\n%s\nand are\n%s", before, files())
		}
	})

	t.Run("a rerun starts a stopped API proxy", func(t *testing.T) {
		c.SSH(t, "cp1", "systemctl stop pinion-api-proxy")
		c.MustPlaybook(t, "cluster.yml")
		c.SSH(t, "cp1", "systemctl is-active --quiet pinion-api-proxy")
	})

	t.Run("a rerun mends what a killed run left", func(t *testing.T) {
		before := files()
		run := c.StartPlaybook(t, "cluster.yml", "-e", typo)
		labtest.Eventually(t, 2*time.Minute, "the module to be killed", func() error {
			_, err := c.TrySSH("cp1", "grep -q event-tll "+manifests+"kube-apiserver.yaml && "+
				"kill -KILL $(grep -lsa '^/var/lib/pinion/cache/pinion-node' /proc/[0-9]*/cmdline | cut -d/ -f3)")
			return err
		})
		run.Wait(t)
		awaitNoAPI(t)
		c.SSH(t, "cp1", "systemctl restart kubelet")
		if c.MustPlaybook(t, "cluster.yml"); files() != before {
			t.Errorf("the files were\n%s\nand are\n%s", before, files())
		}
	})

	t.Run("a rerun mends a bad flag of which there is no record", func(t *testing.T) {
		c.SSH(t, "cp1", `sed 's/^\( *- \)--allow-privileged.*/&\n\1--event-tll=2h/' `+manifests+"kube-apiserver.yaml > /etc/kubernetes/edited && mv /etc/kubernetes/edited "+manifests+"kube-apiserver.yaml")
		awaitNoAPI(t)
		c.SSH(t, "cp1", "systemctl restart kubelet") // As after a reboot, it has now never reached an API server.
		broken := files()
		check := c.StartPlaybook(t, "cluster.yml", "--check", "--diff")
		check.WaitForOutput(t, "Look at the cluster")
		if check.Kill(t); files() != broken {
			t.Error("check mode changed a file")
		}
		c.MustPlaybook(t, "cluster.yml", "-e", `{"kube_kubeadm_apiserver_extra_args": {"event-ttl": "2h"}}`)
		if text := system(t, "get", "configmap/kubeadm-config", "-o", "yaml") + c.SSH(t, "cp1", "cat "+manifests+"*"); strings.Count(text, "event-ttl") != 2 {
			t.Errorf("the corrected flag is not in both the manifest and kubeadm-config:\n%s", text)
		}
	})

	t.Run("good settings stay, and a bad one of kube-proxy is rolled back", func(t *testing.T) {
		const known = "RotateKubeletServerCertificate=true"
		flags := labtest.Vars{"feature-gates": known}
		c.SetVars("all", labtest.Vars{"kubelet_feature_gates": []string{known}, "etcd_quota_backend_bytes": 4 << 30,
			"kube_kubeadm_apiserver_extra_args": flags, "kube_kubeadm_controller_extra_args": flags, "kube_kubeadm_scheduler_extra_args": flags})
		clusterRequireRefusal(t, c.Playbook(t, "cluster.yml", "-e", `{"kube_feature_gates": ["NoSuchGate=true"]}`), "kube-proxy", "rolled back", "NoSuchGate")
		if strings.Contains(system(t, "get", "configmap/kube-proxy", "-o", "jsonpath={.data}"), "NoSuchGate") || strings.Count(c.SSH(t, "cp1", "cat "+manifests+"*"), known) != 3 {
			t.Error("kube-proxy kept the bad gate, or a static pod lacks the good one")
		}
		c.SSH(t, "cp1", "grep -qsa '^etcd.*quota-backend-bytes=4294967296' /proc/[0-9]*/cmdline")
		c.MustPlaybook(t, "cluster.yml")
		c.Playbook(t, "cluster.yml").RequireUnchanged(t)
	})
}
