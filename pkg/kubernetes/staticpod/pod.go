// Package staticpod reads the control plane's static pods, and follows them through a change. It needs no API server.
package staticpod

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"pinion/pkg/host"
	"pinion/pkg/kubernetes/kubelet"
)

// The components. Each pod is named as its container.
const (
	Etcd              = "etcd"
	APIServer         = "kube-apiserver"
	ControllerManager = "kube-controller-manager"
	Scheduler         = "kube-scheduler"
	KubeVIP           = "kube-vip"
)

// Components are kubeadm's, in the order in which they start.
var Components = []string{Etcd, APIServer, ControllerManager, Scheduler}

const (
	// Dir holds the manifests.
	Dir = "/etc/kubernetes/manifests"
	// RestoreOwner has the manifests on its ledger while a restore keeps them away from kubelet.
	RestoreOwner = "restore"
	// PatchesAnnotation has a digest of the pod's kubeadm_patches.
	PatchesAnnotation = "pinion.io/patches"
)

// Path is that of a component's manifest.
func Path(name string) string { return Dir + "/" + name + ".yaml" }

// Pod is what a manifest says of its first container, as far as drift and health are judged by it.
// The zero value stands for no such pod.
type Pod struct {
	Image         string
	Command, Args []string
	Env           []struct{ Name, Value string }
	Ports         []struct {
		Name   string
		Number string `yaml:"containerPort"`
	}
	Mounts []struct {
		Name     string
		Path     string `yaml:"mountPath"`
		SubPath  string `yaml:"subPath"`
		ReadOnly bool   `yaml:"readOnly"`
	} `yaml:"volumeMounts"`
	Liveness  probe `yaml:"livenessProbe"`
	Readiness probe `yaml:"readinessProbe"`

	// Patches is the manifest's PatchesAnnotation.
	Patches string `yaml:"-"`
	// hostPaths maps directories and files in the container to those on the host.
	hostPaths map[string]string
}

type probe struct {
	Get struct{ Scheme, Host, Port, Path string } `yaml:"httpGet"`
}

// Spec is the spec of a pod, or of a workload's template.
type Spec struct {
	Containers []Pod
	Volumes    []struct {
		Name     string
		HostPath struct{ Path string } `yaml:"hostPath"`
	}
}

// Pod returns the spec's first container.
func (s Spec) Pod() Pod {
	if len(s.Containers) == 0 {
		return Pod{}
	}
	pod := s.Containers[0]
	pod.hostPaths = map[string]string{}
	for _, mount := range pod.Mounts {
		for _, volume := range s.Volumes {
			if volume.Name == mount.Name && volume.HostPath.Path != "" {
				pod.hostPaths[filepath.Clean(mount.Path)] = filepath.Join(volume.HostPath.Path, mount.SubPath)
			}
		}
	}
	return pod
}

// Parse gives the zero value for text that holds no pod.
func Parse(manifest string) Pod {
	var pod struct {
		Metadata struct{ Annotations map[string]string }
		Spec     Spec
	}
	if yaml.Unmarshal([]byte(manifest), &pod) != nil {
		return Pod{}
	}
	first := pod.Spec.Pod()
	first.Patches = pod.Metadata.Annotations[PatchesAnnotation]
	return first
}

// Read returns the pod that kubelet is given for a component.
func Read(h *host.Host, name string) Pod { return Parse(h.Text(Path(name))) }

// ReadEvenIfStopped is Read that also finds a manifest which a restore keeps away from kubelet.
func ReadEvenIfStopped(h *host.Host, name string) Pod {
	if h.Exists(Path(name)) {
		return Read(h, name)
	}
	text, _ := h.As(RestoreOwner).ReadDisplaced(Path(name)) // Without a copy there is no such pod.
	return Parse(string(text))
}

// Restoring reports whether a restore has stopped this control plane and not started it again.
func Restoring(h *host.Host) bool {
	stopped, _ := h.As(RestoreOwner).Owned() // The restore itself reports a damaged ledger.
	return len(stopped) > 0
}

// Exists is false for a manifest that is missing or damaged.
func (p Pod) Exists() bool { return p.Image != "" || p.Command != nil }

// Flags returns the command line's flags, without dashes.
func (p Pod) Flags() map[string]string { return kubelet.ParseFlags(slices.Concat(p.Command, p.Args)) }

// Tag is that of the image.
func (p Pod) Tag() string {
	image, _, _ := strings.Cut(p.Image, "@")
	return image[strings.LastIndex(image, ":")+1:]
}

// Variable returns one of the pod's environment, or "".
func (p Pod) Variable(name string) string {
	for _, variable := range p.Env {
		if variable.Name == name {
			return variable.Value
		}
	}
	return ""
}

// HasProxy reports whether kubeadm has copied a login's proxy variables into the pod.
func (p Pod) HasProxy() bool {
	return slices.ContainsFunc(p.Env, func(variable struct{ Name, Value string }) bool { return host.IsProxyVariable(variable.Name) })
}

// MountsAs reports whether another pod sees the same paths of the host, in the same places and ways.
func (p Pod) MountsAs(other Pod) bool {
	return slices.Equal(p.Mounts, other.Mounts) && maps.Equal(p.hostPaths, other.hostPaths)
}

// HostPath returns where the file or directory that a flag names is on the host, or "" without that flag.
func (p Pod) HostPath(flag string) string {
	inside, rest := p.Flags()[flag], ""
	for dir := filepath.Clean(cmp.Or(inside, "/")); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if outside, mounted := p.hostPaths[dir]; mounted {
			return filepath.Join(outside, rest)
		}
		rest = filepath.Join(filepath.Base(dir), rest)
	}
	return inside
}
