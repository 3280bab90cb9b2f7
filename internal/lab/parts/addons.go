package parts

import (
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
)

// addonExtra is an add-on whose programs are Go modules, which also hold its chart or manifest.
type addonExtra struct {
	name    string
	turnOn  func(*settings.Cluster)
	standIn func(registries) bundleSpec
}

var addonExtras = []addonExtra{
	{ExtraMetricsServer, func(s *settings.Cluster) { s.MetricsServerEnabled = true }, metricsServer},
	{ExtraMetalLB, func(s *settings.Cluster) { s.MetalLBEnabled = true }, metalLB},
	{ExtraLocalPath, func(s *settings.Cluster) { s.LocalPathEnabled = true }, localPath},
	{ExtraNetworkPolicies, func(s *settings.Cluster) { s.EnableNetworkPolicy = true }, networkPolicies},
}

var pinned catalog.Node

func pinnedPath(component string) string { return filePath(component, pinned.Version(component)) }

// requires leaves out the shared modules, with which metrics-server and MetalLB do not work.
func requires(module, component string) map[string]string {
	return map[string]string{module: "v" + pinned.Version(component)}
}

// program is an image that runs one program, which lies where upstream's image has it.
func (r registries) program(component, path string, built *step, name string) imageSpec {
	return imageSpec{Name: pinned.Image(component), Layers: r.shell(), Members: []member{{path, source{built, "bin/" + name}}}, Entrypoint: []string{"/" + path}}
}

func metricsServer(r registries) bundleSpec {
	const module = "sigs.k8s.io/metrics-server"
	built := goBuild{Require: requires(module, catalog.MetricsServer), Packages: []string{module + "/cmd/metrics-server"},
		Trees: []moduleFile{{Module: module, Path: "charts/metrics-server", To: "chart"}}}.step("metrics-server")
	return bundleSpec{
		Files:  []fileSpec{{Path: pinnedPath(catalog.MetricsServerChart), Tree: &source{built, "chart"}}},
		Images: []imageSpec{r.program(catalog.MetricsServer, "metrics-server", built, "metrics-server")},
	}
}

func metalLB(r registries) bundleSpec {
	const module = "go.universe.tf/metallb"
	built := goBuild{Require: requires(module, catalog.MetalLBSpeaker), Packages: prefixed(module, []string{"/controller", "/speaker"}),
		Trees: []moduleFile{{Module: module, Path: "charts/metallb", To: "chart"}}}.step("metallb")
	return bundleSpec{
		Files:  []fileSpec{{Path: pinnedPath(catalog.MetalLBChart), Tree: &source{built, "chart"}}},
		Images: []imageSpec{r.program(catalog.MetalLBController, "controller", built, "controller"), r.program(catalog.MetalLBSpeaker, "speaker", built, "speaker")},
	}
}

func localPath(r registries) bundleSpec {
	const module, name = "github.com/rancher/local-path-provisioner", "local-path-provisioner"
	built := goBuild{Require: withShared(requires(module, catalog.LocalPath)), Packages: []string{module},
		Copies: []moduleFile{{Module: module, Path: "deploy/local-path-storage.yaml", To: "manifest.yaml"}}}.step(name)
	return bundleSpec{
		Files:  []fileSpec{{Path: pinnedPath(catalog.LocalPathManifest), Program: &source{built, "manifest.yaml"}}},
		Images: []imageSpec{r.program(catalog.LocalPath, "usr/bin/"+name, built, name)},
	}
}

func networkPolicies(r registries) bundleSpec {
	const module = "sigs.k8s.io/kube-network-policies"
	built := goBuild{Require: withShared(requires(module, catalog.NetworkPolicies)), Packages: []string{module + "/cmd"},
		Copies: []moduleFile{{Module: module, Path: "install.yaml", To: "manifest.yaml"}}}.step("network-policies")
	image := r.program(catalog.NetworkPolicies, "usr/bin/netpol", built, "cmd")
	image.Entrypoint = nil // The manifest names the program among its arguments.
	return bundleSpec{Files: []fileSpec{{Path: pinnedPath(catalog.NetworkPoliciesManifest), Program: &source{built, "manifest.yaml"}}}, Images: []imageSpec{image}}
}
