package clusterview

import (
	"context"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/network/multus"
	"pinion/pkg/network/multusnode"
)

// DaemonSet is one that runs Multus.
type DaemonSet struct {
	*appsv1.DaemonSet
	Class multus.Class
	// Manager names the owner of a foreign one.
	Manager string
	Mode    string
	// ConfigVersion is the cniVersion in a ConfigMap that its pods mount, and ConfigName is that ConfigMap's name.
	ConfigVersion, ConfigName string
}

func (ds *DaemonSet) String() string { return ds.Namespace + "/" + ds.Name }

// MultusPod is the digest of a Multus pod. It describes the pod itself, which can lag behind its DaemonSet.
type MultusPod struct {
	Name, Node string
	Owner      *DaemonSet
	// Trouble is nil for a ready pod.
	Trouble error
	HostPID bool
	Mounts  []Mount
	// CNIVersion is the value of the flag --cni-version.
	CNIVersion string
}

// Mount is a directory of the host in a Multus pod.
type Mount struct {
	// Host has /run for /var/run, and so has Path.
	Host, Path string
	// Propagates says that the pod sees the mounts that the host makes there later.
	Propagates bool
}

func (s *Snapshot) readDaemonSets(ctx context.Context, c *apiclient.Client) error {
	var sets []*DaemonSet
	err := apiclient.Each(ctx, c.AppsV1().DaemonSets("").List, metav1.ListOptions{}, func(ds *appsv1.DaemonSet) error {
		s.addWorkload("DaemonSet", ds, ds.Spec.Selector, ds.Status.NumberReady, ds.Status.DesiredNumberScheduled)
		if multus.IsMultus(ds) {
			class, manager := multus.Classify(ds)
			sets = append(sets, &DaemonSet{DaemonSet: ds, Class: class, Manager: manager, Mode: multus.ModeOf(ds)})
		}
		return nil
	})
	if err == nil {
		s.Multus = sets
	}
	return err
}

// readMultusPods spares the server from sending every pod.
func (s *Snapshot) readMultusPods(ctx context.Context, c *apiclient.Client) (pods []*MultusPod, err error) {
	for _, ds := range s.Multus {
		options := metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(ds.Spec.Selector), FieldSelector: notEnded}
		err := apiclient.Each(ctx, c.CoreV1().Pods(ds.Namespace).List, options, func(pod *corev1.Pod) error {
			pods = ds.claim(pods, pod)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return pods, nil
}

// claim appends the pod if it is this DaemonSet's. It goes by the owner: users' own pods carry app=multus too.
func (ds *DaemonSet) claim(pods []*MultusPod, pod *corev1.Pod) []*MultusPod {
	if pod.DeletionTimestamp != nil || !metav1.IsControlledBy(pod, ds) {
		return pods
	}
	p := &MultusPod{Name: pod.Name, Owner: ds, HostPID: pod.Spec.HostPID, Node: apiclient.NodeOf(pod), Trouble: apiclient.PodReady(pod)}
	for _, container := range pod.Spec.Containers {
		for _, mount := range container.VolumeMounts {
			i := slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name && v.HostPath != nil })
			if i >= 0 {
				p.Mounts = append(p.Mounts, Mount{
					Host: multusnode.UnderRun(pod.Spec.Volumes[i].HostPath.Path), Path: multusnode.UnderRun(mount.MountPath),
					Propagates: mount.MountPropagation != nil && *mount.MountPropagation != corev1.MountPropagationNone,
				})
			}
		}
		// Some manifests start Multus from a shell line.
		words := strings.Fields(strings.ReplaceAll(strings.Join(slices.Concat(container.Command, container.Args), " "), "=", " "))
		for i, word := range words {
			if word == "--cni-version" && i+1 < len(words) && !strings.HasPrefix(words[i+1], "-") {
				p.CNIVersion = strings.Trim(words[i+1], `"'`)
			}
		}
	}
	return append(pods, p)
}
