package settings

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"

	"pinion/pkg/config/catalog"
)

// Engine holds the container engine and the registries that it pulls from.
type Engine struct {
	ContainerManager      string `json:"container_manager" choices:"containerd,crio,docker" doc:"The engine to install on a bare host. Unset, it is the one that the host runs, else containerd."`
	DeployContainerEngine bool   `json:"deploy_container_engine" default:"true" doc:"false uses the host's engine as it is."`
	CRISocket             string `json:"cri_socket" format:"socket" doc:"The engine's CRI endpoint, where it is not the usual one."`

	ContainerdRegistriesMirrors []RegistryMirrors `json:"containerd_registries_mirrors" secret:"true" doc:"Mirrors for containerd: a list of prefix, server and mirrors (host, capabilities, skip_verify, override_path, ca, client, header)."`
	ContainerdRegistryAuth      []RegistryAuth    `json:"containerd_registry_auth" secret:"true" doc:"Credentials for containerd: a list of registry with username and password, or auth."`
	DockerInsecureRegistries    []string          `json:"docker_insecure_registries" format:"word" doc:"Registries that Docker reaches without verified TLS."`
	DockerRegistryMirrors       []string          `json:"docker_registry_mirrors" format:"url" doc:"Mirrors of Docker Hub."`
	CRIOInsecureRegistries      []string          `json:"crio_insecure_registries" format:"word" doc:"Registries that CRI-O reaches without verified TLS."`
}

// RegistryMirrors lists the mirrors of one registry.
type RegistryMirrors struct {
	Prefix  string   `json:"prefix" format:"registry"`
	Server  string   `json:"server,omitempty"`
	Mirrors []Mirror `json:"mirrors"`
}

// Mirror is one host entry of containerd's hosts.toml.
type Mirror struct {
	Host         string   `json:"host"`
	Capabilities []string `json:"capabilities,omitempty"`
	SkipVerify   bool     `json:"skip_verify,omitempty"`
	OverridePath bool     `json:"override_path,omitempty"`
	CA           []string `json:"ca,omitempty"`
	// Client and Header take each of the shapes that hosts.toml allows.
	Client any            `json:"client,omitempty"`
	Header map[string]any `json:"header,omitempty"`
}

// RegistryAuth is the login for one registry.
type RegistryAuth struct {
	Registry string `json:"registry"`
	Username string `json:"username,omitempty"`
	Password string `json:"password,omitempty" secret:"true"`
	Auth     string `json:"auth,omitempty" secret:"true"`
}

func (h *Host) validateRegistries(r *report) {
	if (h.RegistryUsername == "") != (h.RegistryPassword == "") && !r.refused("registry_username", "registry_password") {
		r.refuse("registry_password", "a login needs both this and registry_username", "set both or neither")
	}
	if h.RegistryUsername != "" && h.RegistryHost == "" && !r.refused("registry_host") {
		r.refuse("registry_username", "there is no registry_host to log in to", "set registry_host")
	}
	for i, m := range h.ContainerdRegistriesMirrors {
		if m.Prefix == "" || slices.ContainsFunc(m.Mirrors, func(m Mirror) bool { return m.Host == "" }) {
			r.refuse("containerd_registries_mirrors", fmt.Sprintf("item %d lacks its prefix or a mirror's host", i+1),
				"write it like {prefix: docker.io, mirrors: [{host: https://mirror.example.com}]}")
		}
	}
	for i, a := range h.ContainerdRegistryAuth {
		if a.Registry == "" || (a.Auth == "" && a.Username == "") {
			r.refuse("containerd_registry_auth", fmt.Sprintf("item %d is incomplete", i+1), "give registry, with username and password or with auth")
		}
	}
}

// Logins maps each registry host that has a login to base64 of "user:password".
func (h Host) Logins() map[string]string {
	logins := map[string]string{}
	encode := func(user, password string) string {
		return base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
	}
	if h.RegistryHost != "" && h.RegistryUsername != "" {
		logins[catalog.RegistryOf(h.RegistryHost)] = encode(h.RegistryUsername, h.RegistryPassword)
	}
	for _, auth := range h.ContainerdRegistryAuth {
		logins[catalog.RegistryOf(auth.Registry)] = cmp.Or(auth.Auth, encode(auth.Username, auth.Password))
	}
	return logins
}
