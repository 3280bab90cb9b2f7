// Package sources says which files, images and packages a host needs, and where its settings have them come from.
package sources

import (
	"cmp"

	"pinion/pkg/base/names"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
)

// File is a release file with the address and the sum that apply to one host.
type File struct {
	catalog.File
	URL    string
	SHA256 string
	// Variable is the one that chooses the version.
	Variable string
	// Overridden is true when the sum comes from the inventory.
	Overridden bool
}

// Files lists what a host of this engine and architecture downloads. A file with no known sum is a problem.
func Files(s settings.Host, engine, arch string) (files []File, problems problem.List) {
	add := func(component, variable string, versions ...string) {
		file := File{File: catalog.File{Component: component, Version: cmp.Or(versions...), Arch: arch}, Variable: variable}
		override := s.FileOverrides()[component]
		given := cmp.Or(override.SHA256, s.FileChecksums[file.Path()])
		file.URL, file.SHA256 = s.FileURL(file.File), cmp.Or(given, file.Pinned())
		file.Overridden = given != ""
		if file.SHA256 == "" {
			problems.Add(variable, "choose another version, or give the file's SHA-256 sum in file_checksums under "+file.Path(),
				"Pinion has no checksum for %s on %s", file, arch)
		}
		files = append(files, file)
	}
	add(catalog.Kubeadm, "kube_version", s.KubeVersion)
	add(catalog.Kubelet, "kube_version", s.KubeVersion)
	if s.ControlPlane {
		add(catalog.Kubectl, "kube_version", s.KubeVersion)
	}
	add(catalog.Crictl, "crictl_version", s.CrictlVersion, catalog.ForKubernetes(catalog.Crictl, s.KubeVersion))
	add(catalog.CNIPlugins, "cni_version", s.CNIVersion, catalog.CNIPluginsVersion)
	if !s.DeployContainerEngine {
		return files, problems
	}
	add(catalog.Runc, "runc_version", s.RuncVersion, catalog.RuncVersion)
	switch engine {
	case names.Containerd:
		add(catalog.Containerd, "containerd_version", s.ContainerdVersion, catalog.ContainerdVersion)
	case names.CRIO:
		add(catalog.CRIO, "crio_version", s.CRIOVersion, catalog.ForKubernetes(catalog.CRIO, s.KubeVersion))
	case names.Docker:
		add(catalog.CRIDockerd, "cri_dockerd_version", s.CRIDockerdVersion, catalog.CRIDockerdVersion)
	}
	return files, problems
}
