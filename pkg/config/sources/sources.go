// Package sources goes once its callers read the catalogue.
package sources

import (
	"pinion/pkg/base/problem"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
)

type File = catalog.Download

const Debian, RHEL = catalog.Debian, catalog.RHEL

func Files(s settings.Host, engine, arch string) ([]File, problem.List) {
	return s.CatalogWith(engine).Files(arch)
}
func Repository(s settings.Host, upstream string) string {
	for _, c := range catalog.Components {
		if c.Repository == upstream {
			return s.Catalog().Repository(c.Name)
		}
	}
	return s.Mirror(upstream)
}
func Image(s settings.Host, upstream, tag string) string { return Repository(s, upstream) + ":" + tag }
func Pause(s settings.Host) string                       { return s.Catalog().Image(catalog.Pause) }
func EtcdTag(s settings.Host) string                     { return s.Catalog().Tag(catalog.Etcd) }
func CoreDNSTag(s settings.Host) string                  { return s.Catalog().Tag(catalog.CoreDNS) }
func Flannel(s settings.Host) (daemon, plugin string) {
	return s.Catalog().Image(catalog.Flannel), s.Catalog().Image(catalog.FlannelPlugin)
}
func Images(s settings.Host) []string          { return s.Catalog().ImagesToPull() }
func Logins(s settings.Host) map[string]string { return s.Logins() }
