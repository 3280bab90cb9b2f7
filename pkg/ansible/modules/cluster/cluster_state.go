package cluster

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/pkg/addon/dns/coredns"
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/pincheck"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/kubernetes/kubelet"
	"pinion/pkg/lifecycle/addons"
	"pinion/pkg/lifecycle/clusterops"
	"pinion/pkg/lifecycle/plan"
	"pinion/pkg/network/multus"
	"pinion/pkg/network/multusnode"
)

type clusterStateInput struct {
	Plan     plan.Plan
	Run      settings.Run
	Settings settings.Host
	Cluster  settings.Cluster
}

type clusterStateOutput struct {
	State *plan.Cluster
	// Survey is set where there is no other Multus to take over from, so that a host's setup can judge its live config.
	Survey *multusnode.Survey
}

var clusterStateModule = protocol.Define(protocol.Spec{
	Name:        "cluster_state",
	Summary:     "Read what a plan needs of the cluster",
	Description: []string{"Reads the version, the Nodes, the lock, the add-ons, and what stands in their way or Multus's. It changes nothing."},
}, func(call *protocol.Call, in clusterStateInput) (out clusterStateOutput, err error) {
	var state plan.Cluster
	var c *apiclient.Client
	// A kubeconfig that an interrupted init left behind leads to no cluster.
	if in.Plan.First == "" {
		if c, err = apiclient.Connect(call.Log); err == nil {
			state, err = clusterops.State(call.Ctx, c, in.Plan.BatchLabel)
		}
		if errors.Is(err, clusterops.ErrNoAnswer) {
			err = problem.List{{Host: in.Plan.APIHost, Message: err.Error(), Fix: in.Plan.IfSilent}}
		}
	}
	// The cluster only sharpens a reset's guards. One that is broken is the usual reason for a reset.
	if out.State = &state; in.Plan.Does().Wipes {
		return out, nil
	} else if err != nil {
		return out, err
	}
	if s := in.Cluster; c != nil && (in.Plan.Adopted || s.PodSecurity || s.EnabledPlugins != nil || s.ServingCertificates) {
		if state.APIServerFlags, err = apiServerFlags(call.Ctx, c); err != nil {
			return out, err
		}
	}
	if state.Problems, err = multus.Preflight(call.Ctx, c, in.Settings, in.Run); err != nil || c == nil || !in.Plan.Does().SetsUp {
		return out, err
	}
	if out.Survey, err = calmSurvey(call.Ctx, c, in.Cluster.Multus, in.Plan.Adopted); err != nil {
		return out, err
	}
	if state.OrdinaryMillis = map[string]int64{}; len(in.Plan.Confined) > 0 {
		add := func(pod *corev1.Pod) { state.OrdinaryMillis[pod.Spec.NodeName] += pincheck.Demand(pod).OrdinaryMillis }
		if err := clusterops.EachPod(call.Ctx, c, in.Plan.Confined, add); err != nil {
			return out, err
		}
	}
	if !in.Plan.Adopted {
		if err := surveyHardening(call.Ctx, c, in.Cluster, &state); err != nil {
			return out, err
		}
	}
	takesOver := in.Plan.Does().TakesOver
	if takesOver && state.DNSAddress == "" {
		if state.DNSAddress, err = coredns.FormerAddress(call.Ctx, c); err != nil {
			return out, err
		}
	}
	return out, addons.Survey(call.Ctx, c, in.Cluster, &state, takesOver)
})

func calmSurvey(ctx context.Context, c *apiclient.Client, s settings.Multus, adopted bool) (*multusnode.Survey, error) {
	survey, err := multus.Survey(ctx, c)
	if err != nil || survey.Replaceable {
		return nil, err
	}
	if survey.Built = !adopted; s.KubeNetworkPluginMultus {
		survey.Isolated, err = multus.Isolated(ctx, c, s)
	}
	return &survey, err
}

func surveyHardening(ctx context.Context, c *apiclient.Client, s settings.Cluster, state *plan.Cluster) error {
	rejected, err := clusterops.CheckAdmission(ctx, c, s, state.APIServerFlags, state.Version)
	if state.Problems = append(state.Problems, rejected...); err == nil && s.KubeEncryptSecretData {
		state.SecretsKey, err = clusterops.SecretsKey(ctx, c)
	}
	return err
}

// apiServerFlags reads the static pods of the API servers, by Node.
func apiServerFlags(ctx context.Context, c *apiclient.Client) (map[string]map[string]string, error) {
	found, options := map[string]map[string]string{}, metav1.ListOptions{LabelSelector: "component=kube-apiserver"}
	return found, apiclient.Each(ctx, c.CoreV1().Pods(metav1.NamespaceSystem).List, options, func(pod *corev1.Pod) error {
		if _, static := pod.Annotations[corev1.MirrorPodAnnotationKey]; static {
			found[pod.Spec.NodeName] = kubelet.ParseFlags(slices.Concat(pod.Spec.Containers[0].Command, pod.Spec.Containers[0].Args))
		}
		return nil
	})
}
