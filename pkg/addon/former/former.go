// Package former compares another installer's objects with those that Pinion would apply in their place, and readies them for that.
package former

import (
	"cmp"
	"context"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"

	"pinion/pkg/addon"
	"pinion/pkg/base/names"
	"pinion/pkg/base/tree"
	"pinion/pkg/config/live"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiclient"
)

// Installation is one add-on or default network.
type Installation struct {
	addon.Former
	Client *apiclient.Client
	// Name is that of Pinion's release, and Wanted its objects. Versions has the variables that choose its images' versions.
	Name     string
	Wanted   []*unstructured.Unstructured
	Versions map[string]string
}

// elsewhere returns the object under each of its other names.
func (i Installation) elsewhere(object *unstructured.Unstructured) (all []*unstructured.Unstructured) {
	for _, place := range i.Places[object.GetKind()+"/"+object.GetName()] {
		all = append(all, &unstructured.Unstructured{Object: addon.Object(object.GetAPIVersion(), object.GetKind(), place, nil)})
	}
	return all
}

// counterpart returns the live object that a wanted one replaces, or nil.
func (i Installation) counterpart(ctx context.Context, wanted *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	for _, candidate := range append([]*unstructured.Unstructured{wanted}, i.elsewhere(wanted)...) {
		if found, err := i.Client.Get(ctx, candidate); found != nil || err != nil {
			return found, err
		}
	}
	// One whose name cannot change must not come to stand beside another.
	if !live.Lists(strings.Fields(i.Rules[wanted.GetKind()].Fixed), "name") {
		return nil, nil
	}
	others, err := i.Client.OfKind(ctx, wanted)
	return cmp.Or(others...), err
}

// Replaceable reports whether one of the workloads runs already, and no other release of Helm's has it.
func (i Installation) Replaceable(ctx context.Context) (bool, error) {
	for _, wanted := range i.Wanted {
		if !isWorkload(wanted) {
			continue
		} else if found, err := i.counterpart(ctx, wanted); err != nil {
			return false, err
		} else if found != nil {
			return !BelongsToHelm(found), nil
		}
	}
	return false, nil
}

// BelongsToHelm is true of an object of a release that is not Pinion's.
func BelongsToHelm(object *unstructured.Unstructured) bool {
	return object.GetAnnotations()["meta.helm.sh/release-name"] != "" && object.GetLabels()[names.AddonLabel] == ""
}

// Compare lists what would be changed or lost.
func (i Installation) Compare(ctx context.Context, s settings.Cluster) (found live.Differences, err error) {
	var pairs [2][]*unstructured.Unstructured
	for _, wanted := range i.Wanted {
		if described, _ := describe(wanted, nil); described == nil { // Its error comes again below.
			continue
		} else if present, err := i.counterpart(ctx, wanted); err != nil {
			return nil, err
		} else if present != nil {
			pairs[0], pairs[1] = append(pairs[0], present), append(pairs[1], wanted)
		}
	}
	for at, wanted := range pairs[1] {
		before, unread := describe(pairs[0][at], pairs[0])
		after, err := describe(wanted, i.Wanted)
		if err := cmp.Or(unread, err); err != nil {
			return nil, err
		}
		for _, part := range slices.Sorted(maps.Keys(after)) {
			if part == extras {
				found = append(found, CompareExtras(path.Join(i.Name, wanted.GetName()), before[part], after[part])...)
				continue
			}
			c := i.rules(path.Join(wanted.GetKind(), part), after[part])
			c.Part, c.Live, c.Wanted, c.Settings = path.Join(i.Name, wanted.GetName(), part), before[part], after[part], settings.Host{Cluster: s}
			if part == "" || part == "data" { // There, a key that Pinion does not write stays.
				maps.DeleteFunc(c.Live, func(key string, _ any) bool { return c.Wanted[key] == nil })
			}
			found = append(found, c.Differences()...)
		}
	}
	return found, nil
}

// rules adds those that hold for every installation.
func (i Installation) rules(part string, wanted addon.Map) live.Comparison {
	c := i.Rules[part]
	c.Ignored, c.Defaults = c.Ignored+" nodeSelector/kubernetes.io/os", c.Defaults+" replicas=1"
	if part == "StorageClass" {
		c.Fixed = "reclaimPolicy provisioner"
	}
	for variable, version := range i.Versions {
		if c.Variables == nil && wanted["version"] == version {
			c.Variables = map[string]string{"version": variable}
		}
	}
	return c
}

// Claim lets a server-side apply by manager make the objects what they would be if it had created them.
func (i Installation) Claim(ctx context.Context, manager string) error {
	for _, wanted := range i.Wanted {
		if !isWorkload(wanted) && wanted.GetKind() != "Service" && !strings.HasSuffix(wanted.GetKind(), "RoleBinding") {
			continue
		}
		present, err := i.Client.Get(ctx, wanted)
		if present != nil && !fits(present, wanted) {
			_, err = i.Client.Delete(ctx, present)
		} else if present != nil {
			err = i.inherit(ctx, present, manager)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Vacate deletes the objects that are elsewhere, once Pinion's are there.
func (i Installation) Vacate(ctx context.Context) error {
	for _, wanted := range slices.Backward(i.Wanted) {
		for _, object := range i.elsewhere(wanted) {
			if _, err := i.Client.Delete(ctx, object); err != nil {
				return err
			}
		}
	}
	return nil
}

// fits is false where a field that cannot change is another.
func fits(present, wanted *unstructured.Unstructured) bool {
	same := func(key ...string) bool {
		return reflect.DeepEqual(tree.At(present.Object, key...), tree.At(wanted.Object, key...))
	}
	return (!isWorkload(wanted) || same("spec", "selector")) && same("roleRef", "name")
}

// inherit gives manager the fields that others have written. Without that they would stay, beside those that replace them.
func (i Installation) inherit(ctx context.Context, object *unstructured.Unstructured, manager string) error {
	return apiclient.RetryOnConflict(func() error {
		present, err := i.Client.Get(ctx, object)
		if present == nil {
			return err
		}
		others := sets.New[string]()
		for _, entry := range present.GetManagedFields() {
			if entry.Operation == metav1.ManagedFieldsOperationUpdate && entry.Subresource == "" && entry.Manager != "kube-controller-manager" {
				others.Insert(entry.Manager)
			}
		}
		patch, err := csaupgrade.UpgradeManagedFieldsPatch(present, others, manager)
		if patch == nil || i.Client.Log.Check {
			return err
		}
		return i.Client.Patch(ctx, present, types.JSONPatchType, patch)
	})
}
