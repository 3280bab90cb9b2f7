package bundle

import (
	"cmp"
	"fmt"
	"os"

	"pinion/pkg/addon"
	"pinion/pkg/base/decode"
	"pinion/pkg/base/names"
	"pinion/pkg/base/ordered"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
)

// Site describes where a bundle will be used.
type Site struct {
	Hosts []settings.Host
	// Architectures and Engines supply what only the hosts themselves could tell. Every host is
	// provided for on each architecture, with its own engine and with each of these.
	Architectures, Engines []string
	// InventoryDir is where relative paths in custom_cni_manifests start.
	InventoryDir string
}

// Needs lists all that the site's hosts download, by upstream's names. The inventory's own mirror
// and registry play no part: they are what the bundle is going to fill.
func (site Site) Needs() (Needs, error) {
	needs := Needs{Files: map[string]string{}, SumURLs: map[string]string{}, Architectures: site.Architectures, OSPackages: map[string][]string{}}
	var problems problem.List
	var manifests []string
	for _, h := range site.Hosts {
		for _, engine := range append([]string{cmp.Or(h.ContainerManager, names.DefaultEngine)}, site.Engines...) {
			for _, arch := range site.Architectures {
				problems = append(problems, needs.addFiles(h, engine, arch).On(h.Name)...)
			}
			for _, p := range h.CatalogWith(engine).Packages() {
				for _, family := range []string{catalog.Debian, catalog.RHEL} {
					needs.OSPackages[family] = ordered.Unique(needs.OSPackages[family], p.Names(family))
				}
			}
		}
		needs.Images = ordered.Unique(needs.Images, h.Catalog().UpstreamImages())
		if h.KubeNetworkPlugin == "custom_cni" {
			manifests = ordered.Unique(manifests, h.CustomCNIManifests)
		}
	}
	for _, path := range manifests {
		if err := needs.AddManifest(settings.ControllerPath(site.InventoryDir, path)); err != nil {
			problems.Add("custom_cni_manifests", "name a readable file of Kubernetes manifests", "%v", err)
		}
	}
	return needs, ordered.Firsts(problems).Err() // Each engine of a host repeats them.
}

func (n *Needs) addFiles(h settings.Host, engine, arch string) problem.List {
	node := h.CatalogWith(engine)
	node.EtcdService = h.SeparateEtcd && h.ControlPlane
	files, problems := node.Files(arch)
	for _, f := range files {
		if other := n.Files[f.Path()]; other != "" && f.SHA256 != "" && other != f.SHA256 {
			problems.Add("file_checksums", "give all hosts the same one", "the checksum of %s differs from another host's", f.Path())
			continue
		}
		if n.Files[f.Path()] = cmp.Or(f.SHA256, n.Files[f.Path()]); f.SHA256 == "" {
			n.SumURLs[f.Path()] = f.SumURL()
		}
	}
	return problems
}

// AddManifest adds the images of the Kubernetes manifests in a file.
func (n *Needs) AddManifest(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	images, err := ManifestImages(text)
	if err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	n.Images = ordered.Unique(n.Images, images)
	return nil
}

// ManifestImages returns the images of all containers in Kubernetes manifests, sorted.
func ManifestImages(text []byte) (images []string, err error) {
	documents, err := decode.Documents[any](string(text))
	addon.EachContainer(documents, func(_ addon.Map, image string) { images = append(images, image) })
	return ordered.Unique(images), err
}
