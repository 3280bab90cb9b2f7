package backup

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"pinion/pkg/base/problem"
	"pinion/pkg/kubernetes/kubeadm"
)

// plainText is the provider that does not encrypt.
const plainText = "identity"

// KeyThatOpens reads the prefix k8s:enc:PROVIDER:VERSION:NAME: that the API server puts before what it has encrypted.
func KeyThatOpens(key, value []byte) string {
	if rest, encrypted := bytes.CutPrefix(value, []byte("k8s:enc:")); encrypted {
		if parts := bytes.SplitN(rest, []byte(":"), 4); len(parts) == 4 {
			return string(parts[0]) + ":" + string(parts[2])
		}
	}
	if value != nil && bytes.HasPrefix(key, []byte("/registry/secrets/")) {
		return plainText
	}
	return ""
}

// keyring returns the secrets in an EncryptionConfiguration, by provider:name. One name may have several.
func keyring(config []byte) (map[string][]string, error) {
	if config == nil {
		return map[string][]string{plainText: {""}}, nil
	}
	var parsed struct {
		Resources []struct {
			Providers []map[string]struct {
				Name string
				Keys []struct{ Name, Secret string }
			}
		}
	}
	if yaml.Unmarshal(config, &parsed) != nil {
		// The parser's own words may quote a key.
		return nil, errors.New("it is no valid EncryptionConfiguration")
	}
	ring := map[string][]string{}
	for _, resource := range parsed.Resources {
		for _, providers := range resource.Providers {
			for kind, provider := range providers {
				if kind == plainText || kind == "kms" {
					ring[strings.TrimSuffix(kind+":"+provider.Name, ":")] = []string{""}
				}
				for _, key := range provider.Keys {
					// The name is cut as KeyThatOpens cuts it.
					name, _, _ := strings.Cut(key.Name, ":")
					ring[kind+":"+name] = append(ring[kind+":"+name], key.Secret)
				}
			}
		}
	}
	return ring, nil
}

// KeyNames lists those of a cluster's keys that open Secrets, as KeyThatOpens names them.
func KeyNames(keys kubeadm.Keys) ([]string, error) {
	ring, err := keyring(keys[kubeadm.EncryptionKey])
	return append(slices.Sorted(maps.Keys(ring)), plainText), err
}

// Encrypted reports whether the snapshot holds anything that needs a key.
func (c Contents) Encrypted() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(c.KeyUse)), func(id string) bool { return id != plainText })
}

// OutsideKeys lists the keys in use that only a KMS has.
func (c Contents) OutsideKeys() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.KeyUse)), func(id string) bool { return !strings.HasPrefix(id, "kms:") })
}

// CheckEncryption refuses a backup that holds objects without the key that opens them.
func (b Backup) CheckEncryption() error {
	ring, err := keyring(b.Keys[kubeadm.EncryptionKey])
	if err != nil {
		return fmt.Errorf("the backup's %s: %w", kubeadm.EncryptionKey, err)
	}
	var problems problem.List
	for _, id := range slices.Sorted(maps.Keys(b.Contents.KeyUse)) {
		if id != plainText && ring[id] == nil {
			problems.Add("backup_file", "take a new backup, or copy an EncryptionConfiguration that has the key to "+keyPrefix+kubeadm.EncryptionKey+
				" and add that with tar --append", "the backup lacks the encryption key %s, which %d of its objects need", id, b.Contents.KeyUse[id])
		}
	}
	return problems.Err()
}

// KeysMissingFrom lists the keys that the snapshot needs and an API server with this EncryptionConfiguration lacks.
// nil stands for one that does not encrypt.
func (b Backup) KeysMissingFrom(config []byte) ([]string, error) {
	own, err := keyring(b.Keys[kubeadm.EncryptionKey])
	if err != nil {
		return nil, err
	}
	theirs, err := keyring(config)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(b.Contents.KeyUse)), func(id string) bool {
		return !slices.ContainsFunc(own[id], func(secret string) bool { return !slices.Contains(theirs[id], secret) })
	}), err
}
