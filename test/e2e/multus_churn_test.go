//go:build lab || lifecycle

package e2e

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/test/labtest"
)

// multusChurnMinimum is how many pods must run across an event.
const multusChurnMinimum = 20

// multusChurn counts pods that each look for eth1 as their first act.
type multusChurn struct {
	mu sync.Mutex
	// ran has the creation time of each pod that saw eth1, by node.
	ran     map[string][]time.Time
	lacking []string
}

// churn creates annotated pods on the nodes without pause, from before event until each node has run new ones after it.
// It fails if any runs without its extra interface.
func (b *multusBench) churn(t *testing.T, nodes []string, event func()) {
	t.Helper()
	tally := &multusChurn{ran: map[string][]time.Time{}}
	ctx, stop := context.WithCancel(context.Background())
	var streams sync.WaitGroup
	defer streams.Wait()
	defer stop()
	for _, node := range nodes {
		streams.Go(func() {
			for ctx.Err() == nil {
				b.churnOne(ctx, node, tally)
			}
		})
	}
	awaitPods := func(since time.Time, total int) (count int) {
		labtest.Eventually(t, multusPatience, "annotated pods to run on every node", func() (err error) {
			count, err = tally.reached(nodes, since, total)
			return err
		})
		return count
	}
	awaitPods(time.Time{}, 0)
	event()
	count := awaitPods(time.Now(), multusChurnMinimum)
	stop()
	streams.Wait()
	if len(tally.lacking) > 0 {
		t.Errorf("these pods ran without eth1: %v", tally.lacking)
	}
	t.Logf("%d pods ran with eth1, and %d without", count, len(tally.lacking))
	b.Kubectl(t, "--namespace="+b.ns, "delete", "pods", "--selector=churn", "--timeout=2m")
}

// churnOne follows one pod to its end. An error of the API, or a container that a reboot killed, only ends this turn.
func (b *multusBench) churnOne(ctx context.Context, node string, tally *multusChurn) {
	pods := b.api.CoreV1().Pods(b.ns)
	pod := b.pod(node, "extra@eth1", fmt.Sprintf("grep -q eth1: /proc/net/dev || exit %d", multusLacking))
	pod.Labels, pod.Spec.RestartPolicy = map[string]string{"churn": "true"}, corev1.RestartPolicyNever
	created := time.Now()
	pod, err := pods.Create(ctx, pod, metav1.CreateOptions{})
	for ; err == nil; pod, err = pods.Get(ctx, pod.Name, metav1.GetOptions{}) {
		if statuses := pod.Status.ContainerStatuses; len(statuses) > 0 && statuses[0].State.Terminated != nil {
			tally.add(node, pod.Name, created, statuses[0].State.Terminated.ExitCode)
		} else if pod.Status.Phase != corev1.PodFailed && !stranded(pod, created) {
			time.Sleep(200 * time.Millisecond)
			continue
		}
		_ = pods.Delete(ctx, pod.Name, metav1.DeleteOptions{}) // churn deletes what is left.
		return
	}
	time.Sleep(200 * time.Millisecond)
}

// stranded reports a pod whose container a reboot caught between its creation and its start. Under restartPolicy Never,
// kubelet leaves it Pending for good.
func stranded(pod *corev1.Pod, created time.Time) bool {
	statuses := pod.Status.ContainerStatuses
	return len(statuses) > 0 && statuses[0].ContainerID != "" && statuses[0].State.Waiting != nil && time.Since(created) > 20*time.Second
}

func (c *multusChurn) add(node, pod string, created time.Time, status int32) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch status {
	case 0:
		c.ran[node] = append(c.ran[node], created)
	case multusLacking:
		c.lacking = append(c.lacking, pod)
	}
}

// reached returns nil once total pods have run, and on each node one that was created after since.
// A pod that lacked its interface ends the wait too.
func (c *multusChurn) reached(nodes []string, since time.Time, total int) (count int, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, node := range nodes {
		ran := c.ran[node]
		if count += len(ran); len(ran) == 0 || ran[len(ran)-1].Before(since) {
			err = fmt.Errorf("no new pod has run on %s", node)
		}
	}
	if count < total {
		err = fmt.Errorf("%d of %d pods have run", count, total)
	}
	if len(c.lacking) > 0 {
		return count, nil
	}
	return count, err
}
