package apiclient

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"

	"pinion/pkg/base/names"
	"pinion/pkg/base/wait"
)

// digestAnnotation holds a digest of what was applied, which shows when a field has left the manifest.
const digestAnnotation = "pinion.io/applied"

var errUnknownKind = errors.New("the API server does not serve this kind")

// Decode splits YAML or JSON text into objects, with lists opened.
func Decode(manifests []byte) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	decoder := utilyaml.NewYAMLOrJSONDecoder(bytes.NewReader(manifests), 4096)
	for {
		var raw json.RawMessage
		if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		if len(raw) == 0 || string(raw) == "null" {
			continue
		}
		decoded, _, err := unstructured.UnstructuredJSONScheme.Decode(raw, nil, nil)
		if err != nil {
			return nil, err
		}
		switch decoded := decoded.(type) {
		case *unstructured.Unstructured:
			objects = append(objects, decoded)
		case *unstructured.UnstructuredList:
			for i := range decoded.Items {
				objects = append(objects, &decoded.Items[i])
			}
		}
	}
}

// ApplyAll applies every object of YAML text, in order, and reports whether any changed.
func (c *Client) ApplyAll(ctx context.Context, manifests []byte) (changed bool, err error) {
	objects, err := Decode(manifests)
	if err != nil {
		return false, err
	}
	for _, object := range objects {
		wrote, err := c.Apply(ctx, object)
		if changed = changed || wrote; err != nil {
			return changed, err
		}
	}
	return changed, nil
}

// Apply makes a server-side apply unless the live object already holds all of object, and nothing that the
// apply would take away.
func (c *Client) Apply(ctx context.Context, object *unstructured.Unstructured) (bool, error) {
	object = stamped(object)
	live, err := c.Get(ctx, object)
	if err != nil {
		return false, err
	}
	before := ""
	if live != nil {
		if holds(live.Object, object.Object) {
			if extended, err := c.extended(ctx, live, object); !extended {
				return false, err
			}
		}
		before = show(object, project(live.Object, object.Object))
	}
	c.Log.Diff(Describe(object), before, show(object, object.Object))
	if c.Log.Check {
		return true, nil
	}
	return true, wait.For(ctx, "the API server to accept "+Describe(object), time.Minute, func(ctx context.Context) error {
		client, err := c.resourceFor(object)
		if err == nil {
			_, err = client.Apply(ctx, object.GetName(), object, metav1.ApplyOptions{FieldManager: names.FieldManager, Force: true})
		}
		// A definition that was applied a moment ago takes a moment to be served.
		if err == nil || errors.Is(err, errUnknownKind) || apierrors.IsNotFound(err) || apierrors.IsTooManyRequests(err) {
			return err
		}
		return wait.Fatal(err)
	})
}

// Get returns the live object of the same kind and name, or nil.
func (c *Client) Get(ctx context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	client, err := c.resourceFor(object)
	var live *unstructured.Unstructured
	if err == nil {
		live, err = client.Get(ctx, object.GetName(), metav1.GetOptions{})
	}
	if errors.Is(err, errUnknownKind) || apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading %s: %w", Describe(object), err)
	}
	return live, nil
}

// Annotate gives the object of the same kind and name an annotation, and touches nothing else.
func (c *Client) Annotate(ctx context.Context, object *unstructured.Unstructured, key, value string) error {
	patch, _ := json.Marshal(map[string]any{"metadata": map[string]any{"annotations": map[string]string{key: value}}}) // It holds only text.
	return c.Patch(ctx, object, types.MergePatchType, patch)
}

// Patch changes the object of the same kind and name, also in check mode.
func (c *Client) Patch(ctx context.Context, object *unstructured.Unstructured, kind types.PatchType, patch []byte) error {
	client, err := c.resourceFor(object)
	if err == nil {
		_, err = client.Patch(ctx, object.GetName(), kind, patch, metav1.PatchOptions{})
	}
	return err
}

// OfKind returns the live objects of the same kind, in the same namespace.
func (c *Client) OfKind(ctx context.Context, object *unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	client, err := c.resourceFor(object)
	if errors.Is(err, errUnknownKind) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return List[unstructured.Unstructured](ctx, client.List, metav1.ListOptions{})
}

// Delete removes the object of the same kind and name, and reports whether there was one.
func (c *Client) Delete(ctx context.Context, object *unstructured.Unstructured) (bool, error) {
	live, err := c.Get(ctx, object)
	if live == nil || live.GetDeletionTimestamp() != nil {
		return false, err
	}
	return true, c.Log.Do("delete "+Describe(object), func() error {
		client, err := c.resourceFor(object)
		if err == nil {
			err = client.Delete(ctx, object.GetName(), metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
		}
		return IgnoreNotFound(err)
	})
}

// Describe names an object as kubectl would take it.
func Describe(object *unstructured.Unstructured) string {
	return object.GetKind() + " " + strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/")
}

func stamped(object *unstructured.Unstructured) *unstructured.Unstructured {
	object = object.DeepCopy()
	delete(object.Object, "status")
	raw, _ := json.Marshal(object.Object) // DeepCopy has accepted only JSON values.
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{digestAnnotation: fmt.Sprintf("%.8x", sha256.Sum256(raw))}))
	return object
}

// resourceFor asks only for the object's own API group, where full discovery would fetch them all.
func (c *Client) resourceFor(object *unstructured.Unstructured) (dynamic.ResourceInterface, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	kind := object.GroupVersionKind()
	if _, ok := c.resources[kind]; !ok {
		list, err := c.Discovery().ServerResourcesForGroupVersion(kind.GroupVersion().String())
		if apierrors.IsNotFound(err) {
			return nil, errUnknownKind
		} else if err != nil {
			return nil, err
		}
		if c.resources == nil {
			c.resources = map[schema.GroupVersionKind]metav1.APIResource{}
		}
		for _, r := range list.APIResources {
			if !strings.Contains(r.Name, "/") {
				c.resources[kind.GroupVersion().WithKind(r.Kind)] = r
			}
		}
	}
	found, ok := c.resources[kind]
	resource := kind.GroupVersion().WithResource(found.Name)
	switch {
	case !ok:
		return nil, errUnknownKind
	case !found.Namespaced:
		return c.Dynamic.Resource(resource), nil
	}
	return c.Dynamic.Resource(resource).Namespace(cmp.Or(object.GetNamespace(), metav1.NamespaceDefault)), nil
}
