package settings

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"

	"pinion/pkg/base/decode"
	"pinion/pkg/base/names"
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

// EngineTuning holds the tunings of the engines.
type EngineTuning struct {
	ContainerdInsecureRegistries    map[string]string `json:"containerd_insecure_registries,omitzero" to:"-" secret:"true" format:"url" doc:"Registries that containerd reaches without verified TLS: a map of name to URL."`
	ContainerdAdditionalRuntimes    []Runtime         `json:"containerd_additional_runtimes,omitzero" to:"-" secret:"true" doc:"More handlers for RuntimeClasses: a list of name, type and options. You install their programs."`
	ContainerdDefaultRuntime        string            `json:"containerd_default_runtime,omitzero" to:"-" format:"name" doc:"The handler of pods that name none: runc, or one of those."`
	ContainerdDebugLevel            string            `json:"containerd_debug_level,omitzero" to:"containerd:debug/level" choices:"trace,debug,info,warn,error,fatal,panic" doc:"How much containerd logs."`
	ContainerdDebugFormat           string            `json:"containerd_debug_format,omitzero" to:"containerd:debug/format" choices:"text,json" doc:"In which form."`
	ContainerdMetricsAddress        string            `json:"containerd_metrics_address,omitzero" to:"containerd:metrics/address" format:"listen" doc:"Where it serves metrics. Unset, it serves none."`
	ContainerdMetricsHistogram      *bool             `json:"containerd_metrics_grpc_histogram,omitzero" to:"containerd:metrics/grpc_histogram" doc:"Add the times of its requests to them."`
	ContainerdMaxRecvMessageSize    *int              `json:"containerd_grpc_max_recv_message_size,omitzero" to:"containerd:grpc/max_recv_message_size" min:"1" doc:"The largest request, in bytes."`
	ContainerdMaxSendMessageSize    *int              `json:"containerd_grpc_max_send_message_size,omitzero" to:"containerd:grpc/max_send_message_size" min:"1" doc:"The largest answer."`
	ContainerdMaxLogLineSize        *int              `json:"containerd_max_container_log_line_size,omitzero" to:"containerd:plugins/io.containerd.cri.v1.runtime/max_container_log_line_size" min:"-1" doc:"The length at which a container's log line is split. -1 is none."`
	ContainerdUnprivilegedPorts     *bool             `json:"containerd_enable_unprivileged_ports,omitzero" to:"containerd:plugins/io.containerd.cri.v1.runtime/enable_unprivileged_ports" doc:"Let any user in a pod listen below port 1024."`
	ContainerdUnprivilegedICMP      *bool             `json:"containerd_enable_unprivileged_icmp,omitzero" to:"containerd:plugins/io.containerd.cri.v1.runtime/enable_unprivileged_icmp" doc:"Let any user in a pod ping."`
	ContainerdDisableAppArmor       *bool             `json:"containerd_disable_apparmor,omitzero" to:"containerd:plugins/io.containerd.cri.v1.runtime/disable_apparmor" doc:"Run containers without AppArmor."`
	ContainerdDisableHugetlb        *bool             `json:"containerd_disable_hugetlb_controller,omitzero" to:"containerd:plugins/io.containerd.cri.v1.runtime/disable_hugetlb_controller" doc:"Set no limit of hugepages on a container."`
	ContainerdEnableCDI             *bool             `json:"enable_cdi,omitzero" to:"containerd:plugins/io.containerd.cri.v1.runtime/enable_cdi" doc:"Let containerd give containers the devices that CDI files describe."`
	ContainerdPullProgressTimeout   *Duration         `json:"containerd_image_pull_progress_timeout,omitzero" to:"containerd:plugins/io.containerd.cri.v1.images/image_pull_progress_timeout" doc:"How long a pull may stand still."`
	ContainerdDiscardUnpackedLayers *bool             `json:"containerd_discard_unpacked_layers,omitzero" to:"containerd:plugins/io.containerd.cri.v1.images/discard_unpacked_layers" doc:"Delete an image's compressed layers once they are unpacked."`
	CRIOLogLevel                    string            `json:"crio_log_level,omitzero" to:"crio:runtime/log_level" choices:"trace,debug,info,warn,error,fatal,panic" doc:"How much CRI-O logs."`
	CRIOMetrics                     *bool             `json:"crio_enable_metrics,omitzero" to:"crio:metrics/enable_metrics" doc:"Have it serve metrics, on the host's loopback."`
	CRIOMetricsPort                 *int              `json:"crio_metrics_port,omitzero" to:"crio:metrics/metrics_port" min:"1" max:"65535" doc:"Their port."`
	CRIOPullProgressTimeout         *Duration         `json:"crio_pull_progress_timeout,omitzero" to:"crio:image/pull_progress_timeout" doc:"How long a pull may stand still."`
	CRIOCapabilities                []string          `json:"crio_default_capabilities,omitzero" to:"crio:runtime/default_capabilities" format:"word" doc:"The capabilities that a container has without asking."`
	CRIOSeccompProfile              string            `json:"crio_seccomp_profile,omitzero" to:"crio:runtime/seccomp_profile" format:"path" doc:"A file on the host with the profile RuntimeDefault."`
	DockerLogOpts                   string            `json:"docker_log_opts,omitzero" to:"-" doc:"How Docker rotates containers' logs, as in --log-opt max-size=50m --log-opt max-file=5. A change drains the node."`
}

// Runtime is a handler of containerd's. Kubespray's Engine and Root have no meaning in containerd 2.
type Runtime struct {
	Name     string            `json:"name" format:"name"`
	Type     string            `json:"type" format:"word"`
	Options  map[string]string `json:"options,omitempty"`
	Engine   string            `json:"engine,omitempty"`
	Root     string            `json:"root,omitempty"`
	BaseSpec string            `json:"base_runtime_spec,omitempty"`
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

// PreferStaticBuilds is for a host with an old glibc. A file that the inventory names is the operator's choice.
func (h *Host) PreferStaticBuilds() {
	h.ContainerdStatic = h.ContainerdStatic || !h.IsSet("containerd_static_binary") && h.ContainerdDownloadURL+h.ContainerdChecksum == ""
}

// ownEngine starts the names of the variables that only one engine reads.
var ownEngine = map[string]string{"containerd_": names.Containerd, "enable_cdi": names.Containerd, "docker_": names.Docker, "crio_": names.CRIO}

func (h *Host) validateEngineTuning(r *report) {
	for _, name := range h.Explicit {
		for prefix, engine := range ownEngine {
			if strings.HasPrefix(name, prefix) && engine != cmp.Or(h.ContainerManager, engine) && byName()[name].To != "" {
				byName()[name].in(h, nil).SetZero()
			}
		}
	}
	for name, address := range h.ContainerdInsecureRegistries {
		if !decode.Fits("registry", name) || address == "" {
			r.refuse("containerd_insecure_registries", decode.Show(name, false)+" is not a registry with its URL",
				`write it like {"registry.example.com:5000": "http://registry.example.com:5000"}`)
		}
	}
	taken := []string{"runc"}
	for i, runtime := range h.ContainerdAdditionalRuntimes {
		if runtime.Name == "" || runtime.Type == "" || slices.Contains(taken, runtime.Name) {
			r.refuse("containerd_additional_runtimes", fmt.Sprintf("item %d lacks a type, or a name of its own", i+1), "write it like {name: kata, type: io.containerd.kata.v2}")
		} else if taken = append(taken, runtime.Name); runtime.BaseSpec != "" {
			r.cannotBuild("containerd_additional_runtimes", "a runtime with a base_runtime_spec", "remove that key")
		}
	}
	if name := h.ContainerdDefaultRuntime; name != "" && !slices.Contains(taken, name) {
		r.cannotBuild("containerd_default_runtime", "the handler "+name+", which it does not define", "add it to containerd_additional_runtimes")
	}
	if _, ok := h.DockerLogging(); !ok {
		r.cannotBuild("docker_log_opts", "other log options than a max-size and a max-file", "remove it, and put them in /etc/docker/daemon.json")
		h.DockerLogOpts = "" // Another driver's options may hold a token.
	}
}

// logOption is one that Docker is sure to start with. It judges the others only at its start, when the node is already down.
var logOption = regexp.MustCompile(`^(max-size=[1-9]\d*[kmgKMG]?|max-file=[1-9]\d*)$`)

// DockerLogging returns docker_log_opts as keys of daemon.json.
func (t EngineTuning) DockerLogging() (keys map[string]any, ok bool) {
	flags, options := pflag.NewFlagSet("", pflag.ContinueOnError), map[string]any{}
	flags.SetOutput(io.Discard)
	driver, items := flags.String("log-driver", "json-file", ""), flags.StringArray("log-opt", nil, "")
	words, err := shellquote.Split(t.DockerLogOpts)
	if ok = err == nil && flags.Parse(words) == nil && flags.NArg() == 0 && *driver == "json-file"; !ok || len(*items) == 0 {
		return nil, ok
	}
	for _, item := range *items {
		name, value, _ := strings.Cut(item, "=")
		options[name], ok = value, ok && logOption.MatchString(item)
	}
	if !ok || options["max-size"] == nil {
		return nil, false
	}
	return map[string]any{"log-driver": *driver, "log-opts": options}, true
}
