package settings

import (
	"fmt"
	"reflect"

	"pinion/pkg/base/decode"
	"pinion/pkg/base/tree"
)

// kubeletTarget is that of a patch to kubelet's configuration.
const kubeletTarget = "kubeletconfiguration"

// Patching holds what no other variable reaches. A patch may have a secret in it.
type Patching struct {
	KubeadmPatches KubeadmPatches `json:"kubeadm_patches,omitzero" to:"-" secret:"true" doc:"Patches to the host's static pods or to its kubelet's configuration: a list of target, type and patch."`
}

// KubeletPatches returns the keys that those set in kubelet's configuration.
func (p Patching) KubeletPatches() map[string]any {
	keys := map[string]any{}
	for _, item := range p.KubeadmPatches {
		if patch, isMap := item.Patch.(map[string]any); isMap && item.Target == kubeletTarget {
			tree.Merge(keys, patch)
		}
	}
	return keys
}

// KubeadmPatch changes a static pod of the control plane, or kubelet's configuration.
type KubeadmPatch struct {
	Target string `json:"target" choices:"kube-apiserver,kube-controller-manager,kube-scheduler,etcd,kubeletconfiguration,corednsdeployment"`
	Type   string `json:"type" default:"strategic" choices:"strategic,merge,json"`
	Patch  any    `json:"patch"`
}

// KubeadmPatches apply in their order.
type KubeadmPatches []KubeadmPatch

// Decode also reads the map of Kubespray 2.26 and earlier, which had a switch and named a directory.
func (p *KubeadmPatches) Decode(value any, tag reflect.StructTag) *decode.Mistake {
	if earlier, _ := value.(map[string]any); earlier["enabled"] != nil {
		if on, _ := decode.Boolean(earlier["enabled"]); on {
			*p = KubeadmPatches{{}}
		}
		return nil
	}
	return decode.Value(reflect.ValueOf((*[]KubeadmPatch)(p)).Elem(), value, tag)
}

func (p KubeadmPatches) validate(r *report) {
	for i, item := range p {
		_, isMap := item.Patch.(map[string]any)
		_, isList := item.Patch.([]any)
		switch which := fmt.Sprintf("item %d", i+1); {
		case item.Target == "" || item.Patch == nil:
			r.stop("kubeadm_patches", which+" is incomplete", "write a list of target, type and patch; no directory of patches is read")
		case item.Target == "corednsdeployment":
			r.stop("kubeadm_patches", which+" is for CoreDNS", "remove it, and use the variables of docs/dns.md")
		case item.Type == "json" && item.Target == kubeletTarget:
			r.stop("kubeadm_patches", which+" is a json patch for kubelet", "give its keys in kubelet_config_extra_args")
		case item.Type == "json" && !isList, item.Type != "json" && !isMap:
			r.stop("kubeadm_patches", which+" has a patch that does not suit its type, "+item.Type, "write a list of operations for json, and else a map")
		}
	}
}
