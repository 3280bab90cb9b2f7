package kubeadm

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/apiserver"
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
			return nil, fmt.Errorf("%s is missing, so this is no kubeadm control plane that has the keys of its etcd", path)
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

// ReadJoinKeys adds the API server's other files. A control plane that joins starts on the flags that the cluster has so far,
// which may name other ones than the inventory does.
func ReadJoinKeys(h *host.Host) (Keys, error) {
	keys, err := ReadKeys(h)
	for _, path := range h.List(apiserver.Dir, apiserver.FilePattern) {
		if err == nil {
			keys[path], err = h.ReadFile(path)
		}
	}
	return keys, err
}

// Check refuses a set that lacks one of the keys that every cluster has.
func (k Keys) Check() error {
	if missing := slices.DeleteFunc(slices.Clone(keyFiles), func(path string) bool { return len(k[path]) > 0 }); len(missing) > 0 {
		return fmt.Errorf("it lacks %s", strings.Join(missing, ", "))
	}
	return nil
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
	others := maps.Clone(k)
	maps.DeleteFunc(others, func(path string, _ []byte) bool { return !apiserver.IsFile(path) })
	return writeSecrets(h.As(serverOwner), others)
}
