//go:build lab

package e2e

import (
	"encoding/base64"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"pinion/internal/lab"
	"pinion/internal/lab/image"
	"pinion/test/labtest"
)

// TestTheTarballBuildsAClusterAndShowsNoSecret also goes through sudo with a password, since a fresh cluster is dear.
func TestTheTarballBuildsAClusterAndShowsNoSecret(t *testing.T) {
	c := labtest.Fresh(t, "cp1", "w1")
	dist := t.TempDir()
	var binaries []string
	for _, name := range []string{"pinion", "pinion-node", "pinion-cluster", "pinion-agent", "pinion-runtime", "pinion-sriov"} {
		binaries = append(binaries, "linux-"+runtime.GOARCH+"/"+name)
	}
	installCommand(t, c, []string{"DIST=" + dist}, `mk/dist.sh "$@"`, binaries...)
	tarballs, _ := filepath.Glob(filepath.Join(dist, "*.tar.gz"))
	if len(tarballs) != 1 {
		t.Fatalf("dist has %q", tarballs)
	}

	const password = "s3cret-of-the-registry"
	c.SetVars("all", labtest.Vars{
		"ansible_user": image.PasswordUser, "ansible_become_password": image.SudoPassword,
		"kube_encrypt_secret_data": true, "kubernetes_audit": true,
		"registry_username": "ops", "registry_password": password,
		"https_proxy": "http://ops:" + password + "@proxy.invalid:3128", "additional_no_proxy": lab.Gateway,
	})
	output := installCollection(t, c, tarballs[0], "ansible-playbook")("-vvv", "--diff").Output
	installWorks(t, c)
	if strings.Contains(output, "Building pinion") {
		t.Error("the tarball's binaries were built again")
	}

	key := regexp.MustCompile(`secret: *"?([A-Za-z0-9+/=]{40,})`).FindStringSubmatch(c.SSH(t, "cp1",
		`cat "$(grep -o 'encryption-provider-config=[^"]*' /etc/kubernetes/manifests/kube-apiserver.yaml | cut -d= -f2)"`))
	if key == nil {
		t.Fatal("the API server has no encryption key")
	}
	for what, pattern := range map[string]string{
		"the password":       password,
		"the registry login": regexp.QuoteMeta(base64.StdEncoding.EncodeToString([]byte("ops:" + password))),
		"the encryption key": regexp.QuoteMeta(key[1]),
		"a join token":       `\b[a-z0-9]{6}\.[a-z0-9]{16}\b`,
		"a private key":      `PRIVATE KEY|client-key-data`,
	} {
		if line := regexp.MustCompile(`.{0,100}(` + pattern + `).{0,100}`).FindString(output); line != "" {
			t.Errorf("the output shows %s: %s", what, line)
		}
	}

	c.Kubectl(t, "create", "secret", "generic", "probe", "--from-literal=key=plain-text-in-etcd")
	c.Kubectl(t, "create", "configmap", "probe", "--from-literal=key=readable-in-etcd")
	if got := c.SSH(t, "cp1", "grep -rhao -e plain-text-in-etcd -e readable-in-etcd /var/lib/etcd | sort -u"); got != "readable-in-etcd" {
		t.Errorf("etcd's files hold %q, want the ConfigMap's text and not the Secret's", got)
	}
	c.SSH(t, "cp1", `grep -q '"name":"probe"' "$(grep -o 'audit-log-path=[^"]*' /etc/kubernetes/manifests/kube-apiserver.yaml | cut -d= -f2)"`)
}
