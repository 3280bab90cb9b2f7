package catalog

import (
	"cmp"
	"reflect"
	"strings"
	"sync"
)

// Node is what decides which components one node wants, and where it gets them.
type Node struct {
	Images
	Downloads
	KubeVersion string `json:"kube_version"`
	// Engine, Network and MultusMode are empty where Pinion installs none.
	Engine, Network, MultusMode               string
	ControlPlane, APIProxy, Whereabouts, Helm bool
	KubeVIP, Chrony, EtcdOnly, SRIOV          bool
	// AppArmor and SELinux are true where the host's kernel has that on.
	AppArmor, SELinux bool
	// EtcdService is true only for a bundle. A member installs that file apart from a node's.
	EtcdService bool
	// ProxyMode is kube-proxy's, or empty where there is none.
	ProxyMode string
}

var fieldOf = sync.OnceValue(func() map[string][]int {
	fields := map[string][]int{}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Node]()) {
		fields[strings.TrimSuffix(field.Tag.Get("json"), ",omitzero")] = field.Index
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

// Keep gives a variable that the inventory leaves unset the value that the cluster runs with.
func (i *AddonImages) Keep(variable, value string) {
	for field, slot := range reflect.ValueOf(i).Elem().Fields() {
		if field.Tag.Get("json") == variable+",omitzero" && slot.IsZero() {
			slot.SetString(value)
		}
	}
}
