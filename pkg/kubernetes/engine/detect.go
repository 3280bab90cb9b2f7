package engine

import (
	"fmt"
	"path/filepath"
	"strings"

	"pinion/pkg/base/names"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/kubelet"
)

// Endpoints are the engines' usual CRI sockets.
var Endpoints = map[string]string{
	names.Containerd: "unix:///run/containerd/containerd.sock",
	names.CRIO:       "unix:///run/crio/crio.sock",
	names.Docker:     "unix:///run/cri-dockerd.sock",
}

// Info is what detection found.
type Info struct {
	// Name is empty where no engine works.
	Name     string `json:"name"`
	Endpoint string `json:"endpoint"`
	Version  string `json:"version"`
	// Evidence says how the name was found, or why there is none.
	Evidence string `json:"evidence"`
	// Configured is the engine that kubelet's endpoint stands for, working or not.
	Configured string `json:"configured,omitempty"`
	// Running lists the engines at work on a host whose kubelet names none. Docker counts even without cri-dockerd.
	Running []string `json:"running,omitempty"`

	CNIConfDir string   `json:"cni_conf_dir,omitempty"`
	CNIBinDirs []string `json:"cni_bin_dirs,omitempty"`
	// NetnsDir is empty for Docker, whose namespaces are /proc/PID/ns/net.
	NetnsDir string `json:"netns_dir,omitempty"`
}

// Detect takes kubelet's endpoint (flag, then config) and confirms it with the CRI Version call. With no kubelet it
// asks the usual sockets. Another root is judged from its files alone.
func Detect(h *host.Host) Info {
	live := kubelet.Find(h)
	endpoint, evidence := live.Setting("container-runtime-endpoint", "containerRuntimeEndpoint")
	if endpoint == "" && (live.Running || len(live.Config) > 0) {
		endpoint, evidence = Endpoints[names.Containerd], "kubelet names no endpoint, so it uses its default"
	}
	if endpoint == "" {
		return probe(h)
	}
	return At(h, endpoint, evidence)
}

// At describes the engine behind one endpoint. evidence says why that endpoint is the one to ask.
func At(h *host.Host, endpoint, evidence string) Info {
	info := Info{Endpoint: "unix://" + socketPath(endpoint), Evidence: evidence, Configured: nameOf(endpoint)}
	if !h.Live() {
		if file := criDisabledIn(h); file != "" && info.Configured == names.Containerd {
			info.Evidence += "; but " + file + " has cri in disabled_plugins"
			return info
		}
		info.Name = info.Configured
		return withPaths(h, info)
	}
	name, version, err := Ask(h.Ctx, endpoint)
	if err != nil {
		info.Evidence += fmt.Sprintf("; but %s is not a working CRI: %s", socketPath(endpoint), diagnose(h, endpoint, err))
		return info
	}
	if Endpoints[name] == "" {
		info.Evidence += fmt.Sprintf("; but it answers as %q, which Pinion does not support", name)
		return info
	}
	info.Name, info.Configured, info.Version = name, name, version
	info.Evidence += ", confirmed by the CRI Version call"
	return withPaths(h, info)
}

// Planned describes an engine as Pinion installs it, for check mode on a host that does not have it yet.
func Planned(name string) Info {
	return usualPaths(Info{Name: name, Configured: name, Endpoint: Endpoints[name], Evidence: "to be installed"})
}

func nameOf(endpoint string) string {
	switch socket := filepath.Base(endpoint); {
	case strings.Contains(socket, "docker"):
		return names.Docker
	case strings.Contains(socket, "crio"):
		return names.CRIO
	case strings.Contains(socket, "containerd"):
		return names.Containerd
	}
	return ""
}

func probe(h *host.Host) Info {
	none := Info{Evidence: "no kubelet is configured"}
	if !h.Live() {
		return none
	}
	var found []Info
	for _, name := range names.Engines {
		// Asking cri-dockerd's socket could start a stopped Docker, which check mode must not do.
		if name == names.Docker && !h.Unit("docker.service").Active {
			continue
		}
		if h.Exists(socketPath(Endpoints[name])) {
			info := At(h, Endpoints[name], "the socket of "+name+" exists")
			if none.Evidence += "; " + info.Evidence; info.Name != "" {
				found = append(found, info)
				none.Running = append(none.Running, info.Name)
				continue
			}
		}
		if name == names.Docker {
			none.Evidence += "; Docker runs without cri-dockerd"
			none.Running = append(none.Running, name)
		}
	}
	if len(found) != 1 {
		return none
	}
	found[0].Running, found[0].Configured = none.Running, ""
	return found[0]
}
