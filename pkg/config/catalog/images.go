package catalog

import (
	"cmp"
	"slices"
	"strings"
)

// Mirror maps an upstream repository, or a bare registry, to the site's: the host changes and the path stays.
func (i Images) Mirror(upstream string) string {
	registry, path, _ := strings.Cut(upstream, "/")
	own := map[string]string{KubeRegistry: i.KubeImageRepo, "gcr.io": i.GCRImageRepo, "docker.io": i.DockerImageRepo,
		"quay.io": i.QuayImageRepo, "ghcr.io": i.GitHubImageRepo}[registry]
	return strings.TrimSuffix(cmp.Or(own, i.RegistryHost, registry)+"/"+path, "/")
}

// Repository is where the site has a component's image.
func (n Node) Repository(name string) string {
	c := Named(name)
	// A mirror has the name that a bundle gives it, and an older version may be there alone.
	if c.Direct != "" && n.Mirror(c.Repository) == c.Repository && n.Mirror(c.Direct) == c.Direct && n.Version(name) == c.Pinned(n.KubeVersion) {
		c.Repository = c.Direct
	}
	return cmp.Or(n.given(c.SourceVariable), n.Mirror(c.Repository))
}

// Tag is the tag of a component's image.
func (n Node) Tag(name string) string {
	return strings.ReplaceAll(Named(name).Tag, "{V}", n.Version(name))
}

// Image is a component's image at the site.
func (n Node) Image(name string) string { return n.Repository(name) + ":" + n.Tag(name) }

// UpstreamImage is its name in a bundle.
func (n Node) UpstreamImage(name string) string { return Named(name).Repository + ":" + n.Tag(name) }

// ImagesToPull lists the images that the node pulls ahead of its pods.
func (n Node) ImagesToPull() (images []string) {
	for _, c := range Components {
		if c.Repository != "" && c.Wanted(n) && !c.OnDemand {
			images = append(images, n.Image(c.Name))
		}
	}
	return images
}

// UpstreamImages lists every image that the node may run, under upstream's name.
func (n Node) UpstreamImages() (images []string) {
	for _, c := range Components {
		if c.Repository != "" && c.Wanted(n) {
			images = append(images, n.UpstreamImage(c.Name))
		}
	}
	return images
}

// RegistryOf returns the host of an image, a repository or a registry's URL.
func RegistryOf(reference string) string {
	if _, rest, found := strings.Cut(reference, "://"); found {
		reference = rest
	}
	registry, _, _ := strings.Cut(reference, "/")
	return registry
}

// InsecureRegistries lists the registries that every engine reaches over plain HTTP.
func (i Images) InsecureRegistries() []string {
	if i.RegistryInsecure && i.RegistryHost != "" {
		return []string{RegistryOf(i.RegistryHost)}
	}
	return nil
}

// Registries has only what says where images come from.
func (i Images) Registries() Images {
	return Images{RegistryHost: i.RegistryHost, KubeImageRepo: i.KubeImageRepo, GCRImageRepo: i.GCRImageRepo,
		DockerImageRepo: i.DockerImageRepo, QuayImageRepo: i.QuayImageRepo, GitHubImageRepo: i.GitHubImageRepo}
}

// Holds reports whether a repository is in one of the site's registries.
func (i Images) Holds(repository string) bool {
	return slices.ContainsFunc([]string{i.RegistryHost, i.KubeImageRepo, i.GCRImageRepo, i.DockerImageRepo, i.QuayImageRepo, i.GitHubImageRepo},
		func(place string) bool { return strings.HasPrefix(repository, place+"/") })
}
