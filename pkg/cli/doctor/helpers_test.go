package doctor

import (
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"pinion/pkg/cli/clusterview"
	"pinion/pkg/cli/clusterview/clustertest"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/network/attachment"
)

const thisMachine = "controller"

type cluster struct {
	*clustertest.Cluster
	t *testing.T
}

// scenario breaks a sound cluster.
type scenario struct {
	name  string
	thick bool
	spoil func(cluster)
	// want has every finding as "CHECK SUBJECT", with "?" before a warning, and then every gap as "-CHECK NODES".
	want string
	// says are words of the findings' evidence, fix and command, divided by "|".
	says string
}

func examine(c *clustertest.Cluster, t *testing.T) Result {
	return Examine(c.Serve(t).Take(clusterview.Scope{Everything: true}), thisMachine)
}

func run(t *testing.T, scenarios []scenario) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			c := cluster{clustertest.Sound(t, map[bool]string{false: "thin", true: "thick"}[s.thick]), t}
			s.spoil(c)
			result := examine(c.Cluster, t)
			var got []string
			text := ""
			for _, f := range result.Findings {
				got = append(got, map[string]string{Warning: "?"}[f.Severity]+f.Check+" "+f.subject())
				text += f.Evidence + "\n" + f.Fix + "\n" + f.Command + "\n"
				if f.subject() == "" || f.Evidence == "" || f.Fix == "" {
					t.Errorf("incomplete: %+v", f)
				}
			}
			for _, u := range result.NotChecked {
				got, text = append(got, strings.TrimSpace("-"+strings.Join(u.Checks, ",")+" "+strings.Join(u.Nodes, ","))), text+u.Reason+"\n"
			}
			if strings.Join(got, "; ") != s.want {
				t.Errorf("got  %s\nwant %s\n%s", strings.Join(got, "; "), s.want, text)
			}
			for word := range strings.SplitSeq(s.says, "|") {
				if !strings.Contains(text, word) {
					t.Errorf("no %q in:\n%s", word, text)
				}
			}
		})
	}
}

func (c cluster) removePod(suffix string) {
	pod := c.Pod(suffix)
	c.Pods = slices.DeleteFunc(c.Pods, func(p *corev1.Pod) bool { return p == pod })
}

func (c cluster) report(node string, edit func(*agentreport.Report)) {
	clustertest.EditReport(c.t, c.Node(node), edit)
}

func (c cluster) mount(pod, name string) *corev1.VolumeMount {
	mounts := c.Pod(pod).Spec.Containers[0].VolumeMounts
	return &mounts[slices.IndexFunc(mounts, func(m corev1.VolumeMount) bool { return m.Name == name })]
}

// untouched takes away all that Pinion put in the cluster.
func (c cluster) untouched() {
	c.DaemonSets, c.Pods = nil, []*corev1.Pod{c.Pod("router")}
	for _, node := range c.Nodes {
		node.Labels, node.Annotations = map[string]string{}, map[string]string{}
		node.Status.Capacity, node.Status.Allocatable = corev1.ResourceList{}, corev1.ResourceList{}
	}
}

// other adds a Multus DaemonSet that is not Pinion's. The arguments are a thin one's; with none it is thick.
func (c cluster) other(name string, args []string, nodes ...string) *appsv1.DaemonSet {
	ds := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: name, UID: types.UID(name)}}
	ds.Spec.Template.Spec.Containers = []corev1.Container{{Command: []string{"/thin_entrypoint"}, Args: args}}
	if args == nil {
		ds.Spec.Template.Spec = clustertest.DaemonSet(c.t, "containerd", "thick").Spec.Template.Spec
	}
	c.DaemonSets = append(c.DaemonSets, ds)
	for _, node := range nodes {
		c.Pods = append(c.Pods, clustertest.PodOf(ds, node))
	}
	return ds
}

// stick puts the router in ContainerCreating, with kubelet's event.
func (c cluster) stick(message string) {
	pod := c.Pod("router")
	delete(pod.Annotations, attachment.StatusKey)
	pod.Status = corev1.PodStatus{Phase: corev1.PodPending}
	c.event(message)
}

func (c cluster) event(message string) {
	c.Events = append(c.Events, &corev1.Event{
		Reason: "FailedCreatePodSandBox", Message: message, InvolvedObject: corev1.ObjectReference{UID: c.Pod("router").UID},
	})
}

func crash(pod *corev1.Pod) {
	pod.Status.Conditions = nil
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}}}
}
