package engine

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"pinion/pkg/base/names"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine/driver"
	"pinion/pkg/kubernetes/kubelet"
)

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
	// Running lists the engines at work on a host whose kubelet names none. One counts even without its CRI adapter.
	Running []string `json:"running,omitempty"`

	CNIConfDir string   `json:"cni_conf_dir,omitempty"`
	CNIBinDirs []string `json:"cni_bin_dirs,omitempty"`
	// NetnsDir is empty for an engine whose namespaces are /proc/PID/ns/net.
	NetnsDir string `json:"netns_dir,omitempty"`
}

// Detect takes kubelet's endpoint (flag, then config) and confirms it with the CRI Version call. With no kubelet it
// asks the usual sockets. Another root is judged from its files alone.
func Detect(h *host.Host) Info {
	live := kubelet.Find(h)
	endpoint, evidence := live.Setting("container-runtime-endpoint", "containerRuntimeEndpoint")
	if endpoint == "" && (live.Running || len(live.Config) > 0) {
		endpoint, evidence = Named(kubeletsDefault).Traits().Endpoint, "kubelet names no endpoint, so it uses its default"
	}
	if endpoint == "" {
		return probe(h)
	}
	return At(h, endpoint, evidence)
}

// At describes the engine behind one endpoint. evidence says why that endpoint is the one to ask.
func At(h *host.Host, endpoint, evidence string) Info {
	info := Info{Endpoint: "unix://" + socketPath(endpoint), Evidence: evidence, Configured: nameOf(endpoint)}
	explain := Named(info.Configured).Explain
	if !h.Live() {
		if off := explain(h, endpoint, nil); off != "" {
			info.Evidence += "; but " + off
			return info
		}
		info.Name = info.Configured
		return info.with(Named(info.Name).Directories(h, info.Endpoint))
	}
	name, version, err := Ask(h.Ctx, endpoint)
	if err != nil {
		info.Evidence += fmt.Sprintf("; but %s is not a working CRI: %s", socketPath(endpoint), explain(h, endpoint, err))
		return info
	}
	if !slices.Contains(names.Engines, name) {
		info.Evidence += fmt.Sprintf("; but it answers as %q, which Pinion does not support", name)
		return info
	}
	info.Name, info.Configured, info.Version = name, name, version
	info.Evidence += ", confirmed by the CRI Version call"
	return info.with(Named(info.Name).Directories(h, info.Endpoint))
}

// Planned describes an engine as Pinion installs it, for check mode on a host that does not have it yet.
func Planned(name string) Info {
	return Info{Name: name, Configured: name, Endpoint: Named(name).Traits().Endpoint, Evidence: "to be installed"}.with(driver.Directories{})
}

// with adds the directories as the engine really has them. Whatever it does not tell keeps its usual value.
func (info Info) with(dirs driver.Directories) Info {
	info.CNIConfDir, info.CNIBinDirs = filepath.Clean(cmp.Or(dirs.CNIConfDir, "/etc/cni/net.d")), []string{"/opt/cni/bin"}
	if cmp.Or(dirs.CNIBinDirs...) != "" {
		info.CNIBinDirs = nil
		for _, dir := range dirs.CNIBinDirs {
			info.CNIBinDirs = append(info.CNIBinDirs, filepath.Clean(dir))
		}
	}
	if !Named(info.Name).Traits().NetnsByPID {
		info.NetnsDir = cmp.Or(dirs.NetnsDir, "/run/netns")
	}
	return info
}

// nameOf goes by the socket's name, and prefers an engine to the one that it runs on.
func nameOf(endpoint string) string {
	for _, d := range slices.Backward(All) {
		if name := d.Traits().Name; strings.Contains(filepath.Base(endpoint), name) {
			return name
		}
	}
	return ""
}

func probe(h *host.Host) Info {
	none := Info{Evidence: "no kubelet is configured"}
	if !h.Live() {
		return none
	}
	var found []Info
	for _, d := range All {
		t := d.Traits()
		// Asking an adapter's socket could start a stopped engine, which check mode must not do.
		if t.HasAdapter() && !h.Unit(t.Daemon).Active {
			continue
		}
		if h.Exists(socketPath(t.Endpoint)) {
			info := At(h, t.Endpoint, "the socket of "+t.Name+" exists")
			if none.Evidence += "; " + info.Evidence; info.Name != "" {
				found = append(found, info)
				none.Running = append(none.Running, info.Name)
				continue
			}
		}
		if t.HasAdapter() {
			none.Evidence += "; " + t.Title + " runs without " + strings.TrimSuffix(t.Unit, ".service")
			none.Running = append(none.Running, t.Name)
		}
	}
	if len(found) != 1 {
		return none
	}
	found[0].Running, found[0].Configured = none.Running, ""
	return found[0]
}
