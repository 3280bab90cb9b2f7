package containerd

import (
	"bytes"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
)

const registryDir = "/etc/containerd/certs.d"

type registryHost struct {
	Capabilities []string       `toml:"capabilities,omitempty"`
	SkipVerify   bool           `toml:"skip_verify,omitempty"`
	OverridePath bool           `toml:"override_path,omitempty"`
	CA           []string       `toml:"ca,omitempty"`
	Client       any            `toml:"client,omitempty"`
	Header       map[string]any `toml:"header,omitempty"`
}

// hostsFile renders one hosts.toml. Each mirror is encoded alone, since containerd tries them in the file's order.
func hostsFile(registry settings.RegistryMirrors) ([]byte, error) {
	text := []byte("# Written by Pinion.\n")
	parts := []any{struct {
		Server string `toml:"server,omitempty"`
	}{registry.Server}}
	for _, m := range registry.Mirrors {
		parts = append(parts, map[string]any{"host": map[string]registryHost{m.Host: {m.Capabilities, m.SkipVerify, m.OverridePath, m.CA, m.Client, m.Header}}})
	}
	for _, part := range parts {
		encoded, err := toml.Marshal(part)
		if err != nil {
			return nil, err
		}
		text = append(text, bytes.TrimPrefix(encoded, []byte("[host]\n"))...)
	}
	return text, nil
}

// writeRegistries needs no restart: containerd reads these files at each pull.
func writeRegistries(h *host.Host, s settings.Host) error {
	registries := map[string]settings.RegistryMirrors{}
	path := func(prefix string) string {
		return filepath.Join(registryDir, catalog.RegistryOf(prefix), "hosts.toml")
	}
	for _, registry := range s.InsecureRegistries() {
		registries[path(registry)] = settings.RegistryMirrors{Server: "http://" + registry, Mirrors: []settings.Mirror{{Host: "https://" + registry, SkipVerify: true}}}
	}
	for name, address := range s.ContainerdInsecureRegistries {
		registries[path(name)] = settings.RegistryMirrors{Server: address, Mirrors: []settings.Mirror{{Host: address, SkipVerify: true}}}
	}
	for _, registry := range s.ContainerdRegistriesMirrors {
		registries[path(registry.Prefix)] = registry
	}
	for _, file := range slices.Sorted(maps.Keys(registries)) {
		text, err := hostsFile(registries[file])
		if err != nil {
			return err
		}
		if _, err := h.WriteSecret(file, text); err != nil { // A header may hold a token.
			return err
		}
	}
	owned, err := h.Owned()
	for _, file := range owned {
		if _, wanted := registries[file]; !wanted && strings.HasPrefix(file, registryDir) {
			if _, err := h.Restore(file); err != nil {
				return err
			}
		}
	}
	return err
}
