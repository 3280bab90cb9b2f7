package catalog

import (
	"cmp"
	"reflect"
	"sync"
)

// Node is what decides which components one node wants, and where it gets them.
type Node struct {
	Images
	Downloads
	KubeVersion string `json:"kube_version"`
	// Engine, Network and MultusMode are empty where Pinion installs none.
	Engine, Network, MultusMode                    string
	ControlPlane, KubeProxy, APIProxy, Whereabouts bool
}

var fieldOf = sync.OnceValue(func() map[string][]int {
	fields := map[string][]int{}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Node]()) {
		fields[field.Tag.Get("json")] = field.Index
	}
	return fields
})

// given returns the inventory's value of a variable that an entry names.
func (n Node) given(variable string) string {
	if variable == "" {
		return ""
	}
	return reflect.ValueOf(n).FieldByIndex(fieldOf()[variable]).String()
}

// Version is the inventory's version of a component, or else the pinned one.
func (n Node) Version(name string) string {
	c := Named(name)
	return cmp.Or(n.given(c.VersionVariable), c.Pinned(n.KubeVersion))
}
