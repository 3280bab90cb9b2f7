// Package multus runs Multus in a cluster: one DaemonSet for each engine, the takeover from other DaemonSets,
// the declared networks, and the canaries that prove a node's pods get their interfaces.
package multus

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"pinion/pkg/base/problem"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/network/multusnode"
)

// Namespace holds every object of Multus.
const Namespace = "kube-system"

const (
	// sharedName is that of the objects which the engines' DaemonSets share.
	sharedName     = "pinion-multus"
	managedByLabel = "app.kubernetes.io/managed-by"
	// specAnnotation keeps a DaemonSet's Spec, so that a run that includes none of an engine's hosts leaves it as it is.
	specAnnotation = "pinion.io/multus-spec"
	// revisionAnnotation tells the pods of the present template from older ones.
	revisionAnnotation = "pinion.io/revision"
	thickSuffix        = "-thick"
)

// Spec is all that shapes one engine's DaemonSet.
type Spec struct {
	Engine     string `json:"engine"`
	Mode       string `json:"mode"`
	Repository string `json:"repository"`
	// Tag is the thin image's.
	Tag   string           `json:"tag"`
	Paths multusnode.Paths `json:"paths"`
	Pod   multusnode.Pod   `json:"pod"`
	// SparesCPU has the pods request none.
	SparesCPU bool `json:"sparesCPU,omitzero"`
}

// DefaultSpec is thin Multus from upstream on an engine with the usual directories.
func DefaultSpec(engine string) Spec {
	var upstream catalog.Node
	return Spec{Engine: engine, Mode: multusnode.Thin, Paths: multusnode.DefaultPaths(),
		Repository: upstream.Repository(catalog.Multus), Tag: upstream.Tag(catalog.Multus)}
}

// DaemonSetName is the name of an engine's DaemonSet.
func DaemonSetName(engine string) string { return "kube-multus-" + engine }

// Image is the image for the mode.
func (s Spec) Image() string {
	if s.Mode == multusnode.Thick {
		return s.Repository + ":" + s.Tag + thickSuffix
	}
	return s.Repository + ":" + s.Tag
}

func specOf(ds *appsv1.DaemonSet) (Spec, bool) {
	var s Spec
	if ds == nil || json.Unmarshal([]byte(ds.Annotations[specAnnotation]), &s) != nil {
		return s, false
	}
	return s, len(s.Paths.BinDirs) > 0
}

// Request is what a caller wants. Whatever it leaves out stays as it is in the cluster.
type Request struct {
	// Settings are nil outside a playbook.
	Settings *settings.Cluster
	// Mode overrides multus_mode.
	Mode string
	// Upgrade moves a running Multus to the pinned version.
	Upgrade bool
	// Reports are those of the hosts in the run, by inventory name.
	Reports map[string]*multusnode.Report
}

// Spec returns an engine's spec. live is its DaemonSet, if there is one, and shared says that nodes outside the run use it.
func (r Request) Spec(engine string, live *appsv1.DaemonSet, shared bool) (Spec, error) {
	spec, running := specOf(live)
	if !running {
		spec = DefaultSpec(engine)
	}
	spec.Engine = engine
	if s := r.Settings; s != nil {
		spec.Mode, spec.SparesCPU = s.MultusMode, s.SparesCPU
		spec.Repository = s.Catalog().Repository(catalog.Multus)
		if !running || r.Upgrade || s.MultusVersion != "" {
			spec.Tag = s.Catalog().Tag(catalog.Multus)
		}
	}
	spec.Mode = cmp.Or(r.Mode, spec.Mode)

	var problems problem.List
	source := ""
	if running && shared {
		source = "the nodes outside this run"
	}
	for _, name := range slices.Sorted(maps.Keys(r.Reports)) {
		report := r.Reports[name]
		if report.Engine != engine {
			continue
		}
		if spec.Pod = report.Pod; source == "" {
			source, spec.Paths = name, report.Paths
		} else if difference := spec.difference(report.Paths); difference != "" {
			problems = append(problems, problem.Problem{
				Host: name, Message: fmt.Sprintf("%s has %s on %s, and one DaemonSet serves them all", engine, difference, source),
				Fix: "configure the engine alike on all its nodes, and run without --limit",
			})
		}
		// The order stays, since the first directory is the one that gets Multus.
		for _, dir := range report.Paths.BinDirs {
			if !slices.Contains(spec.Paths.BinDirs, dir) {
				spec.Paths.BinDirs = append(slices.Clip(spec.Paths.BinDirs), dir)
			}
		}
	}
	return spec, problems.Err()
}

func (s Spec) difference(paths multusnode.Paths) string {
	if here, there := paths.BinDirs[0], s.Paths.BinDirs[0]; here != there {
		return fmt.Sprintf("its plugins in %s here but in %s", here, there)
	}
	if s.Mode == multusnode.Thick && paths.NetnsDir != s.Paths.NetnsDir {
		return fmt.Sprintf("its network namespaces in %s here but in %s", paths.NetnsDir, s.Paths.NetnsDir)
	}
	return ""
}

func (r Request) byNode() map[string]*multusnode.Report {
	reports := make(map[string]*multusnode.Report, len(r.Reports))
	for _, report := range r.Reports {
		reports[report.Node] = report
	}
	return reports
}

// settings returns the cluster's variables, or their defaults outside a playbook.
func (r Request) settings() settings.Cluster {
	if r.Settings == nil {
		return settings.Defaults().Cluster
	}
	return *r.Settings
}
