package multus

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"pinion/pkg/base/names"
	"pinion/pkg/base/problem"
	"pinion/pkg/base/wait"
	"pinion/pkg/kubernetes/apiclient"
)

const (
	// savedPrefix starts the name of the ConfigMap that holds one replaced DaemonSet, under savedKey.
	savedPrefix = "pinion-replaced-"
	savedKey    = "daemonset.yaml"
	// savedLabel is on those ConfigMaps. It is "true" on those that the way back restores.
	savedLabel = "pinion.io/replaced-multus"
)

// save keeps a DaemonSet alone. Its service account, rights and ConfigMaps stay in the cluster, where others may use them.
func save(ctx context.Context, c *apiclient.Client, ds *appsv1.DaemonSet, hadPods bool) error {
	text, err := yaml.Marshal(apiclient.Portable(ds))
	if err != nil {
		return err
	}
	saved := ref("v1", "ConfigMap", Namespace, savedPrefix+ds.Name)
	saved.SetLabels(map[string]string{managedByLabel: names.FieldManager, savedLabel: strconv.FormatBool(hadPods)})
	saved.Object["data"] = map[string]any{savedKey: string(text)}
	_, err = c.Apply(ctx, saved)
	return err
}

// shelveSaved keeps the DaemonSets of an earlier takeover, which have gone since, out of this one's way back.
func shelveSaved(ctx context.Context, c *apiclient.Client, present []*appsv1.DaemonSet) error {
	configMaps := c.CoreV1().ConfigMaps(Namespace)
	return apiclient.Each(ctx, configMaps.List, metav1.ListOptions{LabelSelector: savedLabel + "=true"}, func(saved *corev1.ConfigMap) error {
		if slices.ContainsFunc(present, func(ds *appsv1.DaemonSet) bool { return saved.Name == savedPrefix+ds.Name }) {
			return nil
		}
		return c.Log.Do("shelve ConfigMap "+Namespace+"/"+saved.Name, func() error {
			saved.Labels[savedLabel] = "false"
			_, err := configMaps.Update(ctx, saved, metav1.UpdateOptions{FieldManager: names.FieldManager})
			return err
		})
	})
}

// loadSaved leaves out the DaemonSets that had no pods: Kubespray's per-engine ones match the labels
// that Pinion has set since, and would put a second Multus on each node.
func loadSaved(ctx context.Context, c *apiclient.Client) (sets []*appsv1.DaemonSet, err error) {
	options := metav1.ListOptions{LabelSelector: savedLabel + "=true"}
	err = apiclient.Each(ctx, c.CoreV1().ConfigMaps(Namespace).List, options, func(saved *corev1.ConfigMap) error {
		ds := &appsv1.DaemonSet{}
		if err := yaml.Unmarshal([]byte(saved.Data[savedKey]), ds); err != nil || ds.Name == "" {
			return errors.Join(fmt.Errorf("the ConfigMap %s holds no DaemonSet in %s", saved.Name, savedKey), err)
		}
		sets = append(sets, ds)
		return nil
	})
	return sets, err
}

func needSaved(ctx context.Context, c *apiclient.Client) ([]*appsv1.DaemonSet, error) {
	sets, err := loadSaved(ctx, c)
	if err == nil && len(sets) == 0 {
		err = fmt.Errorf("there is no Multus to go back to: no ConfigMap in %s has the label %s=true", Namespace, savedLabel)
	}
	return sets, err
}

// CheckRestore refuses a way back that cannot finish. inRun names the run's nodes.
func CheckRestore(ctx context.Context, c *apiclient.Client, inRun []string) error {
	if _, err := needSaved(ctx, c); err != nil {
		return err
	}
	in, nodes, err := findInstalledAndNodes(ctx, c)
	if err != nil {
		return err
	}
	outside := slices.DeleteFunc(stillUsing(in, nodes, Request{}), func(node string) bool { return slices.Contains(inRun, node) })
	if len(outside) > 0 {
		return problem.List{{Host: problem.Some(outside), Message: "Pinion's Multus runs there too, and the way back is for all such nodes at once", Fix: "include them in the run"}}
	}
	return nil
}

// Restore brings back the DaemonSets that Pinion replaced, and waits for their pods.
func Restore(ctx context.Context, c *apiclient.Client, deadline time.Duration) error {
	saved, err := needSaved(ctx, c)
	if err != nil {
		return err
	}
	in, nodes, err := findInstalledAndNodes(ctx, c)
	if err != nil {
		return err
	}
	if err := bringBack(ctx, c, in, saved); err != nil {
		return err
	}
	err = editNodes(ctx, c, nodes, func(node *corev1.Node) nodeEdit { return nodeEdit{labels: withoutPrefix(node, handoverPrefix)} })
	if err != nil || c.Log.Check {
		return err
	}
	return wait.For(ctx, "the restored Multus pods", deadline, func(ctx context.Context) error {
		for _, original := range saved {
			ds, err := c.AppsV1().DaemonSets(Namespace).Get(ctx, original.Name, metav1.GetOptions{})
			if err != nil {
				return err
			}
			if ds.Status.ObservedGeneration < ds.Generation || ds.Status.NumberReady < ds.Status.DesiredNumberScheduled {
				return fmt.Errorf("%s has %d of %d ready", ds.Name, ds.Status.NumberReady, ds.Status.DesiredNumberScheduled)
			}
		}
		return nil
	})
}

// bringBack makes the saved DaemonSets what they were before the takeover.
func bringBack(ctx context.Context, c *apiclient.Client, in installed, saved []*appsv1.DaemonSet) (err error) {
	for _, original := range saved {
		if i := slices.IndexFunc(in.replaceable, func(ds *appsv1.DaemonSet) bool { return ds.Name == original.Name }); i >= 0 {
			err = updateDaemonSet(ctx, c, in.replaceable[i], func(ds *appsv1.DaemonSet) {
				delete(ds.Annotations, fencedAnnotation)
				ds.Spec = *original.Spec.DeepCopy()
			})
		} else {
			err = createDaemonSet(ctx, c, original)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func createDaemonSet(ctx context.Context, c *apiclient.Client, ds *appsv1.DaemonSet) error {
	return c.Log.Do("create DaemonSet "+Namespace+"/"+ds.Name, func() error {
		_, err := c.AppsV1().DaemonSets(Namespace).Create(ctx, ds, metav1.CreateOptions{FieldManager: names.FieldManager})
		return err
	})
}
