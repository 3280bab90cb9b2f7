package settings

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"pinion/pkg/base/decode"
)

// Addons holds the operator's own add-ons, and the switches of those in the catalogue.
type Addons struct {
	ClusterAddons []Addon `json:"cluster_addons,omitzero" scope:"cluster" secret:"true" doc:"Your own charts and manifests, installed in this order. docs/addons.md has the keys."`

	HelmEnabled          bool `json:"helm_enabled,omitzero" to:"-" doc:"Install the helm program on the control planes. Pinion itself does not need it."`
	MetricsServerEnabled bool `json:"metrics_server_enabled,omitzero" to:"-" doc:"Install metrics-server, for kubectl top and autoscalers."`
	MetalLBEnabled       bool `json:"metallb_enabled,omitzero" to:"-" doc:"Install MetalLB, for Services of the type LoadBalancer."`
	CertManagerEnabled   bool `json:"cert_manager_enabled,omitzero" to:"-" doc:"Install cert-manager."`
	LocalPathEnabled     bool `json:"local_path_provisioner_enabled,omitzero" to:"-" doc:"Install the local-path provisioner, for volumes on a node's own disk."`

	MetricsServer `when:"metrics_server_enabled"`
	MetalLB       `when:"metallb_enabled"`
	CertManager   `when:"cert_manager_enabled"`
	LocalPath     `when:"local_path_provisioner_enabled"`
}

// Addon is one item of cluster_addons.
type Addon struct {
	Name      string `json:"name" format:"name"`
	Namespace string `json:"namespace,omitzero" format:"namespace" default:"default"`
	// Chart is a name in Repository, an oci:// or http address, or a path on the controller.
	Chart      string         `json:"chart,omitzero"`
	Repository string         `json:"repository,omitzero" format:"url"`
	Version    string         `json:"version,omitzero" format:"chart-version"`
	SHA256     string         `json:"sha256,omitzero" format:"sha256"`
	Username   string         `json:"username,omitzero"`
	Password   string         `json:"password,omitzero" secret:"true"`
	Values     map[string]any `json:"values,omitzero" secret:"true"`
	Manifests  []string       `json:"manifests,omitzero"`

	Timeout      Duration `json:"timeout,omitzero"`
	MirrorImages bool     `json:"mirror_images" default:"true"`
	TakeOver     bool     `json:"take_over,omitzero"`
}

// IsLocal reports whether the add-on's files are on the controller.
func (a Addon) IsLocal() bool { return a.Repository == "" && !strings.Contains(a.Chart, "://") }

// Patches are strategic merge patches, by the KIND/NAME of their object.
type Patches map[string]map[string]any

// maxAddonName is Helm's limit on the name of a release.
const maxAddonName = 53

func (a Addon) mistake() (message, fix string) {
	isOCI := strings.HasPrefix(a.Chart, "oci://")
	switch {
	case a.Name == "" || len(a.Name) > maxAddonName:
		return "needs a name of up to 53 characters", "write it like {name: monitoring, chart: charts/monitoring}"
	case (a.Chart == "") == (len(a.Manifests) == 0):
		return "needs either chart or manifests", "give one of them, and make two add-ons where you have both"
	case a.Chart == "" && (a.Values != nil || a.Repository+a.Version+a.SHA256 != ""):
		return "has values, a version, a repository or a sum, which only a chart takes", "remove them; manifests are not templated"
	case slices.ContainsFunc(a.Manifests, func(file string) bool { return strings.Contains(file, "://") }):
		return "has a URL among its manifests", "save that file beside the inventory, and give its path"
	case a.IsLocal():
	case a.Repository != "" && strings.ContainsAny(a.Chart, "/:"):
		return "has a repository, so chart must be a name in it", "give the name alone, or remove repository"
	case a.Repository == "" && !isOCI && !decode.Fits("url", a.Chart):
		return "has a chart that is no address", "start it with oci:// or https://"
	case a.Version == "" && (isOCI || a.Repository != ""):
		return "has no version, so a rerun could bring another chart", "give it one, such as 1.2.3"
	case a.SHA256 == "" && strings.HasPrefix(cmp.Or(a.Repository, a.Chart), "http://"):
		return "comes over plain HTTP, where anyone could replace it", "give the sum of the chart's file in sha256, or use https"
	}
	return "", ""
}

func (c *Cluster) validateAddons(r *report) {
	taken := map[string]bool{}
	for i, a := range c.ClusterAddons {
		if message, fix := a.mistake(); message != "" {
			r.refuse("cluster_addons", cmp.Or(a.Name, fmt.Sprint("item ", i+1))+" "+message, fix)
		} else if taken[a.Name] {
			r.refuse("cluster_addons", "two items are named "+a.Name, "give each its own name")
		}
		taken[a.Name] = true
	}
	c.validateMetalLB(r)
}

// WantsLateAddons reports whether the settings may ask for anything that is installed once the nodes are open.
func (c Cluster) WantsLateAddons() bool {
	return slices.ContainsFunc([]any{c.Addons, c.DNS, c.CoreDNS, c.Cilium}, func(section any) bool { return !reflect.ValueOf(section).IsZero() })
}
