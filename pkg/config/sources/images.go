package sources

import (
	"cmp"
	"strings"

	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
)

// Repository maps an upstream repository, or a bare registry, to the site's: the host changes and the path stays.
func Repository(s settings.Host, upstream string) string {
	if whole := s.ImageRepos()[upstream]; whole != "" {
		return whole
	}
	registry, path, _ := strings.Cut(upstream, "/")
	return strings.TrimSuffix(cmp.Or(s.ImageRepos()[registry], s.RegistryHost, registry)+"/"+path, "/")
}

// Image is Repository with a tag.
func Image(s settings.Host, upstream, tag string) string { return Repository(s, upstream) + ":" + tag }

// Pause is the sandbox image.
func Pause(s settings.Host) string {
	return Image(s, catalog.PauseImage, catalog.PauseTag(s.KubeVersion))
}

// EtcdTag is the tag of the etcd image.
func EtcdTag(s settings.Host) string { return cmp.Or(s.EtcdImageTag, catalog.EtcdTag(s.KubeVersion)) }

// CoreDNSTag is the tag of the CoreDNS image.
func CoreDNSTag(s settings.Host) string {
	return cmp.Or(s.CoreDNSImageTag, catalog.CoreDNSTag(s.KubeVersion))
}

// Flannel returns the images of flanneld and of its CNI plugin.
func Flannel(s settings.Host) (daemon, plugin string) {
	return Image(s, catalog.FlannelImage, "v"+cmp.Or(s.FlannelVersion, catalog.FlannelVersion)),
		Image(s, catalog.FlannelCNIImage, catalog.FlannelCNITag)
}

// Multus is the image for the host's multus_mode.
func Multus(s settings.Host) string {
	tag := "v" + cmp.Or(s.MultusVersion, catalog.MultusVersion)
	if s.MultusMode == "thick" {
		tag += "-thick"
	}
	return Image(s, catalog.MultusImage, tag)
}

// Images lists the images that a node of a cluster built by Pinion runs, those needed soonest first.
// Secondary networks and custom_cni_manifests may add more.
func Images(s settings.Host) []string {
	kube := func(name string) string { return Image(s, catalog.KubeRegistry+"/"+name, "v"+s.KubeVersion) }
	images := []string{Pause(s)}
	if s.ControlPlane {
		images = append(images, kube("kube-apiserver"), Image(s, catalog.EtcdImage, EtcdTag(s)), kube("kube-controller-manager"), kube("kube-scheduler"))
	}
	if !s.KubeProxyRemove {
		images = append(images, kube("kube-proxy"))
	}
	if s.KubeNetworkPlugin == "flannel" {
		daemon, plugin := Flannel(s)
		images = append(images, daemon, plugin)
	}
	if s.KubeNetworkPluginMultus {
		images = append(images, Multus(s))
	}
	if s.ControlPlane {
		images = append(images, Image(s, catalog.CoreDNSImage, CoreDNSTag(s)))
	}
	return images
}
