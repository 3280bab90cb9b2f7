package kubeadm

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"pinion/pkg/base/render"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/staticpod"
)

// PKIDir is where kubeadm keeps certificates.
const PKIDir = "/etc/kubernetes/pki"

// CAFile is the cluster's CA certificate.
const CAFile = PKIDir + "/ca.crt"

// EncryptionKey is the name in Keys of the API server's EncryptionConfiguration, wherever a host keeps it.
const EncryptionKey = encryptionFile

// keyFiles are the files that every control plane shares. kubeadm derives all other certificates from them.
var keyFiles = []string{
	CAFile, PKIDir + "/ca.key", PKIDir + "/sa.pub", PKIDir + "/sa.key", PKIDir + "/front-proxy-ca.crt", PKIDir + "/front-proxy-ca.key",
	PKIDir + "/etcd/ca.crt", PKIDir + "/etcd/ca.key",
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
		if keys[path] = data; data == nil {
			return nil, fmt.Errorf("%s is missing, so this is no kubeadm control plane with a stacked etcd", path)
		}
	}
	if path := staticpod.ReadEvenIfStopped(h, staticpod.APIServer).HostPath(EncryptionFlag); path != "" {
		data, err := h.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("reading the API server's --%s: %w", EncryptionFlag, err)
		}
		keys[EncryptionKey] = data
	}
	return keys, nil
}

// Check refuses a set that lacks one of the keys that every cluster has.
func (k Keys) Check() error {
	if missing := slices.DeleteFunc(slices.Clone(keyFiles), func(path string) bool { return len(k[path]) > 0 }); len(missing) > 0 {
		return fmt.Errorf("it lacks %s", strings.Join(missing, ", "))
	}
	return nil
}

// WantedEncryptionPath is where an API server with these settings reads its EncryptionConfiguration, or "".
func WantedEncryptionPath(s settings.Host) string {
	if own, given := s.APIServerExtraArgs[EncryptionFlag]; given || !s.KubeEncryptSecretData {
		return own
	}
	return encryptionFile
}

// Write puts the keys on a host. An EncryptionConfiguration that the operator has put there stays.
func (k Keys) Write(h *host.Host, s settings.Host) error {
	for _, name := range append(slices.Clone(keyFiles), EncryptionKey) {
		path := name
		if name == EncryptionKey {
			path = cmp.Or(WantedEncryptionPath(s), name)
		}
		if data, given := k[name]; given && (path == name || !h.Exists(path)) {
			if _, err := h.As(owner).WriteSecret(path, data); err != nil {
				return err
			}
		}
	}
	return nil
}

// ReplaceEncryption gives the API server another EncryptionConfiguration. The old one stays beside it with the suffix,
// since its keys have written data.
func ReplaceEncryption(h *host.Host, path, suffix string, config []byte) error {
	h = h.As(owner)
	old, err := h.ReadOptional(path)
	if old != nil {
		_, err = h.WriteSecret(path+suffix, old)
	}
	if err == nil {
		_, err = h.WriteSecret(path, config)
	}
	return err
}

func ensureEncryptionKey(h *host.Host, n Node) error {
	if !n.Settings.KubeEncryptSecretData || h.Exists(encryptionFile) {
		return nil
	}
	key := make([]byte, 32)
	_, _ = rand.Read(key) // It never fails.
	text, err := render.Template(templates, "encryption.yaml", base64.StdEncoding.EncodeToString(key))
	if err == nil {
		_, err = h.As(owner).WriteSecret(encryptionFile, text)
	}
	return err
}
