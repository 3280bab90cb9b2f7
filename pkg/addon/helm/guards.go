package helm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/kube"
	release "helm.sh/helm/v4/pkg/release/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"pinion/pkg/addon"
	"pinion/pkg/base/names"
	"pinion/pkg/kubernetes/apiclient"
)

// The refusals of the checks in this file, which stand between Helm and an object that it would delete.
var (
	ErrMoved    = errors.New("would be deleted on its way")
	ErrOwnsData = errors.New("which would be deleted with it")
	ErrHookHits = errors.New("is there already, and a hook of the chart would replace it")
)

// CheckOwners refuses an object that is still another add-on's, whose change or removal would delete it.
func (p Package) CheckOwners(ctx context.Context, c *apiclient.Client, kubeVersion string, all Releases) error {
	objects, _ := p.Render(ctx, kubeVersion) // A chart may need a cluster to render. The install reports any real fault.
	for _, object := range objects {
		if object.GetName() == "" {
			continue // A hook may have only a generateName.
		}
		object.SetNamespace(cmp.Or(object.GetNamespace(), p.Namespace))
		live, err := c.Get(ctx, object)
		if err != nil {
			return err
		} else if live == nil {
			continue
		}
		if owner := live.GetLabels()[names.AddonLabel]; owner != p.Name && slices.ContainsFunc(all, func(r Release) bool { return r.Ours() && r.Name == owner }) && object.GetKind() != "Namespace" {
			return fmt.Errorf("%s belongs to the add-on %s, and %w", apiclient.Describe(live), owner, ErrMoved)
		}
	}
	return nil
}

// guarded is the finisher of an install or a change. Only Helm's own rendering, with the cluster, shows all that those would do.
type guarded func(*bytes.Buffer) (*bytes.Buffer, error)

func (g guarded) Run(rendered *bytes.Buffer) (*bytes.Buffer, error) { return g(rendered) }

func (p Package) guarded(ctx context.Context, c *apiclient.Client, before Release) guarded {
	return func(rendered *bytes.Buffer) (*bytes.Buffer, error) {
		objects, err := decodeIn(p.Namespace, rendered.Bytes())
		if err == nil && before.Exists() {
			err = before.checkOwned(ctx, c, objects)
		}
		if err == nil && p.Variable == addon.OwnVariable && !p.TakeOver {
			err = p.checkHooks(ctx, c, objects)
		}
		if err != nil {
			return nil, err
		}
		return finisher(p.Addon).Run(rendered)
	}
}

func decodeIn(namespace string, text []byte) ([]*unstructured.Unstructured, error) {
	objects, err := apiclient.Decode(text)
	for _, object := range objects {
		object.SetNamespace(cmp.Or(object.GetNamespace(), namespace))
	}
	return objects, err
}

// among takes an object with no namespace for one of the whole cluster.
func among(objects []*unstructured.Unstructured, one *unstructured.Unstructured) bool {
	return slices.ContainsFunc(objects, func(o *unstructured.Unstructured) bool {
		return o.GetKind() == one.GetKind() && o.GetName() == one.GetName() && (one.GetNamespace() == "" || o.GetNamespace() == one.GetNamespace())
	})
}

// checkHooks makes up for Helm, which asks whose an object is only where that is no hook.
func (p Package) checkHooks(ctx context.Context, c *apiclient.Client, objects []*unstructured.Unstructured) error {
	for _, object := range objects {
		events := object.GetAnnotations()[release.HookAnnotation]
		if !strings.Contains(events, "pre-") && !strings.Contains(events, "post-") || object.GetName() == "" || object.GetKind() == "Namespace" {
			continue
		}
		if live, err := c.Get(ctx, object); err != nil {
			return err
		} else if live != nil && live.GetLabels()[names.AddonLabel] != p.Name {
			return fmt.Errorf("%s %w", apiclient.Describe(live), ErrHookHits)
		}
	}
	return nil
}

// checkOwned refuses to delete an object that owns one that holds data, as a database's owns its claims. Of the
// release's objects, only staying will remain.
func (r Release) checkOwned(ctx context.Context, c *apiclient.Client, staying []*unstructured.Unstructured) error {
	objects, err := r.objects(c)
	going := slices.DeleteFunc(objects, func(o *unstructured.Unstructured) bool {
		return o.GetAnnotations()[kube.ResourcePolicyAnno] == kube.KeepPolicy || among(staying, o)
	})
	if err != nil || len(going) == 0 {
		return err
	}
	seen := map[types.UID]bool{}
	for kind, resource := range holdsData {
		err := apiclient.Each(ctx, c.Metadata.Resource(resource).List, metav1.ListOptions{}, func(owned *metav1.PartialObjectMetadata) error {
			owner, err := ownerAmong(ctx, c, going, owned, seen)
			if owner != nil {
				return fmt.Errorf("%s owns %s %s, %w", apiclient.Describe(owner), kind, path.Join(owned.Namespace, owned.Name), ErrOwnsData)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// ownerAmong follows an object's owners upwards, past those that it has seen, and returns the first that is one of objects.
func ownerAmong(ctx context.Context, c *apiclient.Client, objects []*unstructured.Unstructured, owned metav1.Object, seen map[types.UID]bool) (*unstructured.Unstructured, error) {
	for refs := owned.GetOwnerReferences(); len(refs) > 0; refs = refs[1:] {
		ref := refs[0]
		if seen[ref.UID] || ref.Kind == "Pod" { // A pod's claim is scratch.
			continue
		}
		seen[ref.UID] = true
		owner, err := c.Get(ctx, &unstructured.Unstructured{Object: addon.Object(ref.APIVersion, ref.Kind, path.Join(owned.GetNamespace(), ref.Name), nil)})
		switch {
		case err != nil:
			return nil, err
		case owner == nil || owner.GetDeletionTimestamp() != nil:
		case among(objects, owner):
			return owner, nil
		default:
			refs = append(refs, owner.GetOwnerReferences()...)
		}
	}
	return nil, nil
}

// spareOlder readies a rollback to target, which may delete only what the revisions since then have made.
func (r Release) spareOlder(ctx context.Context, c *apiclient.Client, target revision) error {
	since := r.revisions[slices.IndexFunc(r.revisions, func(each revision) bool { return each.number > target.number })].created
	wanted, wantedErr := r.objectsOf(c, target)
	tried, err := r.objects(c)
	if err := cmp.Or(wantedErr, err); err != nil {
		return err
	}
	for _, object := range wanted {
		if err := checkScaleDown(ctx, c, object, since); err != nil {
			return err
		}
	}
	for _, object := range slices.DeleteFunc(tried, func(o *unstructured.Unstructured) bool { return among(wanted, o) }) {
		if live, err := c.Get(ctx, object); err != nil {
			return err
		} else if live == nil || !live.GetCreationTimestamp().Time.Before(since) {
			continue
		}
		if err := c.Annotate(ctx, object, kube.ResourcePolicyAnno, kube.KeepPolicy); err != nil {
			return err
		}
		c.Log.Warn("%s is older than the change that failed, and stays, with that change's values", apiclient.Describe(object))
	}
	return nil
}

// checkScaleDown refuses a StatefulSet that would drop a pod, and with it a claim that is older than since.
func checkScaleDown(ctx context.Context, c *apiclient.Client, object *unstructured.Unstructured, since time.Time) error {
	var wanted appsv1.StatefulSet
	if object.GetKind() != "StatefulSet" {
		return nil
	} else if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &wanted); err != nil {
		return err
	}
	if policy := wanted.Spec.PersistentVolumeClaimRetentionPolicy; policy == nil || policy.WhenScaled != appsv1.DeletePersistentVolumeClaimRetentionPolicyType {
		return nil
	}
	live, err := c.AppsV1().StatefulSets(wanted.Namespace).Get(ctx, wanted.Name, metav1.GetOptions{})
	if err != nil {
		return apiclient.IgnoreNotFound(err)
	}
	return apiclient.Each(ctx, c.CoreV1().PersistentVolumeClaims(wanted.Namespace).List, metav1.ListOptions{}, func(claim *corev1.PersistentVolumeClaim) error {
		for _, template := range wanted.Spec.VolumeClaimTemplates {
			number, ours := strings.CutPrefix(claim.Name, template.Name+"-"+wanted.Name+"-")
			if ordinal, err := strconv.Atoi(number); ours && err == nil && hasPod(live, ordinal) && !hasPod(&wanted, ordinal) && claim.CreationTimestamp.Time.Before(since) {
				return fmt.Errorf("%s would scale down and delete the claim %s, which is older than the change; nothing is rolled back", apiclient.Describe(object), claim.Name)
			}
		}
		return nil
	})
}

func hasPod(set *appsv1.StatefulSet, ordinal int) bool {
	first := int(cmp.Or(set.Spec.Ordinals, &appsv1.StatefulSetOrdinals{}).Start)
	return ordinal >= first && ordinal < first+int(*cmp.Or(set.Spec.Replicas, new(int32(1))))
}
