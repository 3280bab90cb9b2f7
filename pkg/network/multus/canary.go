package multus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"pinion/pkg/base/change"
	"pinion/pkg/base/names"
	"pinion/pkg/base/wait"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/kubernetes/rollout"
	"pinion/pkg/network/attachment"
	"pinion/pkg/network/multusnode"
)

const (
	canaryName   = "pinion-canary"
	canaryLabel  = "pinion.io/canary"
	canaryConfig = `{"cniVersion": "0.3.1", "name": "` + canaryName + `", "type": "bridge", "bridge": "` + multusnode.CanaryBridge + `"}`
	// bypassGrace covers an engine that reads its configs only every few seconds.
	bypassGrace = 12 * time.Second
	// eventInterval spares the API server: events only explain a failure, and success shows on the pod.
	eventInterval = 500 * time.Millisecond
)

var errBypassed = errors.New("a canary pod started without the second interface that it asked for, so the engine does not call Multus: " +
	"see which config sorts first in its CNI config directory")

// canary is the attempts on one node.
type canary struct {
	node string
	// multus is the node's Multus pod, whose image is the one sure to be there.
	multus *corev1.Pod

	uid         types.UID
	name        string
	started     time.Time
	attempts    int
	firstBypass time.Time
	// warning is kubelet's last word on any of the attempts.
	warning string
	done    bool
	err     error
}

// runCanaries starts a pod with a second interface on each node, and returns the nodes where it got none, with the reason.
func runCanaries(ctx context.Context, c *apiclient.Client, in installed, nodes []string, deadline time.Duration) (map[string]error, error) {
	if len(nodes) == 0 {
		return nil, nil
	}
	canaries, err := newCanaries(ctx, c, in, nodes)
	if err != nil {
		return nil, err
	}
	defer removeCanaries(ctx, c)
	var warnings map[types.UID]*corev1.Event
	var listed time.Time
	waitErr := wait.For(ctx, "a canary pod to get a second interface", deadline, func(ctx context.Context) (err error) {
		if time.Since(listed) > eventInterval {
			if warnings, err = podWarnings(ctx, c); err != nil {
				return err
			}
			listed = time.Now()
		}
		return advance(ctx, c, canaries, warnings)
	})
	faults := map[string]error{}
	for _, k := range canaries {
		switch {
		case !k.done && k.warning != "":
			faults[k.node] = fmt.Errorf("waited %s for a canary pod to get a second interface; last seen: %s", deadline, k.warning)
		case !k.done:
			faults[k.node] = waitErr
		case k.err != nil:
			faults[k.node] = k.err
		}
		if !k.done {
			faults[k.node] = errors.Join(faults[k.node], likelyCause(ctx, c, k.node))
		}
	}
	return faults, ctx.Err()
}

// likelyCause quotes a pod such as kube-proxy or the default network's, without which no canary can start. It may be nil.
func likelyCause(ctx context.Context, c *apiclient.Client, node string) error {
	// The fault stands without its cause.
	pods, _ := apiclient.List[corev1.Pod](ctx, c.CoreV1().Pods("").List, metav1.ListOptions{FieldSelector: "spec.nodeName=" + node})
	for _, pod := range pods {
		if pod.Spec.HostNetwork && pod.Spec.PriorityClassName == "system-node-critical" && rollout.KeepsExiting(pod) {
			return fmt.Errorf("the likely cause: %w", rollout.Trouble(ctx, c, pod))
		}
	}
	return nil
}

func newCanaries(ctx context.Context, c *apiclient.Client, in installed, nodes []string) ([]*canary, error) {
	multusOn, err := in.pods(ctx, c)
	if err != nil {
		return nil, err
	}
	var canaries []*canary
	for _, node := range nodes {
		k := &canary{node: node}
		if pods := multusOn[node]; len(pods) > 0 {
			k.multus = pods[len(pods)-1]
		} else {
			k.done, k.err = true, errors.New("the node has no Multus pod: run cluster.yml")
		}
		canaries = append(canaries, k)
	}
	network := ref(definitionVersion, definitionKind, Namespace, canaryName)
	network.SetLabels(map[string]string{managedByLabel: names.FieldManager})
	network.Object["spec"] = map[string]any{"config": canaryConfig}
	// The canaries and their network are a measurement, not a change to report.
	_, err = c.WithLog(&change.Log{}).Apply(ctx, network)
	return canaries, err
}

func advance(ctx context.Context, c *apiclient.Client, canaries []*canary, warnings map[types.UID]*corev1.Event) error {
	pods := map[types.UID]*corev1.Pod{}
	err := apiclient.Each(ctx, c.CoreV1().Pods(Namespace).List, metav1.ListOptions{LabelSelector: canaryLabel}, func(pod *corev1.Pod) error {
		pods[pod.UID] = pod
		return nil
	})
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(parallelWrites)
	var waiting error
	for _, k := range canaries {
		if k.done {
			continue
		}
		if k.observe(pods[k.uid], warnings[k.uid]) {
			group.Go(func() error { return k.replace(ctx, c) })
		}
		if !k.done {
			waiting = errors.New("kubelet has not started it")
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return waiting
}

// observe reads the present attempt, and reports whether to make another. A new pod starts at once,
// where kubelet would retry a failed sandbox only after ten seconds or more.
func (k *canary) observe(pod *corev1.Pod, warning *corev1.Event) (again bool) {
	if pod == nil {
		return true
	}
	if warning != nil {
		k.warning = warning.Message
	}
	rested := time.Since(k.started) > time.Second<<min(k.attempts/2, 4)
	switch {
	case pod.Status.Phase == corev1.PodFailed && pod.Status.Reason != "":
		k.warning = "kubelet refused it: " + pod.Status.Message
		return rested
	// Multus's annotation alone proves nothing: an engine may run CHECK after it is written.
	case pod.Status.PodIP == "" && pod.Status.Phase == corev1.PodPending:
		return rested && warning != nil && warning.Reason == "FailedCreatePodSandBox"
	}
	if unmet, err := attachment.Unmet(pod); err == nil && len(unmet) == 0 {
		k.done = true
		return false
	}
	if k.warning = errBypassed.Error(); k.firstBypass.IsZero() {
		k.firstBypass = time.Now()
	}
	if k.started.Sub(k.firstBypass) > bypassGrace {
		k.done, k.err = true, errBypassed
	}
	return rested && !k.done
}

func (k *canary) replace(ctx context.Context, c *apiclient.Client) error {
	pods := c.CoreV1().Pods(Namespace)
	if k.name != "" {
		if err := pods.Delete(ctx, k.name, metav1.DeleteOptions{}); apiclient.IgnoreNotFound(err) != nil {
			return err
		}
	}
	created, err := pods.Create(ctx, k.pod(), metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("creating it: %w", err)
	}
	k.uid, k.name, k.started = created.UID, created.Name, time.Now()
	k.attempts++
	return nil
}

// pod asks for no resources and no priority, so it displaces nothing. It ends by itself, also if the run is killed.
func (k *canary) pod() *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			GenerateName: canaryName + "-",
			Labels:       map[string]string{canaryLabel: "network"},
			Annotations:  map[string]string{attachment.NetworksKey: canaryName + "@canary0"},
		},
		Spec: corev1.PodSpec{
			NodeName:                      k.node,
			RestartPolicy:                 corev1.RestartPolicyNever,
			Tolerations:                   []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			AutomountServiceAccountToken:  new(false),
			EnableServiceLinks:            new(false),
			DNSPolicy:                     corev1.DNSDefault,
			TerminationGracePeriodSeconds: new(int64(1)),
			Containers: []corev1.Container{{
				Name:            "canary",
				Image:           k.multus.Spec.Containers[0].Image,
				ImagePullPolicy: corev1.PullIfNotPresent,
				Command:         []string{"/usr/src/multus-cni/bin/multus", "--version"},
				// A ResourceQuota wants all four numbers.
				Resources: corev1.ResourceRequirements{
					Requests: corev1.ResourceList{corev1.ResourceCPU: {}, corev1.ResourceMemory: {}},
					Limits:   corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("500m"), corev1.ResourceMemory: resource.MustParse("128Mi")},
				},
				SecurityContext: &corev1.SecurityContext{
					RunAsUser: new(int64(65534)), AllowPrivilegeEscalation: new(false),
					Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
				},
			}},
		},
	}
	if k.multus.Namespace == Namespace {
		pod.Spec.ImagePullSecrets = k.multus.Spec.ImagePullSecrets
	}
	return pod
}

// podWarnings returns each pod's latest warning.
func podWarnings(ctx context.Context, c *apiclient.Client) (map[types.UID]*corev1.Event, error) {
	latest := map[types.UID]*corev1.Event{}
	options := metav1.ListOptions{FieldSelector: "type=Warning,involvedObject.kind=Pod"}
	err := apiclient.Each(ctx, c.CoreV1().Events(Namespace).List, options, func(e *corev1.Event) error {
		if known := latest[e.InvolvedObject.UID]; known == nil || !e.LastTimestamp.Before(&known.LastTimestamp) {
			latest[e.InvolvedObject.UID] = e
		}
		return nil
	})
	return latest, err
}

// removeCanaries also takes those that a killed run left.
func removeCanaries(ctx context.Context, c *apiclient.Client) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	if err := c.CoreV1().Pods(Namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: canaryLabel}); err != nil {
		c.Log.Warn("The pods with the label %s in %s could not be deleted: %v", canaryLabel, Namespace, err)
	}
}
