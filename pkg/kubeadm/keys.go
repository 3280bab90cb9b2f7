package kubeadm

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"slices"

	"pinion/pkg/host"
	"pinion/templates"
)

// PKIDir is where kubeadm keeps certificates.
const PKIDir = "/etc/kubernetes/pki"

// CAFile is the cluster's CA certificate.
const CAFile = PKIDir + "/ca.crt"

// keyFiles are the files that every control plane shares. kubeadm derives all other certificates from them.
var keyFiles = []string{
	CAFile, PKIDir + "/ca.key", PKIDir + "/sa.pub", PKIDir + "/sa.key", PKIDir + "/front-proxy-ca.crt", PKIDir + "/front-proxy-ca.key",
	PKIDir + "/etcd/ca.crt", PKIDir + "/etcd/ca.key", encryptionFile,
}

// Keys maps each shared file's path to its content. It is a secret.
type Keys map[string][]byte

// ReadKeys returns a control plane's shared keys.
func ReadKeys(h *host.Host) (Keys, error) {
	keys := Keys{}
	for _, path := range keyFiles {
		data, err := h.ReadOptional(path)
		if err != nil {
			return nil, err
		}
		if data != nil {
			keys[path] = data
		} else if path != encryptionFile {
			return nil, fmt.Errorf("%s is missing, so this is no kubeadm control plane with a stacked etcd", path)
		}
	}
	return keys, nil
}

// Write puts the keys on a host.
func (k Keys) Write(h *host.Host) error {
	for path := range k {
		if !slices.Contains(keyFiles, path) {
			return fmt.Errorf("%s is not one of a cluster's keys", path)
		}
	}
	for _, path := range keyFiles {
		if data, ok := k[path]; ok {
			if _, err := h.As(owner).WriteSecret(path, data); err != nil {
				return err
			}
		}
	}
	return nil
}

func ensureEncryptionKey(h *host.Host, n Node) error {
	if !n.Settings.KubeEncryptSecretData || h.Exists(encryptionFile) {
		return nil
	}
	key := make([]byte, 32)
	_, _ = rand.Read(key) // It never fails.
	text, err := templates.Render("kubeadm/encryption.yaml", base64.StdEncoding.EncodeToString(key))
	if err == nil {
		_, err = h.As(owner).WriteSecret(encryptionFile, text)
	}
	return err
}
