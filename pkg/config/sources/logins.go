package sources

import (
	"encoding/base64"
	"strings"

	"pinion/pkg/config/settings"
)

// Logins maps each registry host that has a login to base64 of "user:password", as Docker's config has it.
func Logins(s settings.Host) map[string]string {
	logins := map[string]string{}
	encode := func(user, password string) string {
		return base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
	}
	if s.RegistryHost != "" && s.RegistryUsername != "" {
		logins[Registry(s.RegistryHost)] = encode(s.RegistryUsername, s.RegistryPassword)
	}
	for _, auth := range s.ContainerdRegistryAuth {
		if logins[Registry(auth.Registry)] = auth.Auth; auth.Auth == "" {
			logins[Registry(auth.Registry)] = encode(auth.Username, auth.Password)
		}
	}
	return logins
}

// Registry returns the host of an image, a repository or a registry's URL.
func Registry(reference string) string {
	if _, rest, found := strings.Cut(reference, "://"); found {
		reference = rest
	}
	registry, _, _ := strings.Cut(reference, "/")
	return registry
}

// Insecure lists the registries that are reached over plain HTTP on every engine.
func Insecure(s settings.Host) []string {
	if s.RegistryInsecure && s.RegistryHost != "" {
		return []string{Registry(s.RegistryHost)}
	}
	return nil
}
