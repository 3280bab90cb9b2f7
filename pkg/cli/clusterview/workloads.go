package clusterview

import (
	"cmp"
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"pinion/pkg/addon/dns"
	"pinion/pkg/base/names"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/network/defaultnet"
)

// The roles of a Workload.
const (
	NetworkRole = "network"
	DNSRole     = "dns"
	AddonRole   = "addon"
)

// Workload is a DaemonSet, Deployment or StatefulSet of the default network, of DNS or of an add-on.
type Workload struct {
	Role string `json:"role"`
	// Of names the network or the add-on.
	Of        string `json:"of"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Ready     int32  `json:"ready"`
	Wanted    int32  `json:"wanted"`

	selector *metav1.LabelSelector
	// Unready has its pods that are not ready. Only a snapshot of everything looks for them.
	Unready []UnreadyPod `json:"-"`
}

// UnreadyPod is one of a Workload's.
type UnreadyPod struct {
	Name, Node string
	Why        error
}

// roleOf returns "" for a workload that is none of those.
func roleOf(kind string, object metav1.Object) (role, of string) {
	for _, network := range defaultnet.All {
		if kind == "DaemonSet" && object.GetName() == network.DaemonSet {
			return NetworkRole, network.Name
		}
	}
	switch of = object.GetLabels()[names.AddonLabel]; {
	case of == names.PolicyAddon, defaultnet.Named(of).Installed():
		return NetworkRole, of
	case of == dns.NodeLocalName, object.GetNamespace() == metav1.NamespaceSystem && object.GetLabels()["k8s-app"] == "kube-dns":
		return DNSRole, object.GetName()
	case of != "":
		return AddonRole, of
	}
	return "", ""
}

func (s *Snapshot) addWorkload(kind string, object metav1.Object, selector *metav1.LabelSelector, ready, wanted int32) {
	if role, of := roleOf(kind, object); role != "" {
		s.Workloads = append(s.Workloads, &Workload{Role: role, Of: of, Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName(),
			Ready: ready, Wanted: wanted, selector: selector})
	}
}

// readWorkloads comes after readDaemonSets, which has added those.
func (s *Snapshot) readWorkloads(ctx context.Context, c *apiclient.Client) error {
	var deployments error
	for _, selector := range []string{names.AddonLabel, "k8s-app=kube-dns,!" + names.AddonLabel} {
		deployments = cmp.Or(deployments, apiclient.Each(ctx, c.AppsV1().Deployments("").List, metav1.ListOptions{LabelSelector: selector}, func(d *appsv1.Deployment) error {
			s.addWorkload("Deployment", d, d.Spec.Selector, d.Status.ReadyReplicas, ptr.Deref(d.Spec.Replicas, 1))
			return nil
		}))
	}
	sets := apiclient.Each(ctx, c.AppsV1().StatefulSets("").List, metav1.ListOptions{LabelSelector: names.AddonLabel}, func(set *appsv1.StatefulSet) error {
		s.addWorkload("StatefulSet", set, set.Spec.Selector, set.Status.ReadyReplicas, ptr.Deref(set.Spec.Replicas, 1))
		return nil
	})
	slices.SortStableFunc(s.Workloads, func(a, b *Workload) int { return cmp.Or(cmp.Compare(b.Role, a.Role), cmp.Compare(a.Of, b.Of)) })
	return cmp.Or(deployments, sets)
}

// claim notes the pod if it is this workload's, and not ready.
func (w *Workload) claim(pod *corev1.Pod) {
	if w.Ready >= w.Wanted || pod.Namespace != w.Namespace || pod.DeletionTimestamp != nil {
		return
	}
	selector, err := metav1.LabelSelectorAsSelector(w.selector)
	if why := apiclient.PodReady(pod); err == nil && why != nil && selector.Matches(labels.Set(pod.Labels)) {
		w.Unready = append(w.Unready, UnreadyPod{pod.Name, apiclient.NodeOf(pod), why})
	}
}
