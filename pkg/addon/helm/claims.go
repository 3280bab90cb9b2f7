package helm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"helm.sh/helm/v4/pkg/kube"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"pinion/pkg/addon"
	"pinion/pkg/kubernetes/apiclient"
)

// ErrOwnsClaim is checkClaims's refusal.
var ErrOwnsClaim = errors.New("and deleting it would delete that claim's data")

// checkClaims refuses to delete an object that owns a claim, as a database's does, which Kubernetes would delete
// along with it. Of the release's objects, only staying will remain.
func (r Release) checkClaims(ctx context.Context, c *apiclient.Client, staying []*unstructured.Unstructured) error {
	objects, err := r.objects(c)
	going := slices.DeleteFunc(objects, func(o *unstructured.Unstructured) bool {
		return o.GetAnnotations()[kube.ResourcePolicyAnno] == kube.KeepPolicy || slices.ContainsFunc(staying, func(s *unstructured.Unstructured) bool {
			return s.GetKind() == o.GetKind() && s.GetName() == o.GetName() && cmp.Or(s.GetNamespace(), r.Namespace) == o.GetNamespace()
		})
	})
	if err != nil || len(going) == 0 {
		return err
	}
	seen := map[types.UID]bool{}
	claims := c.Metadata.Resource(corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims"))
	return apiclient.Each(ctx, claims.List, metav1.ListOptions{}, func(claim *metav1.PartialObjectMetadata) error {
		for owners := claim.OwnerReferences; len(owners) > 0; owners = owners[1:] {
			// A pod's claim is scratch, and goes with the pod.
			ref := owners[0]
			if seen[ref.UID] || ref.Kind == "Pod" {
				continue
			}
			seen[ref.UID] = true
			owner, err := c.Get(ctx, &unstructured.Unstructured{Object: addon.Object(ref.APIVersion, ref.Kind, claim.Namespace+"/"+ref.Name, nil)})
			if err != nil {
				return err
			} else if owner == nil || owner.GetDeletionTimestamp() != nil {
				continue
			}
			if slices.ContainsFunc(going, func(o *unstructured.Unstructured) bool {
				return o.GetKind() == ref.Kind && o.GetName() == ref.Name && (owner.GetNamespace() == "" || owner.GetNamespace() == o.GetNamespace())
			}) {
				return fmt.Errorf("%s owns the claim %s/%s, %w", apiclient.Describe(owner), claim.Namespace, claim.Name, ErrOwnsClaim)
			}
			owners = append(owners, owner.GetOwnerReferences()...)
		}
		return nil
	})
}

// postRenderer is the last word on what a chart has rendered.
type postRenderer func(*bytes.Buffer) (*bytes.Buffer, error)

func (f postRenderer) Run(rendered *bytes.Buffer) (*bytes.Buffer, error) { return f(rendered) }

// sparingClaims is the finisher of a change. Only Helm's own rendering, with the cluster, shows what the change drops.
func (p Package) sparingClaims(ctx context.Context, c *apiclient.Client, before Release) postRenderer {
	return func(rendered *bytes.Buffer) (*bytes.Buffer, error) {
		objects, err := apiclient.Decode(rendered.Bytes())
		if err == nil {
			err = before.checkClaims(ctx, c, objects)
		}
		if err != nil {
			return nil, err
		}
		return finisher(p.Addon).Run(rendered)
	}
}
