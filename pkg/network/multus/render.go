package multus

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/yaml"

	"pinion/pkg/addon"
	"pinion/pkg/base/names"
	"pinion/pkg/base/problem"
	"pinion/pkg/base/render"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/network/multusnode"
)

//go:embed templates
var templates embed.FS

type object = unstructured.Unstructured

// Manifests is Multus's objects, in the order that they are applied.
type Manifests struct {
	CRD *object
	// Shared is the service account, its rights and the ConfigMap.
	Shared     []*object
	DaemonSets []*object
}

// Render returns the objects for these engines.
func Render(specs []Spec) (Manifests, error) {
	crd, err := renderObjects("crd.yaml", nil)
	if err != nil {
		return Manifests{}, err
	}
	m := Manifests{CRD: crd[0]}
	m.Shared, err = renderObjects("shared.yaml", map[string]any{
		"Thick":     slices.ContainsFunc(specs, func(s Spec) bool { return s.Mode == multusnode.Thick }),
		"SocketDir": multusnode.SocketDir,
	})
	if err != nil {
		return m, err
	}
	for _, spec := range specs {
		ds, err := spec.daemonSet()
		if err != nil {
			return m, err
		}
		m.DaemonSets = append(m.DaemonSets, ds)
	}
	return m, nil
}

// YAML returns the objects as one text.
func (m Manifests) YAML() (string, error) {
	var documents [][]byte
	for _, o := range slices.Concat([]*object{m.CRD}, m.Shared, m.DaemonSets) {
		text, err := yaml.Marshal(o.Object)
		if err != nil {
			return "", err
		}
		documents = append(documents, text)
	}
	return string(bytes.Join(documents, []byte("---\n"))), nil
}

func renderObjects(template string, data any) ([]*object, error) {
	text, err := render.Template(templates, template, data)
	if err != nil {
		return nil, err
	}
	objects, err := apiclient.Decode(text)
	if err != nil {
		return nil, fmt.Errorf("reading the rendered %s: %w", template, err)
	}
	return objects, nil
}

func (s Spec) daemonSet() (*object, error) {
	objects, err := renderObjects("daemonset.yaml", map[string]any{
		"Name": DaemonSetName(s.Engine), "Engine": s.Engine, "Mode": s.Mode, "Image": s.Image(), "Paths": s.Paths,
		"Traits":     engine.Named(s.Engine).Traits(),
		"BinMount":   cmp.Or(s.Pod.BinMount, "/host/opt/cni/bin"),
		"RunMount":   cmp.Or(s.Pod.RunMount, "/host/run"),
		"HostRunDir": multusnode.UnderRun(cmp.Or(s.Pod.HostRunDir, "/run")),
		"PodDir":     multusnode.PodDir(s.Mode), "Kubeconfig": multusnode.Kubeconfig, "CacheDir": multusnode.CacheDir,
		"RunDir": multusnode.RunDir, "SocketDir": multusnode.SocketDir, "DeviceInfoDir": multusnode.DeviceInfoDir,
	})
	if err != nil {
		return nil, err
	}
	ds := objects[0]
	if s.SparesCPU {
		addon.SpareCPU(ds.Object)
	}
	if len(s.Pod.Patch) > 0 {
		if ds, err = patched(ds, s.Pod.Patch); err != nil {
			return nil, problem.List{{
				Variable: "multus_daemonset_patch", Message: fmt.Sprintf("cannot be merged over %s: %v", DaemonSetName(s.Engine), err),
				Fix: "write it as for `kubectl patch daemonset`; the container is named kube-multus",
			}}
		}
	}
	spec, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	return ds, errors.Join(unstructured.SetNestedField(ds.Object, string(spec), "metadata", "annotations", specAnnotation), stampRevision(ds))
}

func stampRevision(ds *object) error {
	template, _, err := unstructured.NestedFieldNoCopy(ds.Object, "spec", "template")
	if err != nil {
		return err
	}
	text, err := json.Marshal(template)
	if err != nil {
		return err
	}
	return unstructured.SetNestedField(ds.Object, digest(string(text)), "spec", "template", "metadata", "annotations", revisionAnnotation)
}

func digest(parts ...string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, parts)))
}

// patched merges a user's patch, and refuses one that has a misspelt field or would change which nodes get which pod.
func patched(ds *object, patch map[string]any) (*object, error) {
	original, err := ds.MarshalJSON()
	if err != nil {
		return nil, err
	}
	patchText, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	merged, err := strategicpatch.StrategicMergePatch(original, patchText, appsv1.DaemonSet{})
	if err != nil {
		return nil, err
	}
	result := &object{}
	if err := result.UnmarshalJSON(merged); err != nil {
		return nil, err
	}
	var typed appsv1.DaemonSet
	if err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(result.Object, &typed, true); err != nil {
		return nil, err
	}
	for _, container := range slices.Concat(typed.Spec.Template.Spec.InitContainers, typed.Spec.Template.Spec.Containers) {
		if container.Image == "" {
			return nil, fmt.Errorf("it adds the container %q with no image", container.Name)
		}
	}
	for _, field := range [][]string{
		{"metadata", "name"}, {"metadata", "namespace"}, {"metadata", "labels", managedByLabel}, {"spec", "selector"},
		{"spec", "template", "metadata", "labels", "app"}, {"spec", "template", "metadata", "labels", names.EngineLabel},
		{"spec", "template", "spec", "nodeSelector", names.EngineLabel},
	} {
		before, _, _ := unstructured.NestedFieldNoCopy(ds.Object, field...)
		if after, _, _ := unstructured.NestedFieldNoCopy(result.Object, field...); !reflect.DeepEqual(before, after) {
			return nil, fmt.Errorf("it changes %v, by which Pinion finds the DaemonSet and its nodes", field)
		}
	}
	return result, nil
}
