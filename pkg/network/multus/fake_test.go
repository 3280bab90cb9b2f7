package multus

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/kubernetes/fake"

	"pinion/pkg/kubernetes/apiclient"
)

// served is the kinds that the fake cluster has behind its dynamic client.
var served = map[string]schema.GroupVersionResource{
	definitionKind:                  Definitions,
	"IPPool":                        ipPools,
	"OverlappingRangeIPReservation": reservations,
	"ConfigMap":                     {Version: "v1", Resource: "configmaps"},
	"CustomResourceDefinition":      {Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"},
	"DaemonSet":                     {Group: "apps", Version: "v1", Resource: "daemonsets"},
}

// withObjects gives a fake client the objects of YAML text, for its dynamic client.
func withObjects(t *testing.T, c *apiclient.Client, manifests string) *apiclient.Client {
	t.Helper()
	lists, clientset := map[schema.GroupVersionResource]string{}, c.Interface.(*fake.Clientset)
	groups := map[schema.GroupVersion]*metav1.APIResourceList{}
	for kind, resource := range served {
		lists[resource] = kind + "List"
		version := resource.GroupVersion()
		if groups[version] == nil {
			groups[version] = &metav1.APIResourceList{GroupVersion: version.String()}
			clientset.Resources = append(clientset.Resources, groups[version])
		}
		entry := metav1.APIResource{Name: resource.Resource, Kind: kind, Namespaced: !strings.HasPrefix(kind, "Custom")}
		groups[version].APIResources = append(groups[version].APIResources, entry)
	}
	c.Dynamic = dynamicfake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), lists)
	objects, err := apiclient.Decode([]byte("---\n" + manifests))
	must(t, err)
	for _, o := range objects {
		_, err := c.Dynamic.Resource(served[o.GetKind()]).Namespace(o.GetNamespace()).Create(t.Context(), o, metav1.CreateOptions{})
		must(t, err)
	}
	return c
}
