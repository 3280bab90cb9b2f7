package clusterops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/pkg/base/problem"
	"pinion/pkg/base/wait"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/cpu/latency"
	"pinion/pkg/kubernetes/apiclient"
)

const holderLabel = "pinion.io/latency-test"

// HoldFreeCores has kubelet give a node's free exclusive cores to idle pods, so that nothing else gets them during a test.
func HoldFreeCores(ctx context.Context, c *apiclient.Client, s settings.Host) error {
	r, err := releaseCores(ctx, c, s.NodeName())
	if err != nil {
		return err
	}
	sizes := freeByNUMANode(r)
	if !r.Verified() || len(sizes) == 0 {
		return problem.List{{Host: s.Name, Message: "no exclusive core is free to measure", Fix: "see `pinion status " + s.NodeName() + "`, and free one or leave the node out with --limit"}}
	}
	pods := c.CoreV1().Pods(latency.HolderNamespace)
	// One at a time and the largest first, so that a topology policy finds each its NUMA node.
	for i, size := range sizes {
		pod, err := pods.Create(ctx, holder(s, r, size), metav1.CreateOptions{})
		if err != nil {
			return fmt.Errorf("creating a pod on %s: %w", s.NodeName(), err)
		}
		if err := wait.For(ctx, fmt.Sprintf("pod %d of %d on %s to hold its cores", i+1, len(sizes), s.NodeName()), 5*time.Minute, func(ctx context.Context) error {
			now, err := pods.Get(ctx, pod.Name, metav1.GetOptions{})
			if err != nil {
				return err
			} else if now.Status.Phase == corev1.PodFailed {
				return wait.Fatal(fmt.Errorf("kubelet refused it: %s", now.Status.Message))
			} else if now.Status.Phase != corev1.PodRunning {
				return fmt.Errorf("%s is %s", pod.Name, now.Status.Phase)
			}
			seen, err := reportOf(ctx, c, s.NodeName())
			if err == nil && !slices.ContainsFunc(seen.Holders, func(h agentreport.Holder) bool { return h.Pod == pod.Name }) {
				err = errors.New("the agent has not reported it")
			}
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

// ReleaseCores ends those pods.
func ReleaseCores(ctx context.Context, c *apiclient.Client, node string) error {
	return c.CoreV1().Pods(latency.HolderNamespace).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: holderLabel, FieldSelector: "spec.nodeName=" + node})
}

// releaseCores also waits until the report shows it, which matters after a test that was killed.
func releaseCores(ctx context.Context, c *apiclient.Client, node string) (r *agentreport.Report, err error) {
	if err := ReleaseCores(ctx, c, node); err != nil {
		return nil, err
	}
	err = wait.For(ctx, "an earlier test's pods to leave "+node, 2*time.Minute, func(ctx context.Context) (err error) {
		if r, err = reportOf(ctx, c, node); err != nil {
			return wait.Fatal(err)
		} else if held := latency.Held(r); !held.IsEmpty() {
			return fmt.Errorf("they hold the CPUs %s", held)
		}
		return nil
	})
	return r, err
}

func reportOf(ctx context.Context, c *apiclient.Client, name string) (*agentreport.Report, error) {
	node, err := c.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	} else if node.Annotations[agentreport.Annotation] == "" {
		return nil, problem.List{{Host: name, Message: "no agent has reported on the Node", Fix: "run cluster.yml"}}
	}
	return agentreport.Parse(node.Annotations[agentreport.Annotation])
}

// freeByNUMANode returns what to ask for on each, in the mode's unit, the largest first.
func freeByNUMANode(r *agentreport.Report) (sizes []int) {
	free := r.FreeCores()
	for _, node := range free.Nodes() {
		if r.Mode == config.ModeKubelet {
			sizes = append(sizes, free.OnNode(node).CPUs().Size())
		} else {
			sizes = append(sizes, len(free.OnNode(node)))
		}
	}
	slices.SortFunc(sizes, func(a, b int) int { return b - a })
	return sizes
}

// holder ends by itself, also if the run is killed.
func holder(s settings.Host, r *agentreport.Report, size int) *corev1.Pod {
	amount := *resource.NewQuantity(int64(size), resource.DecimalSI)
	limits := corev1.ResourceList{corev1.ResourceCPU: amount, corev1.ResourceMemory: resource.MustParse("32Mi")}
	requests := limits.DeepCopy()
	if r.Mode == config.ModeAgent {
		limits[corev1.ResourceName(r.Resource)], requests[corev1.ResourceCPU] = amount, resource.Quantity{}
	}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{GenerateName: latency.HolderPrefix, Labels: map[string]string{holderLabel: "holder"}},
		Spec: corev1.PodSpec{
			NodeName: s.NodeName(), RestartPolicy: corev1.RestartPolicyNever, Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			AutomountServiceAccountToken: new(false), TerminationGracePeriodSeconds: new(int64(1)),
			ActiveDeadlineSeconds: new(int64((2*s.LatencyDuration.Duration + 30*time.Minute).Seconds())),
			Containers: []corev1.Container{{
				Name: "holder", Image: s.Catalog().Image(catalog.Pause), ImagePullPolicy: corev1.PullIfNotPresent,
				Resources:       corev1.ResourceRequirements{Limits: limits, Requests: requests},
				SecurityContext: &corev1.SecurityContext{RunAsUser: new(int64(65534)), AllowPrivilegeEscalation: new(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}}},
			}},
		},
	}
}
