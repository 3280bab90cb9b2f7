package kubeadm

import (
	"cmp"
	"path/filepath"
	"slices"

	"gopkg.in/yaml.v3"

	"pinion/pkg/host"
	"pinion/pkg/kubernetes/kubelet"
)

// PodFile is what a static pod's manifest says of its container. The zero value stands for no such pod.
type PodFile struct {
	Image string
	Flags map[string]string
	// mounts maps directories and files in the container to those on the host.
	mounts map[string]string
}

// ReadPodFile reads a control plane's manifest, also while a restore keeps it away from kubelet.
func ReadPodFile(h *host.Host, name string) PodFile {
	path := manifestPath(name)
	text, err := h.ReadFile(path)
	if err != nil {
		text, _ = h.As(RestoreOwner).ReadDisplaced(path) // Without a copy there is no such pod.
	}
	var pod struct {
		Spec struct {
			Containers []struct {
				Image         string
				Command, Args []string
				Mounts        []struct {
					Name    string
					Path    string `yaml:"mountPath"`
					SubPath string `yaml:"subPath"`
				} `yaml:"volumeMounts"`
			}
			Volumes []struct {
				Name     string
				HostPath struct{ Path string } `yaml:"hostPath"`
			}
		}
	}
	if yaml.Unmarshal(text, &pod) != nil || len(pod.Spec.Containers) == 0 {
		return PodFile{}
	}
	container := pod.Spec.Containers[0]
	file := PodFile{Image: container.Image, Flags: kubelet.ParseFlags(slices.Concat(container.Command, container.Args)), mounts: map[string]string{}}
	for _, mount := range container.Mounts {
		for _, volume := range pod.Spec.Volumes {
			if volume.Name == mount.Name && volume.HostPath.Path != "" {
				file.mounts[filepath.Clean(mount.Path)] = filepath.Join(volume.HostPath.Path, mount.SubPath)
			}
		}
	}
	return file
}

// HostPath returns where the file or directory that a flag names is on the host, or "" without that flag.
func (p PodFile) HostPath(flag string) string {
	inside, rest := p.Flags[flag], ""
	for dir := filepath.Clean(cmp.Or(inside, "/")); dir != filepath.Dir(dir); dir, rest = filepath.Dir(dir), filepath.Join(filepath.Base(dir), rest) {
		if outside, mounted := p.mounts[dir]; mounted {
			return filepath.Join(outside, rest)
		}
	}
	return inside
}
