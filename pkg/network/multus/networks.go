package multus

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"pinion/pkg/base/cniconf"
	"pinion/pkg/base/names"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/networkspec"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/network/attachment"
)

const (
	// NetworkLabelPrefix, with a declared network's name, is a label of the nodes that have the network.
	NetworkLabelPrefix = "networks.pinion.io/"
	// declaredLabel marks the definitions that come from multus_networks, the only ones that Pinion changes or removes.
	declaredLabel = "pinion.io/declared"

	definitionVersion = "k8s.cni.cncf.io/v1"
	definitionKind    = "NetworkAttachmentDefinition"
)

// Definitions is the resource of NetworkAttachmentDefinitions, whose plural cannot be guessed from the kind.
var Definitions = schema.GroupVersionResource{Group: "k8s.cni.cncf.io", Version: "v1", Resource: "network-attachment-definitions"}

// listIn takes "" for every namespace, and returns nothing where the CRD is missing.
func listIn(ctx context.Context, c *apiclient.Client, resource schema.GroupVersionResource, namespace string) ([]*object, error) {
	objects, err := apiclient.List[object](ctx, c.Dynamic.Resource(resource).Namespace(namespace).List, metav1.ListOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("listing %s: %w", resource.Resource, err)
	}
	return objects, nil
}

func keyOf(o metav1.Object) string { return o.GetNamespace() + "/" + o.GetName() }

func isDeclared(o *object) bool { return o.GetLabels()[declaredLabel] != "" && apiclient.Applied(o) }

func definitionOf(n networkspec.Network) (*object, error) {
	config, err := n.CNI()
	if err != nil {
		return nil, fmt.Errorf("multus_networks: %s: %w", n.Name, err)
	}
	text, err := json.MarshalIndent(config, "", "  ")
	if err != nil {
		return nil, err
	}
	o := ref(definitionVersion, definitionKind, n.InNamespace(), n.Name)
	o.SetLabels(map[string]string{managedByLabel: names.FieldManager, declaredLabel: "true"})
	if n.ResourceName != "" {
		o.SetAnnotations(map[string]string{attachment.ResourceNameKey: n.ResourceName})
	}
	return o, unstructured.SetNestedField(o.Object, string(text), "spec", "config")
}

// configOf is nil for a definition whose config is on the hosts, or is not one.
func configOf(definition *object) cniconf.Config {
	text, _, _ := unstructured.NestedString(definition.Object, "spec", "config")
	config, _ := cniconf.Parse([]byte(text))
	return config
}

// clashes refuses to overwrite a definition that Pinion did not make.
func clashes(networks []networkspec.Network, live []*object) (problems problem.List) {
	for _, o := range live {
		if o.GetLabels()[declaredLabel] == "" && slices.ContainsFunc(networks, func(n networkspec.Network) bool { return n.Key() == keyOf(o) }) {
			fix := fmt.Sprintf("rename the entry, or hand the definition over: kubectl -n %s label net-attach-def %s %s=true", o.GetNamespace(), o.GetName(), declaredLabel)
			problems.Add("multus_networks", fix, "%s is already in the cluster, and Pinion did not make it", keyOf(o))
		}
	}
	return problems
}

// Declare makes the definitions of multus_networks, removes those that have left it, installs whereabouts where one
// uses it, and labels the run's nodes with the networks that they have.
func Declare(ctx context.Context, c *apiclient.Client, r Request) error {
	networks := r.settings().MultusNetworks
	live, err := listIn(ctx, c, Definitions, "")
	if err != nil {
		return err
	}
	if err := clashes(networks, live).Err(); err != nil {
		return err
	}
	var wanted, dropped, others []*object
	for _, n := range networks {
		o, err := definitionOf(n)
		if err != nil {
			return err
		}
		wanted = append(wanted, o)
	}
	for _, o := range live {
		switch {
		case slices.ContainsFunc(wanted, func(w *object) bool { return keyOf(w) == keyOf(o) }):
		case isDeclared(o):
			dropped = append(dropped, o)
		default:
			others = append(others, o)
		}
	}
	in, nodes, err := findInstalledAndNodes(ctx, c)
	if err != nil {
		return err
	}
	if err := r.reconcileWhereabouts(ctx, c, in, nodes, wanted, others); err != nil {
		return err
	}
	for _, o := range wanted {
		if err := applyIfOwn(ctx, c, ref("v1", "Namespace", "", o.GetNamespace())); err != nil {
			return err
		}
	}
	if err := applyAll(ctx, c, wanted); err != nil {
		return err
	}
	if err := r.labelNetworks(ctx, c, nodes); err != nil {
		return err
	}
	return dropDefinitions(ctx, c, dropped)
}

func (r Request) labelNetworks(ctx context.Context, c *apiclient.Client, nodes []*corev1.Node) error {
	networks, reports, hosts := r.settings().MultusNetworks, r.byNode(), map[string]int{}
	err := editNodes(ctx, c, nodes, func(node *corev1.Node) nodeEdit {
		labels := withoutPrefix(node, NetworkLabelPrefix)
		for _, n := range networks {
			key, report := NetworkLabelPrefix+n.Name, reports[node.Name]
			// A node outside the run keeps what it has: its groups are not known.
			if report == nil && node.Labels[key] != "" || report != nil && slices.Contains(report.Networks, n.Name) {
				labels[key] = "true"
				hosts[n.Key()]++
			}
		}
		return nodeEdit{labels: labels}
	})
	for _, n := range networks {
		if count := hosts[n.Key()]; count == 0 && len(n.Groups) > 0 && len(reports) >= len(nodes) && !c.Log.Check {
			c.Log.Warn("multus_networks: %s applies to no node: check its groups, %v.", n.Name, n.Groups)
		} else if count > 1 && n.SharesLink() && n.IPAM != nil && n.IPAM.Type == networkspec.HostLocal {
			c.Log.Warn("multus_networks: %s takes host-local addresses on %d nodes, which each hand out the same ones. whereabouts keeps them distinct.", n.Name, count)
		}
	}
	return err
}

// dropDefinitions deletes them, and names the pods that could not start again.
func dropDefinitions(ctx context.Context, c *apiclient.Client, dropped []*object) error {
	if len(dropped) == 0 {
		return nil
	}
	users := map[string][]string{}
	err := c.EachPod(ctx, runningPods, func(pod *corev1.Pod) {
		requests, _ := attachment.Parse(pod.Annotations[attachment.NetworksKey], pod.Namespace)
		for _, request := range requests {
			users[request.Network()] = append(users[request.Network()], keyOf(pod))
		}
	})
	for _, o := range dropped {
		if pods := slices.Compact(users[keyOf(o)]); len(pods) > 0 {
			c.Log.Warn("The declared network %s is removed. These pods keep their interface, but could not start again: %s", keyOf(o), problem.Some(pods))
		}
	}
	if err != nil {
		return err
	}
	return deleteAll(ctx, c, dropped)
}
