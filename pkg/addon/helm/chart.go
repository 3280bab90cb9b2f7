// Package helm installs add-ons as Helm releases, takes a change back when its pods cannot run, and removes them.
package helm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	helmchart "helm.sh/helm/v4/pkg/chart"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/engine"
	release "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"pinion/pkg/addon"
	"pinion/pkg/base/ordered"
	"pinion/pkg/kubernetes/apiclient"
)

// Package is an add-on with its downloaded file.
type Package struct {
	addon.Addon
	File []byte
}

// load returns the chart, and the objects that must be there before it and stay after it. Helm edits a chart as it
// works, so each use loads its own.
func (p Package) load() (loaded *chart.Chart, lasting []*unstructured.Unstructured, err error) {
	switch {
	case !p.Source.IsChart():
		return p.wrapManifests()
	case p.File != nil:
		loaded, err = loader.LoadArchive(bytes.NewReader(p.File))
	default:
		loaded, err = loadFiles(p.Source.Files)
	}
	if err != nil {
		return nil, nil, err
	}
	if loaded.Metadata.Type == "library" {
		return nil, nil, errors.New("it is a library chart, which cannot be installed")
	}
	// Helm's own command makes this check, and its SDK would leave the missing part out.
	var needed []helmchart.Dependency
	for _, dependency := range loaded.Metadata.Dependencies {
		needed = append(needed, dependency)
	}
	if err := action.CheckDependencies(loaded, needed); err != nil {
		return nil, nil, fmt.Errorf("%w; run helm dependency build in the chart", err)
	}
	return loaded, nil, nil
}

func loadFiles(files addon.Files) (*chart.Chart, error) {
	var buffered []*archive.BufferedFile
	for _, name := range slices.Sorted(maps.Keys(files)) {
		buffered = append(buffered, &archive.BufferedFile{Name: name, Data: files[name]})
	}
	return loader.LoadFiles(buffered)
}

// values has whole numbers as such. From a file, Helm would print 20250101 as 2.0250101e+07.
func (p Package) values() (values addon.Map, err error) {
	text, err := json.Marshal(addon.Layered(p.Values))
	if err != nil {
		return nil, err
	}
	err = utiljson.Unmarshal(text, &values)
	return values, err
}

// Render returns the objects that an install would make on that version of Kubernetes. It needs no cluster.
func (p Package) Render(ctx context.Context, kubeVersion string) ([]*unstructured.Unstructured, error) {
	loaded, lasting, err := p.load()
	if err != nil {
		return nil, err
	}
	values, err := p.values()
	if err != nil {
		return nil, err
	}
	install := action.NewInstall(action.NewConfiguration(action.ConfigurationSetLogger(slog.DiscardHandler)))
	install.ReleaseName, install.Namespace, install.DryRunStrategy, install.PostRenderer = p.Name, p.Namespace, action.DryRunClient, finisher(p.Addon)
	if install.KubeVersion, err = common.ParseKubeVersion(kubeVersion); err != nil {
		return nil, err
	}
	rendered, err := install.RunWithContext(ctx, loaded, values)
	if err != nil {
		return nil, err
	}
	text := rendered.(*release.Release).Manifest
	for _, hook := range rendered.(*release.Release).Hooks {
		if !slices.Contains(hook.Events, release.HookTest) {
			text += "\n---\n" + hook.Manifest
		}
	}
	objects, err := apiclient.Decode([]byte(text))
	return append(lasting, objects...), err
}

// Images returns those that the add-on's pods run.
func (p Package) Images(ctx context.Context, kubeVersion string) (images []string, err error) {
	objects, err := p.Render(ctx, kubeVersion)
	for _, object := range objects {
		addon.EachContainer(object.Object, func(_ addon.Map, image string) { images = append(images, image) })
	}
	return ordered.Unique(images), err
}

// Check finds what is wrong with an add-on's files, as far as that shows without a cluster.
func (p Package) Check() error {
	loaded, _, err := p.load()
	if err != nil || !p.Source.IsChart() {
		return err
	}
	// Helm parses every template before it runs the first. Running one takes values, and may take a cluster.
	if _, err := engine.Render(loaded, common.Values{}); err != nil && strings.HasPrefix(err.Error(), "parse error") {
		return err
	}
	return nil
}
