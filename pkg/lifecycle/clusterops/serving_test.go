package clusterops

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"pinion/pkg/base/change"
	"pinion/pkg/base/names"
	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/facts"
)

func TestANodeServesBeforeItIsUncordoned(t *testing.T) {
	for name, tc := range map[string]struct {
		// proxy and network are the generation and the state of the node's pods. The present generation is 2.
		proxy, network, dns string
		adopted, open       bool
		skipsDNS            bool
		want                string
	}{
		"all is well":               {want: "[w1] after 0s"},
		"a node that was not taken": {open: true, proxy: "2 starting", want: "[] after 0s"},
		"an old kube-proxy":         {proxy: "1 ready", want: "[w1] after 30s: replace kube-proxy"},
		"on an adopted node":        {proxy: "1 ready", adopted: true, want: "[w1] after 0s"},
		"a network that starts":     {network: "2 starting", want: "[w1] after 30s"},
		"DNS that needs this node":  {dns: "homeless", want: "[] after 0s"},
		"DNS that works nowhere":    {dns: "starting", want: "[] after 1m0s, with a warning"},
		"DNS that is not checked":   {dns: "starting", skipsDNS: true, want: "[] after 0s"},
	} {
		t.Run(name, func(t *testing.T) {
			s := settingstest.Host(t, map[string]any{"kube_network_plugin": "flannel"})
			synctest.Test(t, func(t *testing.T) {
				node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "w1", Annotations: map[string]string{names.CordonAnnotation: "reboot"}}}
				if tc.open {
					node.Annotations = nil
				}
				server, start := fake.NewClientset(node), time.Now()
				put := func(namespace, name, state string) {
					generation, state, _ := strings.Cut(state, " ")
					pod := ownedPod("DaemonSet", state)
					pod.Namespace, pod.Name, pod.Labels = namespace, name, map[string]string{"k8s-app": name, "pod-template-generation": generation}
					_ = server.Tracker().Delete(corev1.SchemeGroupVersion.WithResource("pods"), namespace, name)
					_ = server.Tracker().Add(&pod)
				}
				put(system, "kube-dns", " "+cmp.Or(tc.dns, "ready"))
				for _, set := range [][3]string{{system, "kube-proxy", tc.proxy}, {"kube-flannel", "kube-flannel-ds", tc.network}} {
					_ = server.Tracker().Add(&appsv1.DaemonSet{
						ObjectMeta: metav1.ObjectMeta{Namespace: set[0], Name: set[1], Annotations: map[string]string{appsv1.DeprecatedTemplateGeneration: "2"}},
						Spec:       appsv1.DaemonSetSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"k8s-app": set[1]}}},
						Status:     appsv1.DaemonSetStatus{DesiredNumberScheduled: 3}})
					put(set[0], set[1], cmp.Or(set[2], "2 ready"))
					defer time.AfterFunc(30*time.Second, func() { put(set[0], set[1], "2 ready") }).Stop()
				}
				c := &apiclient.Client{Interface: server, Log: &change.Log{}}
				lookUp, err := Members{"w1": {Settings: s, Status: facts.Status{Adopted: tc.adopted}}}.AwaitServing(t.Context(), c, !tc.skipsDNS)
				got := fmt.Sprint(lookUp, " after ", time.Since(start).Truncate(10*time.Second))
				for _, entry := range c.Log.Entries() {
					got += ": " + entry.What
				}
				if c.Log.Warnings() != nil {
					got += ", with a warning"
				}
				if got != tc.want || err != nil {
					t.Errorf("got %s (%v)", got, err)
				}
			})
		})
	}
}
