package clusterops

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	security "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"pinion/pkg/base/problem"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/kubernetes/apiserver"
)

// gate is an admission setting that an API server is about to get.
type gate struct {
	variable, fix string
	// rejects says why a pod would not be let into a namespace, or gives "".
	rejects func(*corev1.Namespace, *corev1.PodTemplateSpec) string
}

// CheckAdmission lists the workloads whose next pods a new admission setting would reject. live has each API server's flags.
func CheckAdmission(ctx context.Context, c *apiclient.Client, s settings.Cluster, live map[string]map[string]string, version string) (problems problem.List, err error) {
	gates, err := newGates(s, live, version)
	if err != nil || gates == nil {
		return nil, err
	}
	namespaces := map[string]*corev1.Namespace{}
	if err := apiclient.Each(ctx, c.CoreV1().Namespaces().List, metav1.ListOptions{}, func(n *corev1.Namespace) error {
		namespaces[n.Name] = n
		return nil
	}); err != nil {
		return nil, err
	}
	rejected := make([]map[string]string, len(gates))
	for i := range gates {
		rejected[i] = map[string]string{}
	}
	err = eachWorkload(ctx, c, func(namespace, name string, pod *corev1.PodTemplateSpec) {
		for i, g := range gates {
			if namespaces[namespace] == nil {
				continue
			} else if why := g.rejects(namespaces[namespace], pod); why != "" {
				rejected[i][name] = why
			}
		}
	})
	for i, g := range gates {
		const most = 100
		var lines []string
		for _, name := range slices.Sorted(maps.Keys(rejected[i])) {
			lines = append(lines, name+" ("+rejected[i][name]+")")
		}
		if len(lines) > most {
			lines = append(lines[:most], fmt.Sprintf("and %d more", len(lines)-most))
		}
		if lines != nil {
			problems.Add(g.variable, g.fix, "would reject the next pods of %s", strings.Join(lines, "; "))
		}
	}
	return problems, err
}

// eachWorkload visits every pod that something would replace, and the pods to come of CronJobs.
func eachWorkload(ctx context.Context, c *apiclient.Client, visit func(namespace, name string, pod *corev1.PodTemplateSpec)) error {
	if err := c.EachPod(ctx, metav1.ListOptions{FieldSelector: "status.phase!=Succeeded,status.phase!=Failed"}, func(pod *corev1.Pod) {
		owner := metav1.GetControllerOf(pod)
		if owner == nil || owner.Kind == "Node" || pod.DeletionTimestamp != nil {
			return
		}
		kind, name := owner.Kind, owner.Name
		if deployment, cut := strings.CutSuffix(name, "-"+pod.Labels["pod-template-hash"]); cut && kind == "ReplicaSet" {
			kind, name = "Deployment", deployment
		}
		pod.Spec.EphemeralContainers = nil // No replacement has them.
		visit(pod.Namespace, kind+" "+pod.Namespace+"/"+name, &corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec})
	}); err != nil {
		return err
	}
	return apiclient.Each(ctx, c.BatchV1().CronJobs("").List, metav1.ListOptions{}, func(job *batchv1.CronJob) error {
		visit(job.Namespace, "CronJob "+job.Namespace+"/"+job.Name, &job.Spec.JobTemplate.Spec.Template)
		return nil
	})
}

func newGates(s settings.Cluster, live map[string]map[string]string, version string) (gates []gate, err error) {
	servers, wanted := slices.Collect(maps.Values(live)), apiserver.For(s).Flags
	isNew := func(has func(flags map[string]string) bool) bool {
		return len(servers) == 0 || slices.ContainsFunc(servers, func(flags map[string]string) bool { return !has(flags) })
	}
	for _, plugin := range s.EnabledPlugins {
		if rejects := pluginChecks[plugin]; rejects != nil && isNew(func(flags map[string]string) bool {
			return slices.Contains(strings.Split(flags[apiserver.PluginsFlag], ","), plugin)
		}) {
			gates = append(gates, gate{"kube_apiserver_enable_admission_plugins", "change those workloads, or leave " + plugin + " out", rejects})
		}
	}
	if !s.PodSecurity || !isNew(func(flags map[string]string) bool {
		return flags[apiserver.AdmissionFlag] == wanted[apiserver.AdmissionFlag]
	}) {
		return gates, nil
	}
	rejects, err := podSecurity(s, version)
	return append(gates, gate{"kube_pod_security_use_default", "add their namespaces to kube_pod_security_exemptions_namespaces, label those " +
		security.EnforceLevelLabel + "=privileged, or change the workloads", rejects}), err
}

func podSecurity(s settings.Cluster, serverVersion string) (func(*corev1.Namespace, *corev1.PodTemplateSpec) string, error) {
	evaluator, err := policy.NewEvaluator(policy.DefaultChecks(), new(security.MajorMinorVersion(1, catalog.Minor(serverVersion))))
	version, _ := security.ParseVersion(s.EnforceVersion) // One that does not parse is refused, and gives the latest.
	defaults, exempt := security.Policy{Enforce: security.LevelVersion{Level: security.Level(s.Enforce), Version: version}}, s.ExemptNamespaces()
	return func(n *corev1.Namespace, pod *corev1.PodTemplateSpec) string {
		if class := pod.Spec.RuntimeClassName; n.Labels[security.EnforceLevelLabel] != "" || slices.Contains(exempt, n.Name) ||
			class != nil && slices.Contains(s.ExemptRuntimes, *class) {
			return ""
		}
		levels, _ := security.PolicyToEvaluate(n.Labels, defaults) // The API server has checked the labels.
		result := policy.AggregateCheckResults(evaluator.EvaluatePod(levels.Enforce, &pod.ObjectMeta, &pod.Spec))
		return result.ForbiddenReason()
	}, err
}

// pluginChecks cover the optional plugins that judge a pod by what it and its namespace say.
var pluginChecks = map[string]func(*corev1.Namespace, *corev1.PodTemplateSpec) string{
	"PodNodeSelector": func(n *corev1.Namespace, pod *corev1.PodTemplateSpec) string {
		selector, err := labels.ConvertSelectorToLabelsMap(n.Annotations["scheduler.alpha.kubernetes.io/node-selector"])
		if err != nil || labels.Conflicts(selector, pod.Spec.NodeSelector) {
			return "its nodeSelector does not go with its namespace's"
		}
		return ""
	},
	"LimitPodHardAntiAffinityTopology": func(_ *corev1.Namespace, pod *corev1.PodTemplateSpec) string {
		if affinity := pod.Spec.Affinity; affinity != nil && affinity.PodAntiAffinity != nil {
			for _, term := range affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
				if term.TopologyKey != corev1.LabelHostname {
					return "anti-affinity over " + term.TopologyKey
				}
			}
		}
		return ""
	},
}
