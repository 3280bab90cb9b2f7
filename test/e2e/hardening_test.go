//go:build lifecycle

package e2e

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"pinion/internal/lab/parts"
	"pinion/test/labtest"
)

// hardening has what Kubespray's guide sets, but for etcd_deployment_type and kubelet_systemd_hardening, which needs cgroup v2.
var hardening = labtest.Vars{
	"authorization_modes": []string{"Node", "RBAC"}, "kube_apiserver_request_timeout": "120s", "kube_apiserver_service_account_lookup": true,
	"kubernetes_audit": true, "audit_log_path": "/var/log/kube-apiserver-log.json", "audit_log_maxage": 30, "audit_log_maxbackups": 10, "audit_log_maxsize": 100,
	"tls_min_version":          "VersionTLS12",
	"tls_cipher_suites":        []string{"TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256", "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256", "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305"},
	"kube_encrypt_secret_data": true, "kube_encryption_resources": []string{"secrets"}, "kube_encryption_algorithm": "secretbox",
	"kube_apiserver_enable_admission_plugins": strings.Fields(`EventRateLimit AlwaysPullImages ServiceAccount NamespaceLifecycle NodeRestriction LimitRanger
		ResourceQuota MutatingAdmissionWebhook ValidatingAdmissionWebhook PodNodeSelector PodSecurity`),
	"kube_apiserver_admission_control_config_file": true,
	"kube_apiserver_admission_event_rate_limits": labtest.Vars{
		"namespaces": labtest.Vars{"type": "Namespace", "qps": 50, "burst": 100, "cache_size": 2000}, "users": labtest.Vars{"type": "User", "qps": 50, "burst": 100}},
	"kube_profiling": false, "remove_anonymous_access": true, "kube_pod_security_use_default": true, "kube_pod_security_default_enforce": "restricted",
	"kube_controller_manager_bind_address": "127.0.0.1", "kube_controller_terminated_pod_gc_threshold": 50, "kube_scheduler_bind_address": "127.0.0.1",
	"kube_controller_feature_gates": []string{"RotateKubeletServerCertificate=true"}, "kubelet_feature_gates": []string{"RotateKubeletServerCertificate=true"},
	"kubelet_authorization_mode_webhook": true, "kubelet_authentication_token_webhook": true, "kube_read_only_port": 0, "kubelet_rotate_server_certificates": true,
	"kubelet_protect_kernel_defaults": true, "kubelet_event_record_qps": 1, "kubelet_rotate_certificates": true, "kubelet_streaming_connection_idle_timeout": "5m",
	"kubelet_make_iptables_util_chains": true, "kubelet_seccomp_default": true, "kubelet_static_pod_path": "", "kube_owner": "root", "kube_cert_group": "root",

	"audit_policy_custom_rules": "- level: Metadata\n  resources: [{group: '', resources: [secrets]}]\n",
	"kubeadm_patches":           []labtest.Vars{{"target": "kube-scheduler", "patch": labtest.Vars{"metadata": labtest.Vars{"labels": labtest.Vars{"patched": "yes"}}}}},
}

// hardeningStored returns the name of the key that etcd's copy of the Secret hidden has, or "" for plain text.
func hardeningStored(t *testing.T, c *labtest.Cluster) string {
	t.Helper()
	member, etcdctl := "cp1", backupEtcdctl+"etcdctl "
	if hosts := c.Inventory.Groups["etcd"]; hosts != nil {
		member, etcdctl = hosts[0], etcdctlOnMember
	}
	stored := c.SSH(t, member, etcdctl+"get /registry/secrets/default/hidden")
	key := regexp.MustCompile(`k8s:enc:secretbox:v1:([\w-]+):`).FindStringSubmatch(stored)
	if (key == nil) != strings.Contains(stored, "swordfish") {
		t.Fatalf("etcd holds %q", stored)
	}
	for _, node := range c.Inventory.Groups["kube_control_plane"] {
		if got := c.Kubectl(t, "get", "secret", "hidden", "--server", "https://"+labtest.Address(t, node)+":6443", "--output=jsonpath={.data.word}"); got != "c3dvcmRmaXNo" {
			t.Errorf("%s reads %q", node, got)
		}
	}
	return append(key, "", "")[1]
}

func requireHardened(t *testing.T, c *labtest.Cluster, issuer *oidcIssuer, exempt string) {
	t.Helper()
	ask := func(args ...string) string {
		return c.Run(t, "curl", append([]string{"--silent", "--insecure", "--noproxy", "*", "--output", "/dev/null", "--write-out", "%{http_code}"}, args...)...).Output
	}
	for _, node := range c.Inventory.Groups["kube_control_plane"] {
		server := "https://" + labtest.Address(t, node) + ":6443"
		t.Run("a token logs in on "+node, func(t *testing.T) { issuer.requireLogin(t, c, node) })
		if _, err := c.TryKubectl("run", "root", "--privileged", "--image", c.Image, "--server", server); err == nil || !strings.Contains(err.Error(), `violates PodSecurity "restricted`) {
			t.Errorf("%s: a privileged pod gives %v", node, err)
		}
		if got := ask(server + "/api/v1/namespaces/kube-public/configmaps/cluster-info"); got != "403" && got != "401" {
			t.Errorf("%s: an anonymous request for cluster-info gives %s", node, got)
		}
		if got := c.Kubectl(t, "get", "pod", "-n", "kube-system", "kube-scheduler-"+node, "--output=jsonpath={.metadata.labels.patched}"); got != "yes" {
			t.Errorf("%s: the scheduler's label is %q", node, got)
		}
	}
	for _, address := range []string{labtest.Address(t, "cp1") + ":6443/livez", labtest.Address(t, "w1") + ":10250/healthz"} {
		with := func(ciphers string) string { return ask("--tls-max", "1.2", "--ciphers", ciphers, "https://"+address) }
		if allowed, other := with("ECDHE+AES128+AESGCM"), with("ECDHE+AES256"); allowed == "000" || other != "000" {
			t.Errorf("%s answers %s with a listed cipher, and %s with another", address, allowed, other)
		}
	}
	if hardeningStored(t, c) == "" {
		t.Error("etcd holds the Secret in plain text")
	}
	audited := c.SSH(t, "cp1", `grep -o '"resource":"[a-z]*"' /var/log/kubernetes/audit/kube-apiserver-log.json | sort -u`)
	if audited != `"resource":"secrets"` {
		t.Errorf("the audit log has %s", audited)
	}
	// Both go through a kubelet whose certificate the API server checks.
	c.Kubectl(t, "delete", "pods", "-n", exempt, "-l", "work=w1")
	clusterCheckWorkload(t, c, exempt, "w1")
	if got := c.Exec(t, exempt, clusterPod(t, c, exempt, "work=w1").Name, "grep Seccomp: /proc/self/status"); !strings.HasSuffix(got, "2") {
		t.Errorf("a new container has %s", got)
	}
	c.Playbook(t, "cluster.yml").RequireUnchanged(t)
}

func TestARunningClusterIsHardened(t *testing.T) {
	c := labtest.Fresh(t, "cp1", "cp2", "w1")
	c.SetVars("all", labtest.Vars{"skip_confirmation": true, "backup_schedule": "yearly", "backup_keep": 2})
	c.MustPlaybook(t, "cluster.yml")
	issuer, ns := startIssuer(t, c, "w1"), c.Namespace(t)
	c.Apply(t, clusterBridge+"---"+clusterWorkload(c, "w1"), "-n", ns)
	clusterPod(t, c, ns, "work=w1")
	c.Kubectl(t, "create", "secret", "generic", "hidden", "--from-literal", "word=swordfish")
	if key := hardeningStored(t, c); key != "" {
		t.Fatalf("a plain cluster has the key %s", key)
	}
	c.SetVars("all", hardening)
	c.SetVars("all", issuer.vars())

	scenarioStep(t, "a workload that it would reject, and a file that cannot be seen, are refused before any change", func(t *testing.T) {
		before := clusterFiles(t, c, "cp1", "/etc")
		clusterRequireRefusal(t, c.Playbook(t, "cluster.yml", "-e", `{"kube_kubeadm_apiserver_extra_args": {"tracing-config-file": "/etc/hostname"}}`),
			"kube_pod_security_use_default", "Deployment "+ns+"/work-w1", "runAsNonRoot", "which kube-apiserver cannot see")
		if after := clusterFiles(t, c, "cp1", "/etc"); fmt.Sprint(after) != fmt.Sprint(before) {
			t.Errorf("cp1 had %v, and has %v", before, after)
		}
	})
	c.SetVars("all", labtest.Vars{"kube_pod_security_exemptions_namespaces": []string{ns}})
	scenarioStep(t, "exempted, it is hardened", func(t *testing.T) {
		c.MustPlaybook(t, "cluster.yml", "--check")
		c.MustPlaybook(t, "cluster.yml")
		requireHardened(t, c, issuer, ns)
	})
	scenarioStep(t, "a rotation that is killed is finished, and an older snapshot still opens", func(t *testing.T) {
		first := hardeningStored(t, c)
		snapshot := scheduledSnapshot(t, c)
		killed := c.StartPlaybook(t, "rotate-encryption-key.yml")
		killed.WaitForOutput(t, "TASK [Write with the key]")
		killed.Kill(t)
		c.MustPlaybook(t, "rotate-encryption-key.yml")
		second := hardeningStored(t, c)
		c.MustPlaybook(t, "restore.yml", "-e", "backup_file="+snapshot)
		restored := hardeningStored(t, c)
		c.MustPlaybook(t, "cluster.yml")
		if last := hardeningStored(t, c); second == first || restored != first || last != second {
			t.Errorf("the keys were %s, %s, %s after the restore, and then %s", first, second, restored, last)
		}
	})
	t.Run("a kubelet's next certificate is approved with no run", func(t *testing.T) {
		c.SSH(t, "w1", "rm /var/lib/kubelet/pki/kubelet-server-*.pem && systemctl restart kubelet")
		labtest.Eventually(t, 2*time.Minute, "w1 to serve", func() error {
			_, err := c.TryKubectl("get", "--raw", "/api/v1/nodes/w1/proxy/healthz")
			return err
		})
	})
	t.Run("certificates that are due are renewed, on one control plane at a time", func(t *testing.T) { requireUnattendedRenewal(t, c) })
}

// scheduledSnapshot has cp1's timer job run three times, and fetches the newest of the two that it keeps.
func scheduledSnapshot(t *testing.T, c *labtest.Cluster) (file string) {
	t.Helper()
	kept := strings.Fields(c.SSH(t, "cp1", `systemctl is-active --quiet pinion-snapshot-etcd.timer &&
		for i in 1 2 3; do systemctl start pinion-snapshot-etcd.service; sleep 1; done && ls /var/backups/pinion/*`))
	if len(kept) != 2 {
		t.Fatalf("cp1 keeps %v", kept)
	}
	zipped, err := base64.StdEncoding.DecodeString(c.SSH(t, "cp1", "base64 "+kept[1]))
	labtest.Must(t, err)
	file = filepath.Join(t.TempDir(), "snapshot")
	labtest.Must(t, os.WriteFile(file, zipped, 0o600))
	return file
}

func requireUnattendedRenewal(t *testing.T, c *labtest.Cluster) {
	const start, file = "systemctl start pinion-renew-certificates.service", "/etc/kubernetes/pki/apiserver-kubelet-client.crt"
	if before := c.SSH(t, "cp1", "systemctl is-active pinion-renew-certificates.timer >/dev/null && cat "+file); c.SSH(t, "cp1", start+" && cat "+file) != before {
		t.Error("a certificate with a year to go was renewed")
	}
	var both errgroup.Group
	var times [2][2]int64
	for i, node := range []string{"cp1", "cp2"} {
		c.SSH(t, node, `sed 's/^clusterName:/certificateValidityPeriod: 2000h\n&/' /etc/kubernetes/pinion-kubeadm.yaml >/root/short.yaml
			kubeadm certs renew apiserver-kubelet-client --config /root/short.yaml`)
		both.Go(func() error {
			out, err := c.TrySSH(node, start+" && stat -c %Y "+file+" /proc/$(pidof kube-scheduler) && kubeadm certs check-expiration | grep -c ' 364d '")
			if err == nil {
				_, err = fmt.Sscan(out, &times[i][0], &times[i][1])
			}
			return err
		})
	}
	labtest.Must(t, both.Wait())
	// Each turn lasts from the new certificate to the last restart.
	if a, b := times[0], times[1]; a[1] < a[0] || b[1] < b[0] || a[1] > b[0] && b[1] > a[0] {
		t.Errorf("cp1 renewed from %d to %d, and cp2 from %d to %d", a[0], a[1], b[0], b[1])
	}
	if out := c.MustPlaybook(t, "cluster.yml").Output; strings.Contains(out, "expires on") {
		t.Errorf("a certificate is still due:\n%s", out)
	}
}

// This one has the structured files, and no anonymous requests at all. Nothing answers at its webhooks.
func TestAHardenedClusterIsBuiltUpgradedAndScaled(t *testing.T) {
	c := labtest.FreshWith(t, []string{parts.ExtraKubernetes133}, "cp1", "w1")
	issuer, silent := startIssuer(t, c, "w1"), "https://"+labtest.Address(t, "w1")+":5555/"
	c.SetVars("all", hardening)
	c.SetVars("all", issuer.vars())
	c.SetVars("all", labtest.Vars{
		"kube_version": upgradeFrom, "kube_pod_security_exemptions_namespaces": []string{"cnf"}, "kube_api_anonymous_auth": false,
		"etcd_tls_cipher_suites": hardening["tls_cipher_suites"], "kube_apiserver_use_authorization_config_file": true,
		"kubernetes_audit_webhook": true, "audit_webhook_server_url": silent, "kube_webhook_token_auth": true, "kube_webhook_token_auth_url": silent,
	})
	c.MustPlaybook(t, "cluster.yml", "--check")
	c.MustPlaybook(t, "cluster.yml")
	c.Kubectl(t, "create", "namespace", "cnf")
	c.Apply(t, clusterBridge+"---"+clusterWorkload(c, "w1"), "-n", "cnf")
	c.Kubectl(t, "create", "secret", "generic", "hidden", "--from-literal", "word=swordfish")
	clusterPod(t, c, "cnf", "work=w1")
	scenarioStep(t, "built", func(t *testing.T) { requireHardened(t, c, issuer, "cnf") })

	scenarioStep(t, "a setting that the API server refuses is rolled back to the earlier file", func(t *testing.T) {
		clusterRequireRefusal(t, c.Playbook(t, "cluster.yml", "-e", `{"audit_policy_custom_rules": "- level: Loud"}`), "rolled back", "Loud")
	})
	c.SetVars("all", labtest.Vars{"kube_version": upgradeTo})
	c.MustPlaybook(t, "upgrade-cluster.yml")
	c.AddNodes(t, "cp2")
	c.MustPlaybook(t, "scale.yml")
	scenarioStep(t, "upgraded and scaled", func(t *testing.T) {
		c.MustPlaybook(t, "cluster.yml")
		requireHardened(t, c, issuer, "cnf")
	})

	c.MustPlaybook(t, "reset.yml", "-e", "reset_confirmation=yes")
	if left := c.SSH(t, "cp1", "find /etc /usr/local -name '*pinion*'; systemctl list-units --no-legend 'pinion-*'"); left != "" {
		t.Errorf("the reset left %s", left)
	}
}

func TestAClusterIsRecoveredFromASnapshotAndAnOlderBackupsKeys(t *testing.T) {
	c := labtest.Fresh(t, "cp1")
	c.SetGroup("kube_node", "cp1")
	c.SetVars("all", labtest.Vars{"kube_encrypt_secret_data": true, "backup_schedule": "yearly", "backup_keep": 2, "skip_confirmation": true})
	c.MustPlaybook(t, "cluster.yml")
	backup := func() string {
		return regexp.MustCompile(`/\S+/backup-\w+\.tar`).FindString(c.MustPlaybook(t, "backup.yml").Output)
	}
	beforeRotation := backup()
	c.MustPlaybook(t, "rotate-encryption-key.yml")
	keys := backup()
	c.Kubectl(t, "create", "secret", "generic", "hidden", "--from-literal", "word=swordfish")
	snapshot := "backup_file=" + scheduledSnapshot(t, c)
	c.MustPlaybook(t, "reset.yml").RequireText(t, "/var/backups/pinion")

	clusterRequireRefusal(t, c.Playbook(t, "cluster.yml", "-e", snapshot), "backup_keys_file", "holds no keys")
	clusterRequireRefusal(t, c.Playbook(t, "cluster.yml", "-e", snapshot+" backup_keys_file="+beforeRotation), "no key opens")
	c.MustPlaybook(t, "cluster.yml", "-e", snapshot+" backup_keys_file="+keys)
	if hardeningStored(t, c) == "" {
		t.Error("etcd holds the Secret in plain text")
	}
}
