package clusterops

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/kubernetes/fake"
	metadatafake "k8s.io/client-go/metadata/fake"
	"k8s.io/client-go/rest"
	clienttesting "k8s.io/client-go/testing"

	"pinion/pkg/base/change"
	"pinion/pkg/config/settings"
	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/network/flannel"
)

// flannelCluster has the nodes w1 and w2, whose flannel pods exit unless they are given an interface that the node has.
type flannelCluster struct {
	*testing.T
	server     *fake.Clientset
	client     *apiclient.Client
	objects    map[string]*unstructured.Unstructured
	generation int
	// applied is called when the DaemonSet has changed.
	applied func()
}

func newFlannelCluster(t *testing.T) *flannelCluster {
	f := &flannelCluster{T: t, server: fake.NewClientset(), objects: map[string]*unstructured.Unstructured{}, applied: func() {}}
	for version, kinds := range map[string]string{
		"v1": "Namespace ServiceAccount ConfigMap", "apps/v1": "DaemonSet", "rbac.authorization.k8s.io/v1": "ClusterRole ClusterRoleBinding",
	} {
		list := &metav1.APIResourceList{GroupVersion: version}
		for kind := range strings.FieldsSeq(kinds) {
			list.APIResources = append(list.APIResources, metav1.APIResource{Name: kind, Kind: kind})
		}
		f.server.Resources = append(f.server.Resources, list)
	}
	untyped := dynamicfake.NewSimpleDynamicClient(runtime.NewScheme())
	untyped.PrependReactor("*", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
		kind := action.GetResource().Resource
		if patch, ok := action.(clienttesting.PatchAction); ok {
			object := &unstructured.Unstructured{}
			f.must(object.UnmarshalJSON(patch.GetPatch()))
			old := f.objects[kind]
			if kind == "DaemonSet" { // The server fills in the same empty fields, however they are spelt.
				f.objects[kind] = object
				fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(f.daemonSet())
				f.must(err)
				object = &unstructured.Unstructured{Object: fields}
			}
			if f.objects[kind] = object; kind == "DaemonSet" && (old == nil || !reflect.DeepEqual(old.Object["spec"], object.Object["spec"])) {
				f.rollOut()
			} else if kind == "ConfigMap" {
				config := &corev1.ConfigMap{}
				f.must(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, config))
				_ = f.server.Tracker().Delete(corev1.SchemeGroupVersion.WithResource("configmaps"), config.Namespace, config.Name)
				f.must(f.server.Tracker().Add(config))
			}
		}
		if f.objects[kind] == nil {
			return true, nil, apierrors.NewNotFound(action.GetResource().GroupResource(), "")
		}
		return true, f.objects[kind].DeepCopy(), nil
	})
	f.client = &apiclient.Client{Interface: f.server, Dynamic: untyped, Metadata: metadatafake.NewSimpleMetadataClient(runtime.NewScheme()),
		Config: &rest.Config{Host: "https://127.0.0.1:6444"}}
	return f
}

func (f *flannelCluster) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *flannelCluster) daemonSet() *appsv1.DaemonSet {
	set := &appsv1.DaemonSet{}
	f.must(runtime.DefaultUnstructuredConverter.FromUnstructured(f.objects["DaemonSet"].Object, set))
	return set
}

// settings returns the last flag of flanneld, and its network's config.
func (f *flannelCluster) settings() string {
	config, _, _ := unstructured.NestedString(f.objects["ConfigMap"].Object, "data", "net-conf.json")
	return f.daemonSet().Spec.Template.Spec.Containers[0].Command[3] + " " + config
}

// rollOut does the controller's work, which stops at the first pod that does not run.
func (f *flannelCluster) rollOut() {
	f.generation++
	set, generation := f.daemonSet(), fmt.Sprint(f.generation)
	set.Annotations[appsv1.DeprecatedTemplateGeneration] = generation
	set.Status = appsv1.DaemonSetStatus{DesiredNumberScheduled: 2, NumberAvailable: 2}
	for _, node := range []string{"w1", "w2"} {
		runs := strings.Contains(f.settings(), "NODE_IP") || strings.Contains(f.settings(), "=eth0") || strings.Contains(f.settings(), "="+node)
		f.must(f.server.Tracker().Add(&corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: set.Namespace, Name: node + "-" + generation,
				Labels: map[string]string{"app": "flannel", "pod-template-generation": generation}},
			Spec:   corev1.PodSpec{NodeName: node},
			Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{RestartCount: 2, Ready: runs}}},
		}))
		if set.Status.UpdatedNumberScheduled++; !runs {
			set.Status.NumberAvailable--
			break
		}
	}
	_ = f.server.Tracker().Delete(appsv1.SchemeGroupVersion.WithResource("daemonsets"), set.Namespace, set.Name)
	f.must(f.server.Tracker().Add(set))
	f.applied()
}

func (f *flannelCluster) run(vars map[string]any) error {
	f.client.Log = &change.Log{}
	return ApplyDefaultNetwork(f.Context(), f.client, settingstest.Host(f.T, vars).Cluster, settings.Run{})
}

func TestAFlannelSettingThatCrashesItIsRolledBack(t *testing.T) {
	for name, tc := range map[string]struct {
		link, crashesOn string
		killed          bool
	}{
		"on every node":             {link: "none0", crashesOn: "w1"},
		"on the second node":        {link: "w1-only", crashesOn: "w2"},
		"in a run that was stopped": {link: "w1-only", crashesOn: "w2", killed: true},
	} {
		t.Run(name, func(t *testing.T) {
			f, good := newFlannelCluster(t), map[string]any{"flannel_interface": "eth0"}
			f.must(f.run(nil))
			f.must(f.run(good))
			working, bad := f.settings(), map[string]any{"flannel_interface": tc.link, "flannel_backend_type": "host-gw"}
			if !strings.HasPrefix(working, "--iface=eth0 ") {
				t.Fatalf("a change that works left %s", working)
			}
			if tc.killed {
				f.applied = func() { panic("killed") }
				func() {
					defer func() { f.applied, _ = func() {}, recover() }()
					_ = f.run(bad)
				}()
			}
			err := f.run(bad)
			if err == nil || !strings.Contains(err.Error(), "flannel keeps exiting on "+tc.crashesOn) {
				t.Errorf("got %v", err)
			}
			if f.settings() != working {
				t.Fatalf("flannel is left with %s, want %s", f.settings(), working)
			}
			generation := f.generation
			if f.must(f.run(good)); f.generation != generation {
				t.Error("setting the variable back restarts the pods")
			}
			if left, err := f.server.CoreV1().ConfigMaps("").List(t.Context(), metav1.ListOptions{}); err != nil || len(left.Items) != 1 {
				t.Errorf("a record is left: %v, %v", left, err)
			}
		})
	}
}

func TestFlannelSettingsThatHaveNeverWorkedFailEveryRun(t *testing.T) {
	for link, want := range map[string]string{"none0": "flannel keeps exiting on w1", "w1-only": "<nil>"} {
		f, vars := newFlannelCluster(t), map[string]any{"flannel_interface": link}
		f.must(f.run(vars))
		rollout := networkRollout{f.client, flannel.Driver}
		set, err := rollout.daemonSet(t.Context())
		f.must(err)
		if err := rollout.runsSomewhere(t.Context(), set); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", link, err, want)
		}
	}
}
