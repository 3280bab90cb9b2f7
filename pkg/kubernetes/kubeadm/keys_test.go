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
