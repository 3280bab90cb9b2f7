// Package coredns brings kubeadm's CoreDNS to the settings.
package coredns

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	"pinion/pkg/addon"
	"pinion/pkg/addon/dns"
	"pinion/pkg/base/change"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/kubernetes/rollout"
)

const (
	name, namespace = "coredns", metav1.NamespaceSystem
	// recordName is a ConfigMap that exists while the settings decide any part of CoreDNS. An upgrade by kubeadm
	// rewrites CoreDNS's own objects, so they could not hold it.
	recordName = "pinion-dns"
	// replaceAnnotation, on CoreDNS's ConfigMap, is the operator's leave to replace their Corefile.
	replaceAnnotation = "pinion.io/replace"
)

// state is the part of CoreDNS that the settings can decide.
type state struct {
	Corefile    string                       `json:"corefile,omitempty"`
	Replicas    *int32                       `json:"replicas,omitempty"`
	Tolerations []corev1.Toleration          `json:"tolerations,omitempty"`
	Resources   *corev1.ResourceRequirements `json:"resources,omitempty"`
}

// record has each part as it was before the settings came to decide it. While a change is on trial, it also has all of them as they last worked.
type record struct {
	Format      int    `json:"format"`
	Original    state  `json:"original"`
	LastWorking *state `json:"last_working,omitempty"`
}

// Wanted reports whether the settings decide any part.
func Wanted(s settings.Cluster) bool {
	return s.SparesCPU || dns.Corefile(s) != "" || !reflect.ValueOf(s.CoreDNS).IsZero()
}

// Managed reports whether they have in an earlier run.
func Managed(ctx context.Context, c *apiclient.Client) (bool, error) {
	_, err := c.CoreV1().ConfigMaps(namespace).Get(ctx, recordName, metav1.GetOptions{})
	return err == nil, apiclient.IgnoreNotFound(err)
}

// Check refuses to replace a Corefile that the operator has added to.
func Check(ctx context.Context, c *apiclient.Client, s settings.Cluster) (problems problem.List, err error) {
	variables := dns.CorefileVariables(s)
	if len(variables) == 0 {
		return nil, nil
	}
	config, err := c.CoreV1().ConfigMaps(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, apiclient.IgnoreNotFound(err)
	}
	r, err := readRecord(ctx, c)
	if err == nil && r.Original.Corefile == "" && !dns.IsKubeadms(config.Data["Corefile"], s.DNSDomain) && config.Annotations[replaceAnnotation] == "" {
		problems.Add(variables[0], "put your edits into the coredns_* variables, and then run kubectl -n kube-system annotate configmap coredns "+replaceAnnotation+"=yes",
			"makes Pinion write CoreDNS's Corefile, which someone has edited")
	}
	return problems, err
}

func readRecord(ctx context.Context, c *apiclient.Client) (r record, err error) {
	stored, err := c.CoreV1().ConfigMaps(namespace).Get(ctx, recordName, metav1.GetOptions{})
	if err != nil {
		return r, apiclient.IgnoreNotFound(err)
	}
	if err := json.Unmarshal([]byte(stored.Data["record.json"]), &r); err != nil || r.Format > 1 {
		return r, fmt.Errorf("the ConfigMap %s/%s is damaged, or a later Pinion's", namespace, recordName)
	}
	return r, nil
}

// save is no change to report.
func (r record) save(ctx context.Context, c *apiclient.Client) error {
	r.Format = 1
	text, _ := json.Marshal(r) // API objects always encode.
	object := &unstructured.Unstructured{Object: addon.Object("v1", "ConfigMap", namespace+"/"+recordName, addon.Map{"data": addon.Map{"record.json": string(text)}})}
	quiet, write := c.WithLog(&change.Log{Check: c.Log.Check}), (*apiclient.Client).Apply
	if reflect.DeepEqual(r, record{Format: 1}) {
		write = (*apiclient.Client).Delete
	}
	_, err := write(quiet, ctx, object)
	return err
}

func read(ctx context.Context, c *apiclient.Client) (state, error) {
	config, configErr := c.CoreV1().ConfigMaps(namespace).Get(ctx, name, metav1.GetOptions{})
	pods, err := c.AppsV1().Deployments(namespace).Get(ctx, name, metav1.GetOptions{})
	if err := cmp.Or(configErr, err); err != nil {
		return state{}, fmt.Errorf("reading CoreDNS: %w", err)
	}
	spec := pods.Spec.Template.Spec
	return state{config.Data["Corefile"], pods.Spec.Replicas, spec.Tolerations, &spec.Containers[0].Resources}, nil
}

// plan returns the state that the settings ask for, and the originals of the parts that they decide.
// A part that they no longer decide goes back to its original.
func plan(s settings.Cluster, live, was state) (next, original state, err error) {
	base := state{cmp.Or(was.Corefile, live.Corefile), cmp.Or(was.Replicas, live.Replicas), live.Tolerations, cmp.Or(was.Resources, live.Resources)}
	if was.Tolerations != nil {
		base.Tolerations = was.Tolerations
	}
	if s.SparesCPU {
		s.CoreDNSCPURequests = cmp.Or(s.CoreDNSCPURequests, "0")
	}
	site := addon.Site{Cluster: s}
	given := site.Tuned("coredns")
	if text := dns.Corefile(s); text != "" {
		given["corefile"], original.Corefile = text, base.Corefile
	}
	if s.CoreDNSReplicas != nil {
		original.Replicas = base.Replicas
	}
	if resources := site.Tuned("coredns-resources"); len(resources) > 0 {
		given["resources"], original.Resources = resources, base.Resources
	}
	if s.CoreDNSTolerations != nil {
		all := slices.Clone(s.CoreDNSTolerations)
		for _, toleration := range slices.Backward(base.Tolerations) {
			all = slices.Insert(all, 0, any(toleration))
		}
		given["tolerations"], original.Tolerations = all, base.Tolerations
	}
	text, _ := json.Marshal(base) // As in save.
	changes, _ := json.Marshal(given)
	if text, err = jsonpatch.MergePatch(text, changes); err == nil {
		err = json.Unmarshal(text, &next)
	}
	return next, original, err
}

// Apply replaces CoreDNS's pods after a change, and takes the change back if they cannot run with it.
func Apply(ctx context.Context, c *apiclient.Client, s settings.Cluster) error {
	r, err := readRecord(ctx, c)
	if err != nil || r.Format == 0 && !Wanted(s) {
		return err
	}
	live, err := read(ctx, c)
	if err != nil {
		return err
	}
	next, original, err := plan(s, *cmp.Or(r.LastWorking, &live), r.Original)
	if err != nil {
		return fmt.Errorf("dns_extra_tolerations: %w", err)
	}
	if equality.Semantic.DeepEqual(live, next) && r.LastWorking == nil {
		return record{Original: original}.save(ctx, c)
	}
	before, _ := yaml.Marshal(live)
	after, _ := yaml.Marshal(next)
	if c.Log.Diff("CoreDNS", string(before), string(after)); c.Log.Check {
		return nil
	}
	r.LastWorking = cmp.Or(r.LastWorking, &live)
	if err := r.save(ctx, c); err != nil {
		return err
	}
	failure := write(ctx, c, next)
	if failure == nil {
		if failure = await(ctx, c); failure == nil {
			return record{Original: original}.save(ctx, c)
		}
	}
	// The trial ends once the earlier settings are back, even if they fail too. A later run must not put them over the operator's repair.
	if err = write(ctx, c, *r.LastWorking); err == nil {
		err = record{Original: r.Original}.save(ctx, c)
	}
	if err != nil {
		return errors.Join(failure, fmt.Errorf("going back to its earlier settings: %w", err))
	} else if await(ctx, c) != nil {
		return errors.Join(failure, errors.New("CoreDNS is set back, and its new pods cannot run with the earlier settings either. "+
			"Fix: look for a mistake in its Corefile with kubectl -n kube-system edit configmap coredns, and run this again"))
	}
	return errors.Join(failure, errors.New("CoreDNS is set back to what it last worked with. Fix: correct the DNS variables, and run this again"))
}

func write(ctx context.Context, c *apiclient.Client, next state) error {
	err := apiclient.RetryOnConflict(func() error {
		config, err := c.CoreV1().ConfigMaps(namespace).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		config.Data["Corefile"] = next.Corefile
		_, err = c.CoreV1().ConfigMaps(namespace).Update(ctx, config, metav1.UpdateOptions{})
		return err
	})
	if err != nil {
		return err
	}
	return apiclient.RetryOnConflict(func() error {
		pods, err := c.AppsV1().Deployments(namespace).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		template := &pods.Spec.Template
		pods.Spec.Replicas, template.Spec.Tolerations, template.Spec.Containers[0].Resources = next.Replicas, next.Tolerations, *next.Resources
		// A running CoreDNS passes over a bad Corefile, and only its next start would fail. So new pods try it, while the old ones serve.
		metav1.SetMetaDataAnnotation(&template.ObjectMeta, addon.ConfigAnnotation, addon.ConfigDigest(next.Corefile))
		pods.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxUnavailable: new(intstr.FromInt(0)), MaxSurge: new(intstr.FromInt(1))}
		_, err = c.AppsV1().Deployments(namespace).Update(ctx, pods, metav1.UpdateOptions{})
		return err
	})
}

func await(ctx context.Context, c *apiclient.Client) error {
	workload := &unstructured.Unstructured{Object: addon.Object("apps/v1", "Deployment", namespace+"/"+name, nil)}
	return rollout.Wait{What: "CoreDNS's pods", Timeout: 5 * time.Minute}.For(ctx, c, workload)
}
