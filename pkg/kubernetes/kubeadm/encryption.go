package kubeadm

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"slices"
	"time"

	"gopkg.in/yaml.v3"

	"pinion/pkg/base/problem"
	"pinion/pkg/base/render"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/apiserver"
	"pinion/pkg/kubernetes/staticpod"
)

const (
	encryptionFile = apiserver.Dir + "/encryption.yaml"
	// EncryptionFlag is the API server's flag that turns encryption of Secrets on.
	EncryptionFlag = "encryption-provider-config"
	// PlainText stands for the key of an API server that does not encrypt.
	PlainText = "identity"

	// noEncryption lets each API server take the flag before any writes what another could not read.
	noEncryption = "apiVersion: apiserver.config.k8s.io/v1\nkind: EncryptionConfiguration\nresources: [{resources: [secrets], providers: [{identity: {}}]}]\n"
)

// OwnEncryptionProblem is why a running cluster cannot take the operator's EncryptionConfiguration.
var OwnEncryptionProblem = problem.Problem{Variable: "kube_kubeadm_apiserver_extra_args", Fix: "remove it, and set kube_encrypt_secret_data",
	Message: "has " + EncryptionFlag + ", but the cluster runs without encryption, and one API server would write what the others cannot read"}

// WantedEncryptionPath is where an API server with these settings reads its EncryptionConfiguration, or "".
func WantedEncryptionPath(s settings.Host) string {
	if own, given := s.APIServerExtraArgs[EncryptionFlag]; given || !s.KubeEncryptSecretData {
		return own
	}
	return encryptionFile
}

// KeepsKeys reports whether the keys of Secrets are Pinion's to make.
func KeepsKeys(s settings.Host) bool {
	return s.KubeEncryptSecretData && WantedEncryptionPath(s) == encryptionFile
}

// prepareEncryption never stands in for a file that the API server has had and lost.
func prepareEncryption(h *host.Host, s settings.Host) (err error) {
	if KeepsKeys(s) && !h.Exists(encryptionFile) && staticpod.Read(h, staticpod.APIServer).Flags()[EncryptionFlag] == "" {
		_, err = h.As(owner).WriteSecret(encryptionFile, []byte(noEncryption))
	}
	return err
}

// firstEncryptionKey has a cluster's only API server encrypt from its start.
func firstEncryptionKey(h *host.Host, s settings.Host) error {
	if text, _ := h.ReadOptional(encryptionFile); !KeepsKeys(s) || string(text) != noEncryption {
		return nil
	}
	text, err := render.Template(templates, "encryption.yaml", NewSecretKey().Secret)
	if err == nil {
		_, err = h.As(owner).WriteSecret(encryptionFile, text)
	}
	return err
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

// SecretKey encrypts Secrets. It is a secret.
type SecretKey struct {
	Name   string `json:"name"`
	Secret string `json:"secret"`
}

// NewSecretKey names the key after the time, and so that no other has its name.
func NewSecretKey() SecretKey {
	secret := make([]byte, 32)
	_, _ = rand.Read(secret) // It never fails.
	return SecretKey{Name: "key-" + time.Now().UTC().Format("20060102T150405Z") + "-" + rand.Text()[:4], Secret: base64.StdEncoding.EncodeToString(secret)}
}

// encryption is an EncryptionConfiguration. What the operator has added to it stays.
type encryption struct {
	Resources []struct {
		Resources []string
		Providers []provider
	}
	Rest map[string]any `yaml:",inline"`
}

// provider has one kind as its key.
type provider map[string]struct {
	Keys []SecretKey    `yaml:",omitempty"`
	Rest map[string]any `yaml:",inline"`
}

// writesWith gives kind:name, as the API server marks what it stores.
func (p provider) writesWith() string {
	for kind, config := range p {
		if len(config.Keys) > 0 {
			return kind + ":" + config.Keys[0].Name
		} else if kind == "kms" {
			return fmt.Sprint("kms:", config.Rest["name"])
		}
	}
	return PlainText
}

// readEncryption returns the file, and the providers in it that serve Secrets.
func readEncryption(h *host.Host) (config encryption, providers *[]provider, err error) {
	text, err := h.ReadFile(encryptionFile)
	if err != nil {
		return config, nil, err
	}
	if yaml.Unmarshal(text, &config) == nil { // The parser's own words may quote a key.
		for i, entry := range config.Resources {
			if len(entry.Providers) > 0 && slices.ContainsFunc(entry.Resources, func(name string) bool { return name == "secrets" || name == "*." || name == "*.*" }) {
				return config, &config.Resources[i].Providers, nil
			}
		}
	}
	return config, nil, fmt.Errorf("%s is no EncryptionConfiguration for Secrets. Fix: copy it from another control plane, or from a backup", encryptionFile)
}

// WritingKey names the key with which this host's API server is set to store Secrets. It is "" where its file is not
// Pinion's, or cannot be read.
func WritingKey(h *host.Host) string {
	flag := staticpod.Read(h, staticpod.APIServer).Flags()[EncryptionFlag]
	if _, providers, err := readEncryption(h); flag == encryptionFile && err == nil {
		return (*providers)[0].writesWith()
	} else if flag == "" {
		return PlainText
	}
	return ""
}

// UseKey lets the API server read with a key or, if it writes, also write with it. Every earlier key stays, for the
// snapshots that need it. With no key, the API server only takes up a change that an interrupted run has made.
func UseKey(h *host.Host, endpoint string, key *SecretKey, writes bool) error {
	if staticpod.Read(h, staticpod.APIServer).Flags()[EncryptionFlag] != encryptionFile {
		return fmt.Errorf("the API server does not read %s yet. Fix: run cluster.yml", encryptionFile)
	}
	config, providers, err := readEncryption(h)
	if err != nil {
		return err
	}
	changed := false
	if key != nil {
		added := provider{"secretbox": {Keys: []SecretKey{*key}}}
		others := slices.DeleteFunc(*providers, func(p provider) bool { return p.writesWith() == added.writesWith() })
		if *providers = slices.Concat(others, []provider{added}); writes {
			*providers = slices.Concat([]provider{added}, others)
		}
		if changed, err = h.As(owner).WriteSecret(encryptionFile, documents(config)); err != nil {
			return err
		}
	}
	if !changed && !staticpod.StartedBefore(h, endpoint, staticpod.APIServer, encryptionFile) {
		return nil
	}
	if err := staticpod.Restart(h, endpoint, staticpod.APIServer); err != nil {
		return err
	}
	return AwaitAPI(h)
}
