package multus

import (
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"

	"pinion/pkg/base/change"
	"pinion/pkg/base/names"
	"pinion/pkg/config/networkspec"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/network/attachment"
	"pinion/pkg/network/multusnode"
)

func client(objects ...runtime.Object) *apiclient.Client {
	return &apiclient.Client{Interface: fake.NewClientset(objects...), Log: &change.Log{}}
}

func node(name, engine string) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{names.EngineLabel: engine}, Annotations: map[string]string{}}}
}

func TestEnginesComeFromTheNodes(t *testing.T) {
	c := client()
	r := Request{Reports: map[string]*multusnode.Report{"w1": {Node: "w1", Engine: names.Docker, Paths: multusnode.DefaultPaths()}}}
	specs, err := r.specs(c, installed{}, []*corev1.Node{node("w1", names.Docker), node("w2", names.CRIO), node("w3", ""), node("w4", "podman")})
	must(t, err)
	if len(specs) != 2 || specs[0].Engine != names.CRIO || specs[1].Engine != names.Docker {
		t.Errorf("got %+v", specs)
	}
	if warnings := fmt.Sprint(c.Log.Warnings()); !strings.Contains(warnings, "w3, w4: no engine") {
		t.Errorf("the warnings are %s", warnings)
	}
}

func TestOnlyChangedNodesArePending(t *testing.T) {
	ds := rendered(t, DefaultSpec(names.Docker))
	for name, edit := range map[string]func(*corev1.Node, *multusnode.Report){
		"":                 func(*corev1.Node, *multusnode.Report) {},
		"never proven":     func(n *corev1.Node, _ *multusnode.Report) { n.Annotations = nil },
		"starting":         func(n *corev1.Node, _ *multusnode.Report) { n.Spec.Taints = []corev1.Taint{{Key: names.StartupTaint}} },
		"drained":          func(n *corev1.Node, _ *multusnode.Report) { n.Annotations[names.CordonAnnotation] = "reboot" },
		"in a takeover":    func(n *corev1.Node, _ *multusnode.Report) { n.Labels[handoverPrefix+"old"] = "true" },
		"other settings":   func(_ *corev1.Node, r *multusnode.Report) { r.Digest = "other" },
		"repaired on disk": func(_ *corev1.Node, r *multusnode.Report) { r.Unsettled = true },
	} {
		n, report := node("w1", names.Docker), &multusnode.Report{Node: "w1", Engine: names.Docker}
		n.Annotations[NodeAnnotation] = Proof{Fingerprint: fingerprint(ds, report)}.String()
		edit(n, report)
		in := installed{ours: map[string]*appsv1.DaemonSet{names.Docker: ds}}
		Request{Reports: map[string]*multusnode.Report{"w1": report}}.markUnproven(in, []*corev1.Node{n})
		if report.NeedsLastSteps != (name != "") {
			t.Errorf("%q: pending is %t", name, report.NeedsLastSteps)
		}
	}
}

func TestRolloutFailsOnlyTheNodeWhosePodIsLate(t *testing.T) {
	ds := rendered(t, DefaultSpec(names.Docker))
	ds.UID = "ds"
	pod := func(name, on string, status corev1.PodStatus) *corev1.Pod {
		p := &corev1.Pod{ObjectMeta: *ds.Spec.Template.ObjectMeta.DeepCopy(), Spec: corev1.PodSpec{NodeName: on}, Status: status}
		p.Name, p.Namespace, p.OwnerReferences = name, Namespace, []metav1.OwnerReference{{UID: ds.UID, Controller: new(true)}}
		return p
	}
	ready := corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}
	pulling := corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"}}}}}
	impostor := pod("users-own", "w3", ready)
	impostor.OwnerReferences = nil
	c := client(ds, pod("a", "w1", ready), pod("b", "w2", pulling), impostor)
	s := settings.Defaults()
	s.MultusTimeout.Duration = 200 * time.Millisecond
	r := Request{Settings: &s.Cluster, Reports: map[string]*multusnode.Report{}}
	want := map[string]string{"w1": "", "w2": "b is in ImagePullBackOff", "w3": "it has no pod there"}
	for name := range want {
		r.Reports[name] = &multusnode.Report{Node: name, Engine: names.Docker}
	}
	must(t, AwaitRollout(t.Context(), c, r))
	for name, text := range want {
		if fault := r.Reports[name].Fault; !strings.Contains(fault, text) || (fault == "") != (text == "") {
			t.Errorf("%s: got %q, want %q", name, fault, text)
		}
	}
}

func TestCanaryJudgesByTheInterface(t *testing.T) {
	const attached = `[{"name":"kube-system/pinion-canary","interface":"canary0"}]`
	long := time.Now().Add(-time.Minute)
	failed := &corev1.Event{Reason: "FailedCreatePodSandBox", Message: "unknown FS magic"}
	for name, tc := range map[string]struct {
		phase             corev1.PodPhase
		status            string
		warning           *corev1.Event
		bypassed          time.Time
		again, done, fail bool
	}{
		"starting":                  {phase: corev1.PodPending},
		"the network is not ready":  {phase: corev1.PodPending, warning: &corev1.Event{Reason: "NetworkNotReady"}},
		"the sandbox failed":        {phase: corev1.PodPending, warning: failed, again: true},
		"CHECK failed after ADD":    {phase: corev1.PodPending, status: attached, warning: failed, again: true},
		"attached":                  {phase: corev1.PodSucceeded, status: attached, done: true},
		"bypassed once":             {phase: corev1.PodSucceeded, again: true},
		"bypassed beyond any delay": {phase: corev1.PodSucceeded, bypassed: long.Add(-time.Minute), done: true, fail: true},
	} {
		k := &canary{started: long, firstBypass: tc.bypassed, multus: &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{}}}}}
		pod := k.pod()
		pod.Namespace, pod.Status.Phase, pod.Annotations[attachment.StatusKey] = Namespace, tc.phase, tc.status
		if again := k.observe(pod, tc.warning); again != tc.again || k.done != tc.done || (k.err != nil) != tc.fail {
			t.Errorf("%s: again %t, done %t, %v", name, again, k.done, k.err)
		}
	}
}

func TestAFailedCanaryNamesTheNodesPodThatKeepsExiting(t *testing.T) {
	exiting := func(name string, spec corev1.PodSpec) *corev1.Pod {
		return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: name}, Spec: spec,
			Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{RestartCount: 3}}}}
	}
	workload := exiting("a-workload", corev1.PodSpec{NodeName: "w1"})
	if cause := likelyCause(t.Context(), client(workload), "w1"); cause != nil {
		t.Errorf("got %v", cause)
	}
	proxy := exiting("kube-proxy-x", corev1.PodSpec{NodeName: "w1", HostNetwork: true, PriorityClassName: "system-node-critical"})
	if cause := fmt.Sprint(likelyCause(t.Context(), client(workload, proxy), "w1")); !strings.Contains(cause, "kube-system/kube-proxy-x keeps exiting") {
		t.Errorf("got %s", cause)
	}
}

func TestPreflight(t *testing.T) {
	cilium := func(value string) *corev1.ConfigMap {
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "cilium", Name: ciliumConfig}, Data: map[string]string{ciliumExclusive: value}}
	}
	manifest := []string{`{apiVersion: v1, kind: ConfigMap, metadata: {name: cilium-config}, data: {cni-exclusive: "true"}}`}
	helm := daemonSet(t, "name: rke2-multus", "rancher/hardened-multus-cni:4")
	for name, tc := range map[string]struct {
		c         *apiclient.Client
		manifests []string
		want      string
	}{
		"exclusive":               {c: client(cilium("true")), want: "cni-exclusive is true in the ConfigMap cilium/cilium-config"},
		"not exclusive":           {c: client(cilium("false"))},
		"in the user's manifests": {manifests: []string{"---\n" + manifest[0]}, want: "custom_cni_manifests: cni-exclusive is true"},
		"another's Multus":        {c: client(helm)},
		"beside Pinion's":         {c: client(helm, rendered(t, DefaultSpec(names.CRIO))), want: "kube-system/rke2-multus belongs to RKE2"},
	} {
		problems, err := Preflight(t.Context(), tc.c, settings.Defaults(), settings.Run{CustomCNIManifestsText: tc.manifests})
		if err != nil || len(problems) != min(len(tc.want), 1) || !strings.Contains(fmt.Sprint(problems.Err()), tc.want) {
			t.Errorf("%s: got %v, %v; want %q", name, problems, err, tc.want)
		}
	}
}

func TestUsersDefinitionsAreNotOverwritten(t *testing.T) {
	declared := []networkspec.Network{{Name: "lan", Type: "bridge"}}
	own, err := definitionOf(declared[0])
	must(t, err)
	if problems := clashes(declared, []*object{own, ref(definitionVersion, definitionKind, "other", "lan")}); len(problems) > 0 {
		t.Errorf("got %v", problems)
	}
	if problems := clashes(declared, []*object{ref(definitionVersion, definitionKind, "default", "lan")}); len(problems) != 1 {
		t.Errorf("got %v", problems)
	}
}

func TestUninstallWaitsForNodesOutsideTheRun(t *testing.T) {
	c, s := client(rendered(t, DefaultSpec(names.Docker)), node("w1", names.Docker), node("w2", names.Docker)), settings.Defaults()
	r := Request{Settings: &s.Cluster, Reports: map[string]*multusnode.Report{"w1": {Node: "w1", Unsettled: true}}}
	must(t, Uninstall(t.Context(), c, r))
	in, err := findInstalled(t.Context(), c)
	must(t, err)
	nodes, err := c.Nodes(t.Context())
	must(t, err)
	if users := stillUsing(in, nodes, Request{}); len(in.ours) != 1 || r.Reports["w1"].NeedsLastSteps || fmt.Sprint(users) != "[w2]" {
		t.Errorf("%d DaemonSets are left, for %v", len(in.ours), users)
	}
}
