package clusterops

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/pkg/base/change"
	"pinion/pkg/base/wait"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/kubernetes/rollout"
	"pinion/pkg/network/netdriver"
)

// lastWorking is a ConfigMap beside a network's DaemonSet. While a change is on trial, it holds what the pods ran with before.
const lastWorking, lastWorkingKey = "pinion-last-working", "objects.json"

// networkRollout applies a default network's manifests, and takes a change back if its pods cannot run with it.
type networkRollout struct {
	c *apiclient.Client
	netdriver.Driver
}

func (r networkRollout) run(ctx context.Context, manifests []byte) error {
	before, err := r.daemonSet(ctx)
	if r.c.Log.Check || apierrors.IsNotFound(err) {
		_, err = r.c.ApplyAll(ctx, manifests)
		return err // A new network is proven as each node is released.
	}
	changes, changesErr := r.c.WithLog(&change.Log{Check: true}).ApplyAll(ctx, manifests)
	earlier, earlierErr := configMapValue(ctx, r.c, r.Namespace, lastWorking, lastWorkingKey)
	since := apiclient.TemplateGeneration(before)
	switch err = cmp.Or(err, changesErr, earlierErr); {
	case err != nil:
	case earlier != "":
		since = "" // A run was cut short, so the pods may be on trial already.
	case !changes && before.Status.NumberAvailable < before.Status.DesiredNumberScheduled:
		return wait.For(ctx, r.Name+" to run", 2*time.Minute, func(ctx context.Context) error { return r.runsSomewhere(ctx, before) })
	case !changes:
		return nil
	case before.Status.NumberAvailable > 0 && r.runsSomewhere(ctx, before) == nil:
		earlier, err = r.keep(ctx, before)
	}
	if err != nil {
		return err
	}
	patience := 2*time.Minute + time.Duration(before.Status.DesiredNumberScheduled)*30*time.Second
	if _, err := r.c.ApplyAll(ctx, manifests); err != nil {
		return err
	}
	broken, failure := r.await(ctx, since, patience)
	if earlier == "" {
		return failure
	}
	if broken {
		if _, err := r.c.ApplyAll(ctx, []byte(earlier)); err != nil {
			return errors.Join(failure, fmt.Errorf("going back to its earlier settings: %w", err))
		}
		_, err := r.await(ctx, "", patience)
		failure = errors.Join(failure, fmt.Errorf("%s is set back to what it last worked with", r.Name), err)
	}
	err = r.c.CoreV1().ConfigMaps(r.Namespace).Delete(ctx, lastWorking, metav1.DeleteOptions{})
	return errors.Join(failure, apiclient.IgnoreNotFound(err))
}

// keep puts on record the config and the DaemonSet that run now, as manifests. That is no change to report.
func (r networkRollout) keep(ctx context.Context, set *appsv1.DaemonSet) (string, error) {
	configMaps, objects := r.c.CoreV1().ConfigMaps(r.Namespace), []any{apiclient.Portable(set)}
	if config, err := configMaps.Get(ctx, r.ConfigMap, metav1.GetOptions{}); err == nil {
		config.APIVersion, config.Kind, config.ObjectMeta = "v1", "ConfigMap", metav1.ObjectMeta{Namespace: r.Namespace, Name: r.ConfigMap}
		objects = slices.Insert(objects, 0, any(config))
	} else if !apierrors.IsNotFound(err) {
		return "", err
	}
	text, _ := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": objects}) // API objects always encode.
	record := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: lastWorking}, Data: map[string]string{lastWorkingKey: string(text)}}
	_, err := configMaps.Create(ctx, record, metav1.CreateOptions{})
	return string(text), err
}

func (r networkRollout) daemonSet(ctx context.Context) (*appsv1.DaemonSet, error) {
	return r.c.AppsV1().DaemonSets(r.Namespace).Get(ctx, r.DaemonSet, metav1.GetOptions{})
}

// await waits until the DaemonSet has replaced its pods, one node at a time, unless its template is still that of since.
// broken tells a new pod that cannot run from a node that is merely down.
func (r networkRollout) await(ctx context.Context, since string, patience time.Duration) (broken bool, err error) {
	err = wait.For(ctx, r.Name+"'s pods to be replaced", patience, func(ctx context.Context) error {
		set, err := r.daemonSet(ctx)
		if err != nil || apiclient.TemplateGeneration(set) == since {
			return err
		}
		status := set.Status
		if status.ObservedGeneration >= set.Generation && min(status.UpdatedNumberScheduled, status.NumberAvailable) == status.DesiredNumberScheduled {
			return nil
		}
		pods, err := r.newestPods(ctx, set)
		if err != nil {
			return err
		}
		broken = true
		if i := slices.IndexFunc(pods, rollout.KeepsExiting); i >= 0 {
			return wait.Fatal(r.crash(ctx, pods[i]))
		} else if i := slices.IndexFunc(pods, rollout.CannotStart); i >= 0 {
			return fmt.Errorf("on %s: %w", pods[i].Spec.NodeName, apiclient.PodReady(pods[i]))
		}
		broken = false
		return fmt.Errorf("of %d pods, %d are new and %d available; a node that is down holds the rest up",
			status.DesiredNumberScheduled, status.UpdatedNumberScheduled, status.NumberAvailable)
	})
	return broken && err != nil, err
}

// runsSomewhere fails if the present settings work on no node.
// Where some pod runs, a fault is one node's own, and must not hold up the others.
func (r networkRollout) runsSomewhere(ctx context.Context, set *appsv1.DaemonSet) error {
	pods, err := r.newestPods(ctx, set)
	if err != nil || len(pods) == 0 || slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return !rollout.KeepsExiting(pod) }) {
		return err
	}
	return r.crash(ctx, pods[0])
}

func (r networkRollout) newestPods(ctx context.Context, set *appsv1.DaemonSet) ([]*corev1.Pod, error) {
	selector := metav1.FormatLabelSelector(set.Spec.Selector) + "," + apiclient.TemplateGenerationLabel + "=" + apiclient.TemplateGeneration(set)
	return apiclient.List[corev1.Pod](ctx, r.c.CoreV1().Pods(r.Namespace).List, metav1.ListOptions{LabelSelector: selector})
}

// crash gives the pod's own words, if its log can be read.
func (r networkRollout) crash(ctx context.Context, pod *corev1.Pod) error {
	log, _ := r.c.CoreV1().Pods(r.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{TailLines: new(int64(5))}).DoRaw(ctx)
	return fmt.Errorf("%s keeps exiting on %s. Fix: correct %s, and run this again\nits log ends:\n%s",
		r.Name, pod.Spec.NodeName, r.Variables, strings.TrimSpace(string(log)))
}
