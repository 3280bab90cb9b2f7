package helm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/kube"
	release "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"pinion/pkg/addon"
	"pinion/pkg/base/names"
	"pinion/pkg/base/tree"
	"pinion/pkg/kubernetes/apiclient"
)

// Deleting one of these would delete data: the objects of a kind, the claims in a namespace, or a volume.
var holdsData = map[string]schema.GroupVersionResource{
	"CustomResourceDefinition": {Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"},
	"Namespace":                {Version: "v1", Resource: "namespaces"},
	"PersistentVolumeClaim":    {Version: "v1", Resource: "persistentvolumeclaims"},
	"PersistentVolume":         {Version: "v1", Resource: "persistentvolumes"},
}

var workloads = []string{"Deployment", "DaemonSet", "StatefulSet"}

// finisher edits what a chart has rendered.
type finisher addon.Addon

func (f finisher) Run(rendered *bytes.Buffer) (*bytes.Buffer, error) {
	objects, err := apiclient.Decode(rendered.Bytes())
	if err != nil {
		return nil, err
	}
	for _, object := range objects {
		addon.EachContainer(object.Object, func(container addon.Map, image string) { container["image"] = addon.Addon(f).Locate(image) })
		if f.SparesCPU && object.GetKind() == "DaemonSet" {
			addon.SpareCPU(object.Object)
		}
		object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{names.AddonLabel: f.Name}))
		if _, holds := holdsData[object.GetKind()]; holds {
			object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{kube.ResourcePolicyAnno: kube.KeepPolicy}))
			// Helm makes a hook anew at each change. One that goes when it has succeeded is only scratch.
			if notes := object.GetAnnotations(); notes[release.HookAnnotation] != "" && !strings.Contains(notes[release.HookDeleteAnnotation], string(release.HookSucceeded)) {
				object.SetAnnotations(labels.Merge(notes, labels.Set{release.HookDeleteAnnotation: "never"}))
			}
		}
		if policy := tree.Table(object.Object, "spec", "persistentVolumeClaimRetentionPolicy"); policy != nil && object.GetKind() == "StatefulSet" {
			policy["whenDeleted"] = "Retain"
		}
	}
	return encode(objects)
}

func encode(objects []*unstructured.Unstructured) (*bytes.Buffer, error) {
	var out bytes.Buffer
	for _, object := range objects {
		text, err := yaml.Marshal(object.Object)
		if err != nil {
			return nil, err
		}
		out.WriteString("---\n" + string(text))
	}
	return &out, nil
}

// wrapManifests makes a chart that passes the manifests through as text. Definitions and namespaces stay outside it:
// Helm could not build an object whose kind comes with it, nor share a namespace.
func (p Package) wrapManifests() (*chart.Chart, []*unstructured.Unstructured, error) {
	objects, err := p.manifests()
	if err != nil {
		return nil, nil, err
	}
	var lasting, own []*unstructured.Unstructured
	for _, object := range objects {
		if kind := object.GetKind(); kind == "CustomResourceDefinition" || kind == "Namespace" {
			lasting = append(lasting, object)
		} else {
			own = append(own, object)
		}
	}
	text, err := encode(own)
	if err != nil {
		return nil, nil, err
	}
	about, _ := json.Marshal(chart.Metadata{APIVersion: chart.APIVersionV2, Name: p.Name, Version: cmp.Or(p.Source.Version, "0.0.0")}) // It holds only text.
	loaded, err := loadFiles(addon.Files{addon.ChartFile: about, "objects.yaml": text.Bytes(), "templates/objects.yaml": []byte(`{{ .Files.Get "objects.yaml" }}`)})
	return loaded, lasting, err
}

func (p Package) manifests() (objects []*unstructured.Unstructured, err error) {
	more, err := json.Marshal(addon.Map{"apiVersion": "v1", "kind": "List", "items": p.Objects})
	if err != nil {
		return nil, err
	}
	texts := [][]byte{[]byte(strings.NewReplacer(p.Replace...).Replace(string(p.File)))}
	for _, name := range slices.Sorted(maps.Keys(p.Source.Files)) {
		texts = append(texts, p.Source.Files[name])
	}
	for _, text := range append(texts, more) {
		decoded, err := apiclient.Decode(text)
		if err != nil {
			return nil, err
		}
		objects = append(objects, decoded...)
	}
	for _, patches := range p.Patches {
		for _, key := range slices.Sorted(maps.Keys(patches)) {
			i := slices.IndexFunc(objects, func(o *unstructured.Unstructured) bool { return o.GetKind()+"/"+o.GetName() == key })
			if i < 0 {
				return nil, fmt.Errorf("its manifests have no %s to patch; name an object as KIND/NAME", key)
			} else if err := patch(objects[i], patches[key]); err != nil {
				return nil, fmt.Errorf("patching %s: %w", key, err)
			}
		}
	}
	return objects, nil
}

// patch merges lists by their keys, as kubectl does. A custom resource has no such keys, so its lists are replaced.
func patch(object *unstructured.Unstructured, changes addon.Map) error {
	text, textErr := object.MarshalJSON()
	edit, err := json.Marshal(changes)
	if err := cmp.Or(textErr, err); err != nil {
		return err
	}
	if typed, unknown := scheme.Scheme.New(object.GroupVersionKind()); unknown == nil {
		text, err = strategicpatch.StrategicMergePatch(text, edit, typed)
	} else {
		text, err = jsonpatch.MergePatch(text, edit)
	}
	if err != nil {
		return err
	}
	return object.UnmarshalJSON(text)
}
