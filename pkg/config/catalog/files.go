package catalog

import (
	"cmp"
	"strings"

	"pinion/pkg/base/problem"
)

// File is one release file.
type File struct {
	Component string `json:"component"`
	Version   string `json:"version"`
	Arch      string `json:"arch"`
	Static    bool   `json:"static,omitempty"`
}

// Path is ORIGINAL-HOST/ORIGINAL-PATH: the file's place on a mirror, and its key in file_checksums.
func (f File) Path() string {
	return strings.NewReplacer("{V}", f.Version, "{A}", f.Arch, "{S}", map[bool]string{true: "static-"}[f.Static]).Replace(Named(f.Component).File)
}

// URL is the file's address on a mirror, or upstream's when mirror is empty.
func (f File) URL(mirror string) string {
	return cmp.Or(strings.TrimRight(mirror, "/"), "https:/") + "/" + f.Path()
}

// SumURL is where upstream publishes the file's sum, or "". No mirror takes its place, since that serves the file too.
func (f File) SumURL() string {
	if suffix := Named(f.Component).SumSuffix; suffix != "" {
		return f.URL("") + suffix
	}
	return ""
}

// Pinned returns the file's pinned SHA-256 sum, or "".
func (f File) Pinned() string { return pinnedSums()[f] }

func (f File) String() string { return f.Component + " " + f.Version }

// Download is a release file with the address and the sum that apply to one node.
type Download struct {
	File
	URL, SHA256 string
	// Overridden is true when the sum comes from the inventory.
	Overridden bool
}

// Files lists what the node downloads. A file whose sum cannot be known is a problem.
func (n Node) Files(arch string) (files []Download, problems problem.List) {
	for _, c := range Components {
		if c.File == "" || !c.Wanted(n) {
			continue
		}
		file := n.FileAt(c.Name, n.Version(c.Name), arch)
		files, problems = append(files, file), append(problems, file.CheckSum()...)
	}
	return files, problems
}

// CheckSum refuses a file that has no sum, and for which upstream cannot be asked.
func (d Download) CheckSum() (problems problem.List) {
	if d.SHA256 == "" && d.SumURL() == "" {
		problems.Add(Named(d.Component).VersionVariable, "choose another version, or give the file's SHA-256 sum in file_checksums under "+d.Path(),
			"Pinion has no checksum for %s on %s", d.File, d.Arch)
	}
	return problems
}

// FileAt returns a component's file at a version. Its sum is empty where none is known.
func (n Node) FileAt(name, version, arch string) Download {
	file := File{Component: name, Version: version, Arch: arch, Static: name == Containerd && n.ContainerdStatic}
	given := cmp.Or(n.given(Named(name).SumVariable), n.FileChecksums[file.Path()])
	return Download{File: file, URL: n.url(file), SHA256: cmp.Or(given, file.Pinned()), Overridden: given != ""}
}

func (n Node) url(file File) string {
	origin, rest, _ := strings.Cut(file.Path(), "/")
	mirror := map[string]string{"dl.k8s.io": n.DLK8sIOURL, "github.com": n.GitHubURL, "storage.googleapis.com": n.StorageGoogleAPIsURL,
		"get.helm.sh": n.GetHelmURL}[origin]
	if mirror != "" {
		mirror += "/" + rest
	}
	later := []string{archPlaceholder, file.Arch, machinePlaceholder, map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[file.Arch]}
	for _, name := range followKubernetes {
		later = append(later, placeholder(name), file.Version)
	}
	return strings.NewReplacer(later...).Replace(cmp.Or(n.given(Named(file.Component).SourceVariable), mirror, file.URL(n.FilesRepo)))
}

// Placeholders stand in an inventory's Jinja for what is known only later. A download URL may hold them.
const archPlaceholder, machinePlaceholder = "@image_arch@", "@machine@"

var followKubernetes = []string{Crictl, CRIO, EtcdServer}

func placeholder(name string) string { return "@" + Named(name).VersionVariable + "@" }

// JinjaDefaults gives values to the names that an inventory's URLs use without setting them, as Kubespray's defaults do.
func JinjaDefaults() map[string]any {
	values := map[string]any{
		"image_arch": archPlaceholder, "host_architecture": archPlaceholder, "ansible_architecture": machinePlaceholder,
		"kube_image_repo": KubeRegistry, "gcr_image_repo": "gcr.io", "docker_image_repo": "docker.io",
		"quay_image_repo": "quay.io", "github_image_repo": "ghcr.io",
		"dl_k8s_io_url": "https://dl.k8s.io", "github_url": "https://github.com", "storage_googleapis_url": "https://storage.googleapis.com",
	}
	for _, c := range Components {
		// A version that needs no Kubernetes version is known now.
		if pinned := c.Pinned(""); c.VersionVariable != "" && pinned != "" {
			values[c.VersionVariable] = pinned
		}
	}
	for _, name := range followKubernetes {
		values[Named(name).VersionVariable] = placeholder(name)
	}
	return values
}
