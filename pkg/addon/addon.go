// Package addon describes what Pinion installs as a Helm release: a default network, one of upstream's add-ons, or the
// operator's own. A description is plain data, so a run can tell with no download whether the cluster has it.
package addon

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"time"

	"pinion/pkg/base/decode"
	"pinion/pkg/base/tree"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/live"
	"pinion/pkg/config/settings"
)

// Map is a decoded document.
type Map = map[string]any

// Stage is the point of a run at which an add-on is installed.
type Stage string

const (
	// Network and DNS run on each node's own network, before a new node takes pods.
	Network Stage = "network"
	DNS     Stage = "dns"
	// Late comes once the nodes are open.
	Late Stage = "late"
)

// Addon is one release.
type Addon struct {
	Name, Namespace string
	// Variable turns it on.
	Variable string
	Stage    Stage

	// Source has a chart, which takes Values, or else manifests.
	Source Source `json:",omitzero"`
	Values Map    `json:",omitempty"`
	// Manifests get each of Replace's pairs of texts, then Objects, and then each set of Patches.
	Replace []string           `json:",omitempty"`
	Objects []Map              `json:",omitempty"`
	Patches []settings.Patches `json:",omitempty"`

	// Images take the place of those with the same path. Mirror gives any other its registry.
	Images []Image        `json:",omitempty"`
	Mirror catalog.Images `json:",omitzero"`

	// SparesCPU takes the requests for cpu out of its DaemonSets.
	SparesCPU bool `json:",omitzero"`

	// Versions has the versions in use, and Fixed the values that cannot change, each by its variable.
	Versions, Fixed map[string]string `json:"-"`
	// Sign is an object that shows another installation of the same add-on.
	Sign Map `json:"-"`
	// Essential keeps a first install that has failed, since pods may have come to need it.
	Essential bool `json:"-"`
	// TakeOver claims a release or objects that are there already.
	TakeOver bool `json:"-"`
	// Timeout is how long its pods may take, if not the usual time.
	Timeout time.Duration `json:"-"`
}

// Source says where a chart or manifests come from. It has one of Component, Address and Files, or none.
type Source struct {
	// Component is a file of the catalogue.
	Component, Version string `json:",omitempty"`
	// Address is a chart's: a URL, an OCI repository, or a name in Repository.
	Address, Repository, SHA256 string `json:",omitempty"`
	Username, Password          string `json:"-"`
	// Files are from the controller.
	Files Files `json:",omitempty"`
}

// Files are the files of one chart, or manifests in the order of their names.
type Files map[string][]byte

// LocalFiles has the files of each add-on that lies on the controller.
type LocalFiles map[string]Files

// ChartFile is among the files of every chart.
const ChartFile = "Chart.yaml"

// IsChart tells a chart from manifests.
func (s Source) IsChart() bool {
	return s.Address != "" || s.Files[ChartFile] != nil || s.Component != "" && catalog.Named(s.Component).Index != ""
}

// Digest changes with anything that would change the release.
func (a Addon) Digest() string {
	text, _ := json.Marshal(a) // It holds only what JSON has decoded, and plain values.
	return fmt.Sprintf("%.16x", sha256.Sum256(text))
}

// Site is what the add-ons' descriptions are made from.
type Site struct {
	settings.Cluster
	// Endpoint is where nodes reach the API server, and Nodes their number.
	Endpoint string
	Nodes    int
	Proxy    settings.Proxy
	Files    LocalFiles
}

// FromCatalog starts the description of one of upstream's add-ons, with its file and its images.
func (s Site) FromCatalog(a Addon, file string, images ...string) Addon {
	n := s.Catalog()
	a.Source, a.Mirror, a.Versions = Source{Component: file, Version: n.Version(file)}, s.Registries(), map[string]string{}
	a.SparesCPU = s.SparesCPU
	for _, name := range images {
		a.Images = append(a.Images, Image{Upstream: catalog.Named(name).Repository, Site: n.Repository(name), Tag: n.Tag(name)})
	}
	for _, name := range append(images, file) {
		if variable := catalog.Named(name).VersionVariable; variable != "" {
			a.Versions[variable] = n.Version(name)
		}
	}
	return a
}

// Own describes the items of cluster_addons.
func (s Site) Own() (all []Addon) {
	for _, item := range s.ClusterAddons {
		a := Addon{Name: item.Name, Namespace: item.Namespace, Variable: OwnVariable, Stage: Late, Values: item.Values,
			TakeOver: item.TakeOver, Timeout: item.Timeout.Duration, Source: Source{Files: s.Files[item.Name]}}
		if !item.IsLocal() {
			a.Source = Source{Address: item.Chart, Repository: item.Repository, Version: item.Version, SHA256: item.SHA256, Username: item.Username, Password: item.Password}
		}
		if item.MirrorImages {
			a.Mirror = s.Registries()
		}
		all = append(all, a)
	}
	return all
}

// OwnVariable lists the operator's add-ons.
const OwnVariable = "cluster_addons"

// Followed returns the add-on and, if there are any objects, a second one of those. They need the first to run.
func (a Addon) Followed(objects []Map) []Addon {
	if len(objects) == 0 {
		return []Addon{a}
	}
	return []Addon{a, {Name: a.Name + "-config", Namespace: a.Namespace, Variable: a.Variable, Stage: Late, Objects: objects}}
}

// Object makes one from its type, its name as [NAMESPACE/]NAME, and its other fields.
func Object(apiVersion, kind, name string, fields Map) Map {
	object := Map{"apiVersion": apiVersion, "kind": kind, "metadata": Map{"name": path.Base(name)}}
	if namespace := path.Dir(name); namespace != "." {
		tree.Put(object, []string{"metadata", "namespace"}, namespace)
	}
	tree.Merge(object, fields)
	return object
}

// Definition names a CustomResourceDefinition.
func Definition(name string) Map {
	return Object("apiextensions.k8s.io/v1", "CustomResourceDefinition", name, nil)
}

// PodPatch is a patch to a workload's pods.
func PodPatch(pod Map) Map { return Map{"spec": Map{"template": pod}} }

// ContainerPatch is a patch to one of their containers, which has its name.
func ContainerPatch(container Map) Map {
	return PodPatch(Map{"spec": Map{"containers": []any{container}}})
}

// SpareCPU has every container in a document request no cpu. One with only a limit would request that much.
func SpareCPU(document Map) {
	EachContainer(document, func(container Map, _ string) {
		if tree.Table(container, "resources", "requests")["cpu"] != nil || tree.Table(container, "resources", "limits")["cpu"] != nil {
			tree.Put(container, []string{"resources", "requests", "cpu"}, "0")
		}
	})
}

// RestartOn is the part of a pod's patch that replaces the pods when a config changes.
func RestartOn(config string) Map {
	return Map{"annotations": Map{ConfigAnnotation: ConfigDigest(config)}}
}

// ConfigAnnotation has, on a pod, the ConfigDigest of what it was started with.
const ConfigAnnotation = "pinion.io/config"

// ConfigDigest stands for a config's text.
func ConfigDigest(config string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(config))) }

// Layered lays each set of values over those before it, and changes none of them.
func Layered(layers ...Map) Map {
	values := Map{}
	for _, layer := range layers {
		var own Map
		text, _ := json.Marshal(layer) // As in Digest.
		_ = decode.JSON(text, &own)
		tree.Merge(values, own)
	}
	return values
}

// Tuned returns what the tunings set in a component.
func (s Site) Tuned(component string) Map { return settings.Host{Cluster: s.Cluster}.Tuned(component) }

// Former says how another installer's objects for the same thing are judged, when a takeover replaces them.
type Former struct {
	// Rules are by KIND/PART, or by KIND for an object's spec. A workload has the parts pod, flags, env, references and
	// resources. A ConfigMap has data, and each of its keys that holds a document.
	Rules map[string]live.Comparison
	// Places has, by KIND/NAME, where else an object may be, as NAMESPACE/NAME. It goes from there.
	Places map[string][]string
}
