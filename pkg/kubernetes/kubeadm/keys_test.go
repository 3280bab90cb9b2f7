package kubeadm

import (
	"testing"

	"pinion/pkg/host/hosttest"
	"pinion/pkg/kubernetes/staticpod"
)

func TestTheKeyForSecretsIsReadFromWhereTheAPIServerHasIt(t *testing.T) {
	files := map[string]string{"/srv/keys/secrets.yaml": "in use", staticpod.Dir + "/kube-apiserver.yaml": `
spec:
  containers:
    - command: [kube-apiserver, --encryption-provider-config=/etc/enc/secrets.yaml]
      volumeMounts: [{name: enc, mountPath: /etc/enc/}]
  volumes: [{name: enc, hostPath: {path: /srv/keys}}]
`}
	for _, path := range keyFiles {
		files[path] = "other"
	}
	if keys, err := ReadKeys(hosttest.New(t, files)); err != nil || string(keys[encryptionFile]) != "in use" {
		t.Errorf("got %q (%v)", keys[encryptionFile], err)
	}
	delete(files, "/srv/keys/secrets.yaml")
	if _, err := ReadKeys(hosttest.New(t, files)); err == nil {
		t.Error("the keys count as whole without it")
	}
}

func TestTheKeyForSecretsGoesWhereTheAPIServerWillReadIt(t *testing.T) {
	for flag, want := range map[string][2]string{"": {encryptionFile, "shared"}, "/new": {"/new", "shared"}, "/mine": {"/mine", "mine"}} {
		h, s := hosttest.New(t, map[string]string{"/mine": "mine"}), testNode().Settings
		s.APIServerExtraArgs = map[string]string{EncryptionFlag: flag}
		err := Keys{CAFile: []byte("ca"), EncryptionKey: []byte("shared")}.Write(h, s)
		if files := hosttest.Files(t, h); err != nil || files[want[0]] != want[1] || files[CAFile] != "ca" {
			t.Errorf("%q: got %v (%v)", flag, files, err)
		}
	}
}

func TestAnEmptyFlagTurnsEncryptionOff(t *testing.T) {
	s := testNode().Settings
	s.KubeEncryptSecretData, s.APIServerExtraArgs = true, map[string]string{EncryptionFlag: ""}
	if path := WantedEncryptionPath(s); path != "" {
		t.Errorf("the API server is said to read %s", path)
	}
}
