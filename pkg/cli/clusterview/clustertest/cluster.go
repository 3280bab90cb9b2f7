// Package clustertest makes the objects of a sound cluster, for tests to break and benchmarks to multiply, and serves
// them as an API server would.
package clustertest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"pinion/pkg/base/names"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/cpu/cpuplan"
	"pinion/pkg/cpu/isolation/verify"
	"pinion/pkg/cpu/topology"
	"pinion/pkg/cpu/topology/topologytest"
	"pinion/pkg/lifecycle/plan"
	"pinion/pkg/network/attachment"
	"pinion/pkg/network/multus"
)

// Cluster is a set of objects.
type Cluster struct {
	Nodes       []*corev1.Node
	DaemonSets  []*appsv1.DaemonSet
	Deployments []*appsv1.Deployment
	Pods        []*corev1.Pod
	ConfigMaps  []*corev1.ConfigMap
	Events      []*corev1.Event
	// Networks maps namespace/name to a config. With nil, the cluster has no such CRD.
	Networks map[string]string
	Lock     *plan.Holder
	// Refuse maps a resource, such as pods, to the HTTP status with which requests for it fail.
	Refuse map[string]int
}

// Sound returns cp1, and the workers w1, w2 and w3 on containerd, Docker and CRI-O, with Pinion's Multus in this mode.
// Each worker has four exclusive cores, and the pod net/router on w1 holds one and has a second interface.
func Sound(t testing.TB, mode string) *Cluster {
	c := &Cluster{Networks: map[string]string{"net/data": `{"cniVersion": "0.3.1", "type": "bridge"}`}, Refuse: map[string]int{}}
	c.ConfigMaps = []*corev1.ConfigMap{{
		ObjectMeta: metav1.ObjectMeta{Namespace: "kube-flannel", Name: "kube-flannel-cfg"},
		Data:       map[string]string{"cni-conf.json": `{"name": "cbr0", "cniVersion": "0.3.1"}`},
	}}
	for _, engine := range names.Engines {
		c.DaemonSets = append(c.DaemonSets, DaemonSet(t, engine, mode))
	}
	c.AddNode("cp1", names.Containerd)
	pools := Plan(t, topologytest.Server(2, 4, 2), 4, 1)
	for i, engine := range []string{names.Containerd, names.Docker, names.CRIO} {
		Isolate(t, c.AddNode(fmt.Sprint("w", i+1), engine), pools)
	}
	c.Pods = append(c.Pods, Pod("net", "router", "w1", "data"))
	EditReport(t, c.Node("w1"), func(r *agentreport.Report) { Hold(r, "net", "router", pools.Exclusive[:1]) })
	return c
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// DaemonSet returns Pinion's own for an engine.
func DaemonSet(t testing.TB, engine, mode string) *appsv1.DaemonSet {
	spec := multus.DefaultSpec(engine)
	spec.Mode = mode
	manifests, err := multus.Render([]multus.Spec{spec})
	must(t, err)
	ds := &appsv1.DaemonSet{}
	must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(manifests.DaemonSets[0].Object, ds))
	ds.UID = types.UID(ds.Name)
	return ds
}

// Plan divides a machine into pools.
func Plan(t testing.TB, machine topology.Topology, exclusive, shared int) cpuplan.Plan {
	pools, err := cpuplan.New(machine, cpuplan.Request{Exclusive: cpuplan.Size{Cores: exclusive}, Shared: cpuplan.Size{Cores: shared}})
	must(t, err)
	return pools
}

// Node returns the node of this name.
func (c *Cluster) Node(name string) *corev1.Node {
	return c.Nodes[slices.IndexFunc(c.Nodes, func(n *corev1.Node) bool { return n.Name == name })]
}

// Pod returns the first pod whose name ends with suffix.
func (c *Cluster) Pod(suffix string) *corev1.Pod {
	return c.Pods[slices.IndexFunc(c.Pods, func(p *corev1.Pod) bool { return strings.HasSuffix(p.Name, suffix) })]
}

// AddNode adds a labelled node that is Ready, and the pod of its engine's DaemonSet.
func (c *Cluster) AddNode(name, engine string) *corev1.Node {
	runtimes := map[string]string{names.Containerd: "containerd://2.3.4", names.CRIO: "cri-o://1.34.11", names.Docker: "docker://28.5.1"}
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, Labels: map[string]string{names.EngineLabel: engine, names.KubesprayEngineLabel: engine},
			Annotations: map[string]string{multus.NodeAnnotation: multus.Proof{Mode: "thin", CNIVersion: "0.3.1", DefaultNetwork: "10-flannel.conflist"}.String()},
		},
		Status: corev1.NodeStatus{
			NodeInfo:   corev1.NodeSystemInfo{ContainerRuntimeVersion: runtimes[engine], KubeletVersion: "v1.34.3", OperatingSystem: "linux"},
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
			Capacity:   corev1.ResourceList{}, Allocatable: corev1.ResourceList{},
		},
	}
	c.Nodes = append(c.Nodes, node)
	for _, ds := range c.DaemonSets {
		if ds.Name == multus.DaemonSetName(engine) {
			c.Pods = append(c.Pods, PodOf(ds, name))
		}
	}
	return node
}

// PodOf returns a DaemonSet's ready pod, which is named after both it and the node.
func PodOf(ds *appsv1.DaemonSet, node string) *corev1.Pod {
	pod := Pod(ds.Namespace, ds.Name+"-"+node, node)
	pod.Labels, pod.Annotations, pod.Spec = ds.Spec.Template.Labels, nil, *ds.Spec.Template.Spec.DeepCopy()
	pod.Spec.NodeName = node
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(ds, appsv1.SchemeGroupVersion.WithKind("DaemonSet"))}
	return pod
}

// Pod returns a running pod that asked for these networks of its namespace, and has them.
func Pod(namespace, name, node string, networks ...string) *corev1.Pod {
	const ip = "10.233.64.7"
	statuses := []attachment.Status{{Name: "cbr0", Interface: "eth0", IPs: []string{ip}, Default: true}}
	for i, network := range networks {
		statuses = append(statuses, attachment.Status{Name: namespace + "/" + network, Interface: fmt.Sprint("net", i+1), IPs: []string{fmt.Sprintf("198.51.100.%d", i+2)}})
	}
	text, _ := json.Marshal(statuses) // They hold only strings.
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, UID: types.UID(namespace + "-" + name), Annotations: map[string]string{
			attachment.NetworksKey: strings.Join(networks, ","), attachment.StatusKey: string(text),
		}},
		Spec:   corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "app", Image: "busybox:1.37"}}},
		Status: corev1.PodStatus{Phase: corev1.PodRunning, PodIP: ip, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
	}
}

// Isolate gives a node what a sound agent publishes for these pools.
func Isolate(t testing.TB, node *corev1.Node, pools cpuplan.Plan) {
	agent := config.Config{Mode: config.ModeAgent, Isolation: verify.Want{Method: verify.MethodKernel, Plan: pools}}
	r := agentreport.Report{
		Version: agentreport.Version, Mode: agent.Mode, Method: verify.MethodKernel, Resource: agent.Resource(), Plan: pools,
		Offered: map[string]int{}, Checks: []agentreport.Check{{Name: agentreport.CheckRuntime, OK: true}},
	}
	for name, amount := range agent.Capacity() {
		r.Offered[name] = int(amount)
		Offer(node, name, amount, amount)
	}
	node.Labels[names.IsolationLabel] = r.Method
	publish(t, node, &r)
}

// Offer sets a resource of a node.
func Offer(node *corev1.Node, name string, capacity, allocatable int64) {
	node.Status.Capacity[corev1.ResourceName(name)] = *resource.NewQuantity(capacity, resource.DecimalSI)
	node.Status.Allocatable[corev1.ResourceName(name)] = *resource.NewQuantity(allocatable, resource.DecimalSI)
}

// Hold gives exclusive cores to a pod's container "app".
func Hold(r *agentreport.Report, namespace, pod string, cores topology.Cores) {
	r.Holders = append(r.Holders, agentreport.Holder{Workload: agentreport.Workload{Namespace: namespace, Pod: pod, Container: "app"}, Pool: agentreport.Exclusive, CPUs: cores.CPUs()})
}

// EditReport changes the report of an isolated node.
func EditReport(t testing.TB, node *corev1.Node, edit func(*agentreport.Report)) {
	r, err := agentreport.Parse(node.Annotations[agentreport.Annotation])
	must(t, err)
	edit(r)
	publish(t, node, r)
}

func publish(t testing.TB, node *corev1.Node, r *agentreport.Report) {
	text, err := json.Marshal(r)
	must(t, err)
	node.Annotations[agentreport.Annotation] = string(text)
}
