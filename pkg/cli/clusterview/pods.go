package clusterview

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"

	"pinion/pkg/cpu/demand"
	"pinion/pkg/cpu/pincheck"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/network/attachment"
)

const notEnded = "status.phase!=Succeeded,status.phase!=Failed"

// Pod is the digest of a pod.
type Pod struct {
	Namespace, Name, Node string
	Phase                 corev1.PodPhase
	IP                    string
	HostNetwork, Deleting bool
	// Families are those of its addresses.
	Families []string
	// Controlled says that something will make the pod again once it is deleted.
	Controlled bool

	// Requests is what the networks annotation asks for, unless RequestError says that it does not parse.
	Requests     []attachment.Request
	RequestError error
	// Attached is what Multus says that the present sandbox has, unless StatusError says that this does not parse.
	Attached    []attachment.Status
	StatusError error
	// Missing is what a running pod asked for and lacks.
	Missing []attachment.Request

	// Devices counts what a pod with Requests asks for, by resource, in all its containers.
	Devices map[string]int64

	// CPUs is what its running containers ask of the pools.
	CPUs []pincheck.Request
	// Demand is what it asks of cpu.
	Demand demand.Demand

	// Unschedulable is the scheduler's reason.
	Unschedulable string
	// SandboxError is kubelet's latest reason why the pod, which is on a node, still has no sandbox.
	SandboxError string

	uid          types.UID
	noSandbox    bool
	sandboxEvent time.Time
}

func (p *Pod) String() string { return p.Namespace + "/" + p.Name }

func where(field, value string) (options metav1.ListOptions) {
	if value != "" {
		options.FieldSelector = fields.OneTermEqualSelector(field, value).String()
	}
	return options
}

func (s *Snapshot) readPods(ctx context.Context, c *apiclient.Client, scope Scope) (multusPods []*MultusPod, err error) {
	if !scope.Everything && scope.Node == "" {
		return s.readMultusPods(ctx, c)
	}
	options := metav1.ListOptions{FieldSelector: notEnded}
	if scope.Node != "" {
		options.FieldSelector += "," + where("spec.nodeName", scope.Node).FieldSelector
	}
	var pods []*Pod
	err = apiclient.Each(ctx, c.CoreV1().Pods("").List, options, func(pod *corev1.Pod) error {
		pods = append(pods, digestPod(pod))
		for _, w := range s.Workloads {
			w.claim(pod)
		}
		for _, ds := range s.Multus {
			multusPods = ds.claim(multusPods, pod)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(pods, func(a, b *Pod) int { return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name)) })
	s.Pods = pods
	return multusPods, nil
}

func digestPod(pod *corev1.Pod) *Pod {
	p := &Pod{
		Namespace: pod.Namespace, Name: pod.Name, Node: pod.Spec.NodeName, Phase: pod.Status.Phase, IP: pod.Status.PodIP,
		HostNetwork: pod.Spec.HostNetwork, Deleting: pod.DeletionTimestamp != nil, Controlled: metav1.GetControllerOfNoCopy(pod) != nil,
		CPUs: pincheck.Requests(pod), Demand: pincheck.Demand(pod), uid: pod.UID, noSandbox: pod.Spec.NodeName != "" && pod.Status.Phase == corev1.PodPending && pod.Status.PodIP == "",
	}
	for _, address := range pod.Status.PodIPs {
		p.Families = append(p.Families, family(address.IP))
	}
	p.Requests, p.RequestError = attachment.Parse(pod.Annotations[attachment.NetworksKey], pod.Namespace)
	if len(p.Requests) > 0 {
		p.Devices = map[string]int64{}
		for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			for name, amount := range container.Resources.Limits {
				p.Devices[string(name)] += amount.Value()
			}
		}
	}
	p.Attached, p.StatusError = attachment.Statuses(pod)
	p.Missing, _ = attachment.Missing(pod) // It fails only as the two calls above do.
	for _, condition := range pod.Status.Conditions {
		switch {
		case condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable:
			p.Unschedulable = strings.TrimSpace(condition.Message)
		case condition.Type == corev1.PodReadyToStartContainers && condition.Status == corev1.ConditionFalse:
			// After a reboot, a pod whose new sandbox fails is still in the phase Running.
			p.noSandbox = true
		}
	}
	return p
}

// readEvents finds out why pods have no sandbox. Events outlive their cause, so only such pods are given theirs.
func (s *Snapshot) readEvents(ctx context.Context, c *apiclient.Client) error {
	waiting := map[types.UID]*Pod{}
	for _, pod := range s.Pods {
		if pod.noSandbox && !pod.Deleting {
			waiting[pod.uid] = pod
		}
	}
	if len(waiting) == 0 {
		return nil
	}
	return apiclient.Each(ctx, c.CoreV1().Events("").List, where("reason", "FailedCreatePodSandBox"), func(event *corev1.Event) error {
		when := cmp.Or(event.LastTimestamp.Time, event.EventTime.Time)
		if pod := waiting[event.InvolvedObject.UID]; pod != nil && !when.Before(pod.sandboxEvent) {
			pod.SandboxError, pod.sandboxEvent = event.Message, when
		}
		return nil
	})
}
