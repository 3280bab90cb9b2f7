package kubeadm

import (
	"strings"
	"testing"

	"pinion/pkg/host"
	"pinion/pkg/host/hosttest"
	"pinion/pkg/kubernetes/staticpod"
)

func encrypting(t *testing.T, config string) *host.Host {
	files := map[string]string{staticpod.Path(staticpod.APIServer): podText("api:v1", "kube-apiserver", "--"+EncryptionFlag+"="+encryptionFile)}
	if config != "" {
		files[encryptionFile] = config
	}
	return hosttest.New(t, files)
}

func TestOnlyAClustersFirstControlPlaneMakesAKeyByItself(t *testing.T) {
	s, h := nodeWith(t, vars{"kube_encrypt_secret_data": true}).Settings, hosttest.New(t, nil)
	if err := prepareEncryption(h, s); err != nil || strings.Contains(h.Text(encryptionFile), "secretbox") || !h.Exists(encryptionFile) {
		t.Errorf("a host that joins, or that runs, has %q (%v)", h.Text(encryptionFile), err)
	}
	err := firstEncryptionKey(h, s)
	first := h.Text(encryptionFile)
	if again := firstEncryptionKey(h, s); err != nil || again != nil || !strings.Contains(first, "secretbox") || h.Text(encryptionFile) != first {
		t.Errorf("the first has %q, and then %q (%v)", first, h.Text(encryptionFile), err)
	}
	if lost := encrypting(t, ""); prepareEncryption(lost, s) != nil || lost.Exists(encryptionFile) || WritingKey(lost) != "" {
		t.Error("a file that is lost was replaced")
	}
}

func TestANewKeyReadsBeforeItWritesAndEveryOtherStays(t *testing.T) {
	h := encrypting(t, `{apiVersion: apiserver.config.k8s.io/v1, kind: EncryptionConfiguration, resources: [
  {resources: [configmaps], providers: [{kms: {name: vault, endpoint: "unix:///a"}}]},
  {resources: [secrets], providers: [{secretbox: {keys: [{name: key1, secret: b2xk}, {name: key0, secret: b2xkZXI=}]}}, {identity: {}}]}]}`)
	key := NewSecretKey()
	for i, want := range []string{"secretbox:key1", "secretbox:key1", "secretbox:" + key.Name, "secretbox:" + key.Name} {
		// Check mode stands in for the restart, and keeps what it would write.
		h.Log.Check = true
		if err := UseKey(h, "", &key, i > 1); err != nil || WritingKey(h) != want {
			t.Fatalf("step %d writes with %s, want %s (%v)", i, WritingKey(h), want, err)
		}
		for _, kept := range []string{key.Secret, "secret: b2xk\n", "b2xkZXI=", "identity: {}", "unix:///a", "kind: EncryptionConfiguration"} {
			if strings.Count(h.Text(encryptionFile), kept) != 1 {
				t.Errorf("step %d has not one %q in:\n%s", i, kept, h.Text(encryptionFile))
			}
		}
	}
}
