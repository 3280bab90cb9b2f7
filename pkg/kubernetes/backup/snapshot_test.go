package backup

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/nacl/secretbox"

	"pinion/pkg/kubernetes/identity"
	"pinion/pkg/kubernetes/kubeadm"
)

func TestASnapshotIsGivenOnlyKeysThatFit(t *testing.T) {
	ca, err := os.ReadFile("../apiserver/testdata/ca.crt")
	must(t, err)
	key, other, nonce := [32]byte{1}, [32]byte{2}, [24]byte{':'}
	sealed := secretbox.Seal(nonce[:], []byte("swordfish"), &nonce, &key)
	dir := t.TempDir()
	snapshot, out := filepath.Join(dir, "etcd.db.gz"), filepath.Join(dir, "backup.tar")
	must(t, os.WriteFile(snapshot, []byte(zip(t, snapshotOf(t, "/registry/configmaps/kube-system/kube-root-ca.crt=k8s\x00"+strings.TrimSpace(string(ca))+"\x1a",
		"/registry/secrets/a/b=k8s:enc:secretbox:v1:key1:"+string(sealed)))), 0o600))
	if id, _, err := Identify(snapshot, dir, false); err != nil || id != identity.ClusterID(ca) || !IsSnapshot(snapshot) {
		t.Fatalf("the snapshot is of %q (%v)", id, err)
	}
	keys := func(ca, name string, secret [32]byte) kubeadm.Keys {
		all := kubeadm.Keys{}
		for entry, text := range format1(t) {
			if path, isKey := strings.CutPrefix(entry, keyPrefix); isKey {
				all[path] = []byte(text)
			}
		}
		all[kubeadm.CAFile], all[kubeadm.EncryptionKey] = []byte(ca), []byte(encryption(name, base64.StdEncoding.EncodeToString(secret[:])))
		return all
	}
	for _, misfit := range []kubeadm.Keys{keys("another", "key1", key), keys(string(ca), "key1", other), keys(string(ca), "key2", key)} {
		if _, err := Assemble(snapshot, misfit, out, dir); err == nil || !strings.Contains(err.Error(), "backup_keys_file") {
			t.Errorf("%s gives %v", misfit[kubeadm.EncryptionKey], err)
		}
	}
	_, err = Assemble(snapshot, keys(string(ca), "key1", key), out, dir)
	must(t, err)
	if b, err := Load(out, dir); err != nil || b.Contents.KeyUse["secretbox:key1"] != 1 || IsSnapshot(out) {
		t.Errorf("the assembled backup has %v (%v)", b.Contents.KeyUse, err)
	}
}
