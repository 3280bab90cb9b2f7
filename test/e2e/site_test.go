//go:build lifecycle

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"pinion/internal/lab"
	"pinion/internal/lab/parts"
	"pinion/pkg/config/catalog"
	"pinion/test/labtest"
)

// siteFront is the node that stands between the cluster and the lab's servers.
const siteFront = "w9"

// siteServeTLS puts HAProxy, with a self-signed certificate and these rules, in front of the mirror and the registry.
func siteServeTLS(t *testing.T, c *labtest.Cluster, bind, rules string) {
	t.Helper()
	c.RemoveHost(siteFront)
	c.WriteFile(t, siteFront, "/root/haproxy.cfg", fmt.Sprintf(`defaults
  mode http
  timeout connect 5s
  timeout client 1m
  timeout server 1m
frontend tls
  bind %s ssl crt /root/front.pem
%s
  use_backend registry if { path_beg /v2/ }
  default_backend mirror
backend registry
  server lab %s
backend mirror
  http-request set-path /%%[req.hdr(host),host_only]%%[path]
  server lab %s
`, bind, rules, lab.RegistryHost, lab.MirrorHost))
	c.SSH(t, siteFront, hostInstall+`haproxy openssl && openssl req -x509 -newkey rsa:2048 -noenc -subj /CN=front -keyout front.pem -out front.pem 2>/dev/null &&
		haproxy -D -f /root/haproxy.cfg`)
}

// The nodes have upstream's own addresses, which only the proxy can resolve, and it signs each anew with a CA of its own.
func TestBehindAProxyWithAPrivateCA(t *testing.T) {
	version := parts.LaterKubeVersions[len(parts.LaterKubeVersions)-1]
	c := labtest.FreshWith(t, []string{parts.ExtraKubernetes(version)}, "cp1", "w1", "w2", siteFront)
	// Pinion's table does not have this version, so its sums must come from upstream.
	sums, rules := labtest.Vars{}, "  http-request replace-path /v2/flannel-io/(.*) /v2/flannel/\\1 if { req.hdr(host) -m beg ghcr.io }\n"
	for path, sum := range c.Parts.Vars["file_checksums"].(map[string]any) {
		if rest, ofKubernetes := strings.CutPrefix(path, "dl.k8s.io"); ofKubernetes {
			rules += fmt.Sprintf("  http-request return content-type text/plain string %s if { path %s.sha256 }\n", sum, rest)
		} else {
			sums[path] = sum
		}
	}
	siteServeTLS(t, c, "127.0.0.1:443", "  http-request deny if { path_beg /v2/flannel/ }\n"+rules)
	c.WriteFile(t, siteFront, "/root/squid.conf", `http_port 3128 ssl-bump tls-cert=/etc/squid/ca.pem tls-key=/etc/squid/ca.key generate-host-certificates=on
sslcrtd_program /usr/lib/squid/security_file_certgen
acl first at_step SslBump1
ssl_bump bump first
sslproxy_cert_error allow all
sslproxy_cert_sign signTrusted all
http_access allow all
cache deny all
shutdown_lifetime 0 seconds
`)
	authority := c.SSH(t, siteFront, hostInstall+`squid-openssl && echo 127.0.0.1 dl.k8s.io github.com registry.k8s.io ghcr.io registry-1.docker.io >>/etc/hosts &&
		cd /etc/squid && openssl req -x509 -newkey rsa:2048 -noenc -subj /CN=proxy -keyout ca.key -out ca.pem 2>/dev/null && chown proxy ca.key &&
		cp /root/squid.conf . && systemctl restart squid && cat ca.pem`)
	for _, node := range []string{"cp1", "w1", "w2"} {
		c.WriteFile(t, node, "/root/proxy.pem", authority+"\n")
	}
	proxy := "http://" + labtest.Address(t, siteFront) + ":3128"
	c.SetVars("all", labtest.Vars{"files_repo": nil, "registry_host": nil, "registry_insecure": nil, "etcd_image_tag": nil, "file_checksums": sums,
		"kube_version": version, "kubelet_fail_cgroup_v1": false, "http_proxy": proxy, "https_proxy": proxy})
	c.Image = "docker.io/" + parts.BusyboxImage

	clusterRequireRefusal(t, c.Playbook(t, "cluster.yml"), "kube_version", "unknown authority")
	c.SetVars("all", labtest.Vars{"https_proxy_cert_file": "/root/proxy.pem"})
	clusterRequireRefusal(t, c.Playbook(t, "cluster.yml", "-e", "kube_version=1.37.99"), "kube_version", "there is no kubeadm 1.37.99")
	c.MustPlaybook(t, "cluster.yml")
	networkCheck(t, c, "default", "w1", "w2")
	networkCheck(t, c, "default", "w2", "w1")
	c.SSH(t, siteFront, "systemctl stop squid")
	c.Playbook(t, "cluster.yml").RequireUnchanged(t)
}

// siteOwnContainerd sets Debian's containerd 1.7 up as its operator would.
const siteOwnContainerd = hostInstall + `containerd curl && curl -fsS -o /usr/local/bin/runc %[1]s && chmod +x /usr/local/bin/runc
mkdir -p /etc/containerd/certs.d/%[2]s && cd /etc/containerd
printf '[host."https://%[2]s"]\nskip_verify = true\n' >certs.d/%[2]s/hosts.toml
cat >config.toml <<END
version = 2
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "%[2]s/sandbox:%[3]s"
  registry.config_path = "/etc/containerd/certs.d"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
  runtime_type = "io.containerd.runc.v2"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
  SystemdCgroup = true
END
systemctl restart containerd`

func TestHostsAsTheyCome(t *testing.T) {
	c := labtest.Fresh(t, "cp1", "w1", "w4", siteFront)
	// The registry is self-signed, and has three images only under names of the site's.
	registry := labtest.Address(t, siteFront) + ":5443"
	siteServeTLS(t, c, ":5443", `  http-request deny if { path_beg /v2/pause/ /v2/etcd/ /v2/coredns/ }
  http-request replace-path /v2/sandbox/(.*) /v2/pause/\1
  http-request replace-path /v2/own/etcd/(.*) /v2/etcd/\1
  http-request replace-path /v2/own/coredns/(.*) /v2/coredns/coredns/\1`)
	c.Image = registry + "/" + parts.BusyboxImage
	c.SetVars("all", labtest.Vars{"registry_host": registry, "pod_infra_image_repo": registry + "/sandbox", "etcd_image_repo": registry + "/own/etcd", "coredns_image_repo": registry + "/own/coredns",
		"containerd_default_runtime": "crun", "containerd_additional_runtimes": []labtest.Vars{{"name": "crun", "type": "io.containerd.runc.v2", "options": labtest.Vars{"BinaryName": "/usr/local/bin/crun"}}}})
	wrapper := c.File(catalog.Runc).URL("http://" + lab.MirrorHost)
	hostsRun(t, c, hostInstall+"curl && curl -fsS -o /usr/local/bin/crun "+wrapper+" && chmod +x /usr/local/bin/crun", "cp1", "w1")
	c.SSH(t, "w4", fmt.Sprintf(siteOwnContainerd, wrapper, registry, catalog.Node{KubeVersion: parts.KubeVersion}.Tag(catalog.Pause)))
	c.SetHostVars("w4", labtest.Vars{"deploy_container_engine": false})

	clusterRequireRefusal(t, c.Playbook(t, "cluster.yml"), "w4: deploy_container_engine", "/usr/lib/cni")
	c.SSH(t, "w4", `sed -i '/sandbox_image/a cni.bin_dir = "/opt/cni/bin"' /etc/containerd/config.toml && systemctl restart containerd`)

	hostsRun(t, c, "printf '# nameserver 127.0.0.53\\nnameserver 127.0.0.1\\n' >/etc/resolv.conf", "cp1", "w1", "w4")
	clusterRequireRefusal(t, c.Playbook(t, "cluster.yml"), "upstream_dns_servers", "CoreDNS would not run")
	c.SetVars("all", labtest.Vars{"upstream_dns_servers": []string{lab.Gateway}})
	clusterRequireRefusal(t, c.Playbook(t, "cluster.yml", "-e", "coredns_image_repo="+registry+"/dns"), "coredns_image_repo", "ends in /coredns")

	// etcd has a disk of its own. An automatic update holds apt's lock on a host that has no package lists yet.
	c.SSH(t, "cp1", "mkdir -p /var/lib/etcd/lost+found")
	c.SSH(t, "w1", hostInstall+`python3 && rm /var/lib/apt/lists/*_* && systemd-run python3 -c 'import fcntl, time
with open("/var/lib/apt/lists/lock", "w") as lock: fcntl.lockf(lock, fcntl.LOCK_EX); time.sleep(20)'`)
	c.MustPlaybook(t, "cluster.yml")
	networkCheck(t, c, "default", "w1", "w4")
	networkCheck(t, c, "default", "w4", "w1")
	networkCheckLookup(t, c, "default", "client-w1", "w4.", labtest.Address(t, "w4"))
	if got := c.Kubectl(t, "get", "node", "w4", "--output=jsonpath={.status.nodeInfo.containerRuntimeVersion}"); !strings.HasPrefix(got, "containerd://1.7.") {
		t.Errorf("w4 runs %s", got)
	}
	// Only crun keeps a file of this name for each container.
	c.SSH(t, "w1", "ls /run/containerd/runc/k8s.io/*/status && ! ls /run/containerd/runc/k8s.io/*/state.json")
	if got := c.SSH(t, "w1", "cat /proc/sys/fs/inotify/max_user_instances"); got != "8192" {
		t.Errorf("a user may have %s inotify instances", got)
	}
	c.Playbook(t, "cluster.yml").RequireUnchanged(t)

	c.Kubectl(t, "create", "quota", "all", "--namespace=kube-system", "--hard=requests.cpu=99,requests.memory=99Gi,limits.cpu=99,limits.memory=99Gi")
	c.MustPlaybook(t, "verify.yml")
}

func TestTwelveHostsBehindABastion(t *testing.T) {
	nodes := []string{"cp1"}
	for i := 4; len(nodes) < 12; i++ {
		nodes = append(nodes, fmt.Sprint("w", i))
	}
	c := labtest.Fresh(t, append(nodes, "w20")...)
	c.RemoveHost("w20")
	c.SetGroup(lab.IsolatedGroup)
	c.SetHostVars("bastion", labtest.Vars{"ansible_host": labtest.Address(t, "w20")})
	// With sshd's own limit of ten, the last two would be turned away only now and then.
	c.SSH(t, "w20", "echo MaxStartups 2 >/etc/ssh/sshd_config.d/few.conf && systemctl reload ssh")
	// An open connection of an earlier test would be used again, and would bypass the bastion.
	c.Env = append(c.Env, "ANSIBLE_SSH_CONTROL_PATH_DIR="+t.TempDir())
	hostsRun(t, c, "echo 'AllowUsers root@"+labtest.Address(t, "w20")+"' >/etc/ssh/sshd_config.d/bastion.conf && systemctl reload ssh", nodes...)
	c.MustPlaybook(t, "cluster.yml")
	if got := c.Kubectl(t, "wait", "nodes", "--all", "--for=condition=Ready"); strings.Count(got, "condition met") != len(nodes) {
		t.Errorf("the nodes are:\n%s", got)
	}
}
