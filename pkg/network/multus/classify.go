package multus

import (
	"path"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"pinion/pkg/base/names"
	"pinion/pkg/network/multusnode"
)

// Class says whose a Multus DaemonSet is.
type Class int

// The classes.
const (
	// Ours is Pinion's own.
	Ours Class = iota
	// Replaceable is Kubespray's or upstream's, which Pinion takes over from.
	Replaceable
	// Foreign is any other, which Pinion leaves alone.
	Foreign
)

var (
	replaceableName = regexp.MustCompile(`^kube-multus-(ds|(ds|` + strings.Join(names.Engines, "|") +
		`)-(amd64|arm|arm64|arm64v8|ppc64le|s390x))$`)
	// multusImage leaves out companions such as multus-dynamic-networks-controller.
	multusImage = regexp.MustCompile(`^([a-z0-9]+-)*multus(-cni|-thick|-cni-rhel\d+)?([:@]|$)`)
)

// IsMultus reports whether a DaemonSet runs Multus. Labels say nothing: users' own workloads carry app=multus too.
func IsMultus(ds *appsv1.DaemonSet) bool {
	if _, ok := ds.Annotations[specAnnotation]; ok || replaceableName.MatchString(ds.Name) {
		return true
	}
	pod := ds.Spec.Template.Spec
	return slices.ContainsFunc(slices.Concat(pod.InitContainers, pod.Containers), func(c corev1.Container) bool {
		return multusImage.MatchString(path.Base(c.Image)) || runs(c, "thin_entrypoint") || runs(c, "multus-daemon")
	})
}

func runs(c corev1.Container, program string) bool {
	return len(c.Command) > 0 && path.Base(c.Command[0]) == program
}

// ModeOf tells a thick DaemonSet from a thin one.
func ModeOf(ds *appsv1.DaemonSet) string {
	for _, c := range ds.Spec.Template.Spec.Containers {
		if runs(c, "multus-daemon") || len(c.Command) == 0 && strings.Contains(path.Base(c.Image), "thick") {
			return multusnode.Thick
		}
	}
	return multusnode.Thin
}

// Classify says whose a Multus DaemonSet is, and names the manager of a foreign one.
func Classify(ds *appsv1.DaemonSet) (class Class, manager string) {
	if manager = managerOf(ds); manager != "" {
		return Foreign, manager
	}
	switch {
	case ds.Namespace != Namespace:
	case replaceableName.MatchString(ds.Name):
		return Replaceable, ""
	case engineOf(ds) != "":
		return Ours, ""
	}
	return Foreign, "a manifest that Pinion does not know"
}

// engineOf returns the engine of one of Pinion's DaemonSets. It goes by the selector, which no edit can change.
func engineOf(ds *appsv1.DaemonSet) string {
	if ds.Spec.Selector == nil {
		return ""
	}
	if engine := ds.Spec.Selector.MatchLabels[names.EngineLabel]; ds.Name == DaemonSetName(engine) {
		return engine
	}
	return ""
}

func managerOf(ds *appsv1.DaemonSet) string {
	labels, annotations := ds.Labels, ds.Annotations
	switch {
	case strings.HasPrefix(ds.Name, "rke2-"):
		return "RKE2"
	case annotations["meta.helm.sh/release-name"] != "":
		return "the Helm release " + annotations["meta.helm.sh/release-name"]
	case len(ds.OwnerReferences) > 0:
		return "an operator, through " + ds.OwnerReferences[0].Kind + " " + ds.OwnerReferences[0].Name
	case engineOf(ds) != "":
		return "" // Pinion's rendered manifests need Pinion on the hosts, whoever applies them.
	case annotations["argocd.argoproj.io/tracking-id"] != "" || labels["argocd.argoproj.io/instance"] != "":
		return "Argo CD"
	case labels["kustomize.toolkit.fluxcd.io/name"] != "":
		return "Flux"
	case annotations["objectset.rio.cattle.io/id"] != "":
		return "Rancher"
	case labels["addonmanager.kubernetes.io/mode"] == "Reconcile":
		return "the addon manager"
	}
	return labels[managedByLabel]
}
