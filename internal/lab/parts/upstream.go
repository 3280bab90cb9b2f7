package parts

import (
	"context"
	"maps"
	"slices"

	"pinion/pkg/addon"
	addonsource "pinion/pkg/addon/source"
	"pinion/pkg/base/names"
	"pinion/pkg/cli/bundle"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/lifecycle/addons"
)

// upstream takes the parts from upstream's releases and images, as "pinion bundle create" does.
type upstream struct {
	// settings choose the versions and their sums.
	settings settings.Host
	source   bundle.Source
	python   func(name, requirement string) *step
}

func (u upstream) gather(ctx context.Context, c *cache, opts Options) (*Set, error) {
	h := u.settings
	h.ControlPlane, h.SeparateEtcd = true, true
	thick := h
	thick.MultusMode = "thick"
	needs, err := labSite(h, thick).Needs()
	if err != nil {
		return nil, err
	}
	needs.Images = append(needs.Images, "docker.io/"+BusyboxImage)
	current := u.bundle(c, "upstream-"+h.KubeVersion, needs)

	set := &Set{CRIO: true, Vars: map[string]any{"etcd_image_tag": h.Catalog().Tag(catalog.Etcd), "coredns_image_tag": h.Catalog().Tag(catalog.CoreDNS)}}
	files := map[string]source{}
	for _, engine := range names.Engines {
		// Needs has reported the problems, if any.
		list, _ := h.CatalogWith(engine).Files("amd64")
		for _, f := range list {
			set.Vars[catalog.Named(f.Component).VersionVariable], files[f.Component] = f.Version, source{current, "files/" + f.Path()}
		}
	}
	runc, kubectl := c.program("runc", files[catalog.Runc]), c.program("kubectl", files[catalog.Kubectl])
	// ansible-core 2.20 needs Python 3.12; on an older one, pip takes the newest that runs.
	bin := c.binDir("bin", u.python("ansible", "ansible-core>=2.16,<2.21"), source{kubectl, "kubectl"})
	set.BinDir, set.RealRunc = c.path(bin), c.path(runc, "runc")
	set.upstreamCRIO = c.path(current, files[catalog.CRIO].Path)
	steps, bundles := []*step{bin, runc}, []*step{current}

	for _, version := range append([]string{PreviousKubeVersion}, LaterKubeVersions...) {
		if !opts.wants(ExtraKubernetes(version)) {
			continue
		}
		other := h
		other.KubeVersion = version
		more, err := labSite(other).Needs()
		if err != nil {
			return nil, err
		}
		maps.DeleteFunc(more.Files, func(path, _ string) bool { return needs.Files[path] != "" })
		more.Images = slices.DeleteFunc(more.Images, func(image string) bool { return slices.Contains(needs.Images, image) })
		bundles = append(bundles, u.bundle(c, "upstream-"+version, more))
	}
	if e2e := e2eBuild(); opts.wants(ExtraConformance) {
		bundles, set.E2E = append(bundles, newRegistries(c).conformanceBundle(e2e)), c.path(e2e, "bin")
	}
	if opts.wants(ExtraWhereabouts) {
		bundles = append(bundles, u.bundle(c, "upstream-whereabouts", bundle.Needs{Images: []string{"ghcr.io/" + WhereaboutsImage}, Architectures: needs.Architectures}))
	}
	for _, version := range LaterEtcd {
		if file := h.Catalog().FileAt(catalog.EtcdServer, version, "amd64"); opts.wants(ExtraLaterEtcd) {
			bundles = append(bundles, u.bundle(c, "upstream-etcd-"+version, bundle.Needs{Files: map[string]string{file.Path(): file.SHA256}}))
		}
	}
	for _, extra := range addonExtras {
		if opts.wants(extra.name) {
			bundles = append(bundles, u.addon(c, extra))
		}
	}
	if opts.wants(ExtraAnsible216) {
		bin := c.binDir("bin-ansible-2.16", u.python("ansible-2.16", "ansible-core==2.16.*"))
		steps, set.Ansible216Dir = append(steps, bin), c.path(bin)
	}
	if opts.wants(ExtraAPIServer) {
		etcd := c.programInImage("usr/local/bin/etcd", current, h.Catalog().Image(catalog.Etcd))
		server := c.programInImage("usr/local/bin/kube-apiserver", current, h.Catalog().Image(catalog.APIServer))
		steps, set.Etcd, set.APIServer = append(steps, etcd, server), c.path(etcd, "etcd"), c.path(server, "kube-apiserver")
	}
	for _, b := range bundles {
		set.BundleDirs = append(set.BundleDirs, c.path(b))
	}
	return set, c.ensure(ctx, append(steps, bundles...)...)
}

func labSite(hosts ...settings.Host) bundle.Site {
	return bundle.Site{Hosts: hosts, Architectures: []string{"amd64"}, Engines: names.Engines}
}

func (u upstream) bundle(c *cache, name string, needs bundle.Needs) *step {
	return &step{name: name, recipe: needs, resumes: true, make: func(ctx context.Context, dir string) error {
		from := u.source
		from.Progress = c
		_, err := bundle.Create(ctx, dir, needs, from)
		return err
	}}
}

func (u upstream) addon(c *cache, extra addonExtra) *step {
	site := addon.Site{Cluster: u.settings.Cluster}
	site.EnableNetworkPolicy = false
	extra.turnOn(&site.Cluster)
	wanted := addons.Wanted(site)
	return &step{name: "upstream-" + extra.name, recipe: wanted, resumes: true, make: func(ctx context.Context, dir string) error {
		needs := bundle.Needs{Files: map[string]string{}, Architectures: []string{"amd64"}}
		from := addonsource.Fetcher{Options: u.source.Download, Site: site.Catalog()}
		from.Site.FilesRepo, from.Site.FileChecksums = u.source.FilesRepo, u.settings.FileChecksums
		if err := needs.AddAddons(ctx, wanted, site.KubeVersion, &from); err != nil {
			return err
		}
		return u.bundle(c, "", needs).make(ctx, dir)
	}}
}
