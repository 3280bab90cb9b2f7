package parts

import (
	"context"
	"path"
	"slices"

	"pinion/pkg/config/catalog"
)

// registries holds the steps that take parts from conda-forge, Debian and the Go module proxy.
type registries struct {
	*cache
	debian, layers, tools *step
}

func newRegistries(c *cache) registries {
	packages := debian("debian-packages", "busybox-static", "iptables", "nftables", "conntrack", "ipset", "netbase", "etcd-server", "etcd-client")
	return registries{cache: c, debian: packages, layers: c.baseLayers(packages), tools: toolsBuild().step("go-tools")}
}

// fromRegistries makes, from package registries, stand-ins for upstream's files and images.
func fromRegistries(ctx context.Context, c *cache, opts Options) (*Set, error) {
	r := newRegistries(c)
	kubernetes := r.kubernetesPrograms(KubeVersion)
	runc := c.conda("runc", "--no-deps", "runc="+runcVersion)
	bin := c.binDir("bin", c.conda("ansible-2.20", "ansible-core=2.20"), source{kubernetes, "env/bin/kubectl"})

	set := &Set{
		BinDir:   c.path(bin),
		RealRunc: c.path(runc, "env/bin/runc"),
		Vars: map[string]any{
			"kube_version":        KubeVersion,
			"containerd_version":  containerdVersion,
			"runc_version":        runcVersion,
			"crictl_version":      crictlVersion,
			"cni_version":         cniVersion,
			"cri_dockerd_version": criDockerdVersion,
			"etcd_image_tag":      etcdTag,
			"etcd_version":        etcdVersion,
			"coredns_image_tag":   "v" + corednsVersion,
		},
	}
	steps := []*step{bin, runc}
	bundles := []*step{r.kubernetesBundle(KubeVersion, kubernetes, "env/bin"), r.nodeBundle(), r.criDockerdBundle(), r.addonBundle(),
		r.etcdBundle(etcdVersion, r.debian, "root/usr/bin", "etcd")}
	for _, version := range LaterEtcd {
		if opts.wants(ExtraLaterEtcd) {
			bundles = append(bundles, r.etcdBundle(version, etcdBuild(version).step("etcd-"+version), "bin", "server"))
		}
	}
	if opts.wants(ExtraKubernetes133) {
		bundles = append(bundles, r.kubernetesBundle(PreviousKubeVersion, r.kubernetesPrograms(PreviousKubeVersion), "env/bin"))
	}
	for _, version := range LaterKubeVersions {
		if opts.wants(ExtraKubernetes(version)) {
			bundles = append(bundles, r.laterKubernetes(version)...)
		}
	}
	if e2e := e2eBuild(); opts.wants(ExtraConformance) {
		bundles, set.E2E = append(bundles, r.conformanceBundle(e2e)), c.path(e2e, "bin")
	}
	if opts.wants(ExtraWhereabouts) {
		bundles = append(bundles, r.whereaboutsBundle())
	}
	for _, extra := range addonExtras {
		if opts.wants(extra.name) {
			bundles = append(bundles, r.bundle(extra.name+"-release", extra.standIn(r)))
		}
	}
	if opts.wants(ExtraAnsible216) {
		bin := c.binDir("bin-ansible-2.16", c.conda("ansible-2.16", "ansible-core=2.16"))
		steps, set.Ansible216Dir = append(steps, bin), c.path(bin)
	}
	if opts.wants(ExtraAPIServer) {
		steps = append(steps, r.debian, kubernetes)
		set.Etcd, set.APIServer = c.path(r.debian, "root/usr/bin/etcd"), c.path(kubernetes, "env/bin/kube-apiserver")
	}
	for _, b := range bundles {
		set.BundleDirs = append(set.BundleDirs, c.path(b))
	}
	return set, c.ensure(ctx, slices.Concat(steps, bundles)...)
}

func (r registries) shell() []source { return []source{{r.layers, shellLayer}} }

func (r registries) netfilter() []source {
	return append(r.shell(), source{r.layers, netfilterLayer})
}

// place puts programs that a step made in from into the directory to.
func place(to string, s *step, from string, programs ...string) []member {
	var members []member
	for _, program := range programs {
		program = path.Base(program)
		members = append(members, member{path.Join(to, program), source{s, path.Join(from, program)}})
	}
	return members
}

func (r registries) nodeBundle() *step {
	return r.bundle("node-releases", bundleSpec{Files: []fileSpec{
		{Path: filePath(catalog.Containerd, containerdVersion), Members: place("bin", r.tools, "bin", containerdPrograms...)},
		{Path: filePath(catalog.Crictl, crictlVersion), Members: place(".", r.tools, "bin", "crictl")},
		{Path: filePath(catalog.CNIPlugins, cniVersion), Members: prefixNames("./", place(".", r.tools, "bin", cniPlugins...))},
	}})
}

func prefixNames(prefix string, members []member) []member {
	for i := range members {
		members[i].Name = prefix + members[i].Name
	}
	return members
}

// etcdBundle has the release and the image. Like many of upstream's, an image of 3.5 has no etcdutl.
func (r registries) etcdBundle(version string, programs *step, from, server string) *step {
	in := func(dir string, tools ...string) []member {
		return append(place(dir, programs, from, tools...), member{dir + "/etcd", source{programs, path.Join(from, server)}})
	}
	image := imageSpec{Name: catalog.Named(catalog.Etcd).Repository + ":" + version + "-0", Layers: r.shell(), Members: in("usr/local/bin", "etcdctl", "etcdutl")}
	if catalog.Minor(version) == 5 {
		image.Members = in("usr/local/bin", "etcdctl")
	}
	return r.bundle("etcd-"+version+"-release", bundleSpec{Images: []imageSpec{image},
		Files: []fileSpec{{Path: filePath(catalog.EtcdServer, version), Members: in("etcd-v"+version+"-linux-amd64", "etcdctl", "etcdutl")}}})
}

func (r registries) criDockerdBundle() *step {
	program := criDockerdBuild().step("cri-dockerd")
	return r.bundle("cri-dockerd-release", bundleSpec{Files: []fileSpec{
		{Path: filePath(catalog.CRIDockerd, criDockerdVersion), Members: place("cri-dockerd", program, "bin", "cri-dockerd")},
	}})
}

func (r registries) addonBundle() *step {
	const multusDir = "usr/src/multus-cni/bin"
	image := catalog.Node{Images: catalog.Images{CoreDNSImageTag: "v" + corednsVersion}}.UpstreamImage
	passthru := member{multusDir + "/passthru", source{r.tools, "bin/passthru-cni"}}
	images := []imageSpec{
		{Name: "docker.io/" + BusyboxImage, Layers: r.shell(), Cmd: []string{"sh"}},
		{
			Name: image(catalog.CoreDNS), Layers: r.shell(),
			Members: place(".", r.tools, "bin", "coredns"), Entrypoint: []string{"/coredns"},
		},
		{
			Name: image(catalog.Flannel), Layers: r.netfilter(),
			Members: place("opt/bin", r.tools, "bin", "flanneld"), Entrypoint: []string{"/opt/bin/flanneld"},
		},
		{
			Name: image(catalog.FlannelPlugin), Layers: r.shell(),
			Members: place(".", flannelPluginBuild().step("flannel-cni-plugin"), "bin", "flannel"),
		},
		// Upstream's thin image has no shell, so nothing may come to rely on one.
		{
			Name: image(catalog.Multus), Entrypoint: []string{"/thin_entrypoint"},
			Members: slices.Concat(
				place(multusDir, r.tools, "bin", "multus", "multus-shim", "install_multus", "thin_entrypoint"),
				place(".", r.tools, "bin", "install_multus", "thin_entrypoint"),
				[]member{passthru},
			),
		},
		{
			Name: image(catalog.ThickMultus), Layers: r.shell(), Entrypoint: []string{"/" + multusDir + "/multus-daemon"},
			Members: append(place(multusDir, r.tools, "bin", "multus", "multus-daemon", "multus-shim", "install_multus"), passthru),
		},
	}
	return r.bundle("images", bundleSpec{Images: images})
}

func (r registries) whereaboutsBundle() *step {
	programs := whereaboutsBuild().step("whereabouts")
	return r.bundle("whereabouts-image", bundleSpec{Images: []imageSpec{{
		Name: "ghcr.io/" + WhereaboutsImage, Layers: r.shell(), Cmd: []string{"/install-cni.sh"},
		Members: append(place(".", programs, ".", whereaboutsScripts...),
			member{"whereabouts", source{programs, "bin/cmd"}},
			member{"ip-control-loop", source{programs, "bin/controlloop"}},
			member{"node-slice-controller", source{programs, "bin/nodeslicecontroller"}},
		),
	}}})
}

// filePath is the place of a release file on the lab's mirror.
func filePath(component, version string) string {
	return catalog.File{Component: component, Version: version, Arch: "amd64"}.Path()
}
