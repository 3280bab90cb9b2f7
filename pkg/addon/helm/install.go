package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/release/common"
	release "helm.sh/helm/v4/pkg/release/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"pinion/pkg/addon"
	"pinion/pkg/base/change"
	"pinion/pkg/base/names"
	"pinion/pkg/base/wait"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/kubernetes/rollout"
)

const (
	usualTimeout = 5 * time.Minute
	maxHistory   = 10
)

// Has reports whether the release is the add-on as it is described, has been seen to run, and lacks no object.
func (r Release) Has(ctx context.Context, c *apiclient.Client, a addon.Addon) (bool, error) {
	if !r.Ours() {
		return false, nil
	}
	if newest := r.newest(); !newest.proven() || newest.labels[digestLabel] != a.Digest() || newest.labels["status"] != "deployed" || newest.labels[retiredLabel] != "" {
		return false, nil
	}
	objects, err := r.objects(c)
	for _, object := range objects {
		// A finished Job may be deleted by its own setting.
		if live, err := c.Get(ctx, object); err != nil || live == nil && object.GetKind() != "Job" {
			return false, err
		}
	}
	return true, err
}

func (r Release) objects(c *apiclient.Client) ([]*unstructured.Unstructured, error) {
	return r.objectsOf(c, r.newest())
}

func (r Release) objectsOf(c *apiclient.Client, one revision) ([]*unstructured.Unstructured, error) {
	config, err := configure(c, r.Namespace)
	if err != nil {
		return nil, err
	}
	stored, err := config.Releases.Get(r.Name, one.number)
	if err != nil {
		return nil, err
	}
	return decodeIn(r.Namespace, []byte(stored.(*release.Release).Manifest))
}

// Install brings the release to the package and waits for its pods. If they cannot run, it goes back to the revision
// that last did, or to none.
func (p Package) Install(ctx context.Context, c *apiclient.Client) error {
	before, err := p.release(ctx, c)
	if err != nil {
		return err
	}
	what := "install"
	if before.Exists() {
		what = "change"
	}
	// No diff shows the values or the objects, since any of them may hold a secret.
	if c.Log.Note("%s the add-on %s", what, p.Name); c.Log.Check {
		return nil
	}
	if before.Exists() && before.newest().labels["status"] != "deployed" {
		if before, err = p.recover(ctx, c, before); err != nil {
			return err
		}
	}
	started := time.Now()
	failure := p.deploy(ctx, c, before)
	now, err := p.release(ctx, c)
	switch {
	case err != nil, !now.Exists(), before.Exists() && now.newest().number == before.newest().number:
		return errors.Join(failure, err) // Helm has stopped before any change.
	case failure != nil:
		failure = errors.Join(failure, podTrouble(ctx, c, p.Namespace, started))
	default:
		failure = p.await(ctx, c, now)
	}
	if failure == nil {
		return now.mark(ctx, c, provenLabel, strconv.Itoa(now.newest().number))
	} else if errors.Is(failure, rollout.ErrNodeDown) || ctx.Err() != nil {
		return failure
	}
	return errors.Join(failure, p.goBack(ctx, c, now))
}

func (p Package) release(ctx context.Context, c *apiclient.Client) (Release, error) {
	all, err := List(ctx, c)
	return all.Of(p.Namespace, p.Name), err
}

func (p Package) timeout() time.Duration { return cmp.Or(p.Timeout, usualTimeout) }

// recover readies a release whose last change was cut short, which Helm would take for one that is still under way.
func (p Package) recover(ctx context.Context, c *apiclient.Client, r Release) (Release, error) {
	if strings.HasPrefix(r.newest().labels["status"], "uninstall") {
		return Release{}, r.uninstall(c)
	}
	config, err := configure(c, r.Namespace)
	if err != nil {
		return r, err
	}
	stored, err := config.Releases.Get(r.Name, r.newest().number)
	if err != nil {
		return r, err
	}
	stored.(*release.Release).SetStatus(common.StatusFailed, "interrupted")
	if err := config.Releases.Update(stored); err != nil {
		return r, err
	}
	return p.release(ctx, c)
}

// deploy waits for what another add-on, just installed, is still to bring: a kind, or a webhook that answers.
func (p Package) deploy(ctx context.Context, c *apiclient.Client, before Release) error {
	patience := time.Now().Add(min(p.timeout(), time.Minute))
	// Each of a chart's two sets of hooks may take the whole timeout.
	return wait.For(ctx, "Helm to install "+p.Name, 2*p.timeout()+2*time.Minute, func(ctx context.Context) (err error) {
		if err = p.deployOnce(ctx, c, before); err == nil {
			return nil
		} else if !notYet.MatchString(err.Error()) || time.Now().After(patience) {
			return wait.Fatal(err)
		}
		var readErr error
		before, readErr = p.release(ctx, c)
		return errors.Join(err, readErr)
	})
}

// notYet is matched as text, since Helm does not keep the errors that it joins.
var notYet = regexp.MustCompile(`failed calling webhook|no matches for kind`)

func (p Package) deployOnce(ctx context.Context, c *apiclient.Client, before Release) error {
	loaded, lasting, err := p.load()
	if err != nil {
		return err
	}
	values, err := p.values()
	if err != nil {
		return err
	}
	for _, object := range lasting {
		if _, err := c.WithLog(&change.Log{}).Apply(ctx, object); err != nil {
			return err
		}
	}
	config, err := configure(c, p.Namespace)
	if err != nil {
		return err
	}
	// The API server checks each object as it is applied. Helm's own check would first download its whole schema.
	if before.Exists() {
		u := action.NewUpgrade(config)
		u.Namespace, u.Labels, u.PostRenderer, u.TakeOwnership = p.Namespace, labelsOf(p.Addon, before), p.guarded(ctx, c, before), p.TakeOver
		u.WaitStrategy, u.Timeout, u.DisableOpenAPIValidation = kube.HookOnlyStrategy, p.timeout(), true
		u.ServerSideApply, u.ForceConflicts, u.ResetValues, u.MaxHistory = "true", true, true, before.history()
		_, err = u.RunWithContext(ctx, p.Name, loaded, values)
		return err
	}
	i := action.NewInstall(config)
	i.Namespace, i.Labels, i.PostRenderer, i.TakeOwnership = p.Namespace, labelsOf(p.Addon, before), p.guarded(ctx, c, before), p.TakeOver
	i.WaitStrategy, i.Timeout, i.DisableOpenAPIValidation = kube.HookOnlyStrategy, p.timeout(), true
	i.ServerSideApply, i.ForceConflicts, i.ReleaseName = true, true, p.Name
	// Helm's own way to make the namespace would also write to one that exists.
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: p.Namespace}}
	if _, err := c.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	_, err = i.RunWithContext(ctx, loaded, values)
	return err
}

// history is how many revisions Helm may keep. It reaches back to the one that last worked.
func (r Release) history() int { return max(maxHistory, r.newest().number-r.lastWorking().number+3) }

func (p Package) await(ctx context.Context, c *apiclient.Client, r Release) error {
	objects, err := r.objects(c)
	if err != nil {
		return err
	}
	// Before a node is open, only the pods of a DaemonSet can count on running.
	objects = slices.DeleteFunc(objects, func(o *unstructured.Unstructured) bool {
		return !slices.Contains(workloads, o.GetKind()) || p.Stage != addon.Late && o.GetKind() != "DaemonSet"
	})
	// A fault on one node must not keep a first network from the others. Each is verified before it is opened.
	return rollout.Wait{What: "the pods of " + p.Name, Timeout: p.timeout(), OneIsEnough: p.Stage != addon.Late && r.lastWorking().number == 0 && !p.TakeOver}.For(ctx, c, objects...)
}

func (p Package) goBack(ctx context.Context, c *apiclient.Client, r Release) error {
	target := r.lastWorking()
	switch {
	case target.number == 0 && p.Essential:
		return nil
	case target.number == 0 && p.TakeOver:
		return fmt.Errorf("%s is not removed, since some of its objects may have been there before; they now have its values", p.Name)
	case target.number == 0:
		return cmp.Or(r.uninstall(c), fmt.Errorf("%s is removed again, but for any definitions and volumes", p.Name))
	}
	config, err := configure(c, p.Namespace)
	if err != nil {
		return err
	}
	back := action.NewRollback(config)
	back.Version, back.WaitStrategy, back.Timeout, back.MaxHistory = target.number, kube.HookOnlyStrategy, p.timeout(), r.history()
	back.ServerSideApply, back.ForceConflicts = "true", true
	if err = r.spareOlder(ctx, c, target); err == nil {
		err = back.Run(p.Name)
	}
	if err == nil {
		r, err = p.release(ctx, c)
	}
	if err == nil {
		err = p.await(ctx, c, r)
	}
	if err != nil {
		return fmt.Errorf("going back to revision %d: %w", target.number, err)
	}
	if r.Ours() {
		err = r.mark(ctx, c, provenLabel, strconv.Itoa(r.newest().number))
	}
	return errors.Join(fmt.Errorf("%s is rolled back to revision %d, which last worked", p.Name, target.number), err)
}

// Remove uninstalls the release. Its definitions, namespaces and volumes stay.
func (r Release) Remove(ctx context.Context, c *apiclient.Client) error {
	if r.newest().labels[takenOverLabel] != "" && r.lastWorking().number == 0 {
		c.Log.Warn("%s never ran, and some of its objects may have been there before, so they all stay. They have the label %s=%[1]s", r.Name, names.AddonLabel)
		return c.Log.Do("forget the add-on "+r.Name, func() error {
			return c.CoreV1().Secrets(r.Namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: "owner=helm,name=" + r.Name})
		})
	}
	if err := r.checkOwned(ctx, c, nil); err != nil {
		return err
	}
	return c.Log.Do("remove the add-on "+r.Name, func() error { return r.uninstall(c) })
}

func (r Release) uninstall(c *apiclient.Client) error {
	config, err := configure(c, r.Namespace)
	if err != nil {
		return err
	}
	u := action.NewUninstall(config)
	u.WaitStrategy, u.Timeout, u.DeletionPropagation = kube.HookOnlyStrategy, usualTimeout, "background"
	_, err = u.Run(r.Name)
	return err
}

// podTrouble gives the words of a pod that has failed since a time, as that of a hook does.
func podTrouble(ctx context.Context, c *apiclient.Client, namespace string, since time.Time) error {
	pods, _ := apiclient.List[corev1.Pod](ctx, c.CoreV1().Pods(namespace).List, metav1.ListOptions{}) // This only adds to an error.
	for _, pod := range pods {
		if !pod.CreationTimestamp.Time.Before(since.Truncate(time.Second)) && (pod.Status.Phase == corev1.PodFailed || rollout.KeepsExiting(pod) || rollout.CannotStart(pod)) {
			return rollout.Trouble(ctx, c, pod)
		}
	}
	return nil
}
