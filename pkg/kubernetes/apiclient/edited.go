package apiclient

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"pinion/pkg/base/names"
)

// extended reports whether someone has added to a value that object sets as a whole, such as a role's rules or a
// container's arguments. Only the API server knows which those are, so it tries the apply out. An object that nobody
// else has written costs no request.
func (c *Client) extended(ctx context.Context, live, object *unstructured.Unstructured) (bool, error) {
	edited := slices.ContainsFunc(live.GetManagedFields(), func(f metav1.ManagedFieldsEntry) bool {
		return f.Manager != names.FieldManager && f.Subresource == ""
	})
	// An aggregated role's rules are the controller manager's to fill in.
	if !edited || object.Object["aggregationRule"] != nil {
		return false, nil
	}
	client, err := c.resourceFor(object)
	if err != nil {
		return false, err
	}
	applied, err := client.Apply(ctx, object.GetName(), object, metav1.ApplyOptions{FieldManager: names.FieldManager, Force: true, DryRun: []string{metav1.DryRunAll}})
	if err != nil {
		return false, fmt.Errorf("comparing %s with the API server's: %w", Describe(object), err)
	}
	applied.Object["metadata"], applied.Object["status"] = live.Object["metadata"], live.Object["status"]
	for key, value := range applied.Object {
		if !reflect.DeepEqual(value, live.Object[key]) {
			return true, nil
		}
	}
	return false, nil
}

// Applied reports whether Pinion has written an object. Its labels do not say: they go with a copy.
func Applied(live metav1.Object) bool {
	return slices.ContainsFunc(live.GetManagedFields(), func(f metav1.ManagedFieldsEntry) bool { return f.Manager == names.FieldManager })
}
