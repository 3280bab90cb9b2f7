package clusterops

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"pinion/pkg/base/names"
	"pinion/pkg/base/wait"
	"pinion/pkg/config/catalog"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/network/defaultnet"
	"pinion/pkg/network/sriov/plugin"
	"pinion/pkg/network/sriov/vfreport"
)

// unmet returns the first way in which a Node does not yet show what its host reported.
func (m Member) unmet(node *corev1.Node) error {
	status, info := m.Status, node.Status.NodeInfo
	switch {
	case status.BootID != "" && info.BootID != status.BootID:
		return fmt.Errorf("%s has not reported since its reboot", node.Name)
	case status.KubeletVersion != "" && !strings.HasPrefix(info.KubeletVersion+"+", "v"+status.KubeletVersion+"+") && !strings.HasPrefix(info.KubeletVersion, "v"+status.KubeletVersion+"-"):
		return fmt.Errorf("%s reports kubelet %s, not %s", node.Name, info.KubeletVersion, status.KubeletVersion)
	case names.EngineOf(info.ContainerRuntimeVersion) != status.Engine.Name:
		return fmt.Errorf("%s reports the engine %s, not %s", node.Name, info.ContainerRuntimeVersion, status.Engine.Name)
	}
	// A node stays NotReady until the operator has brought their own default network.
	ownNetwork := defaultnet.Named(m.Settings.KubeNetworkPlugin).ByOperator
	if err := apiclient.NodeReady(node); err != nil && (!ownNetwork || !apiclient.LacksNetwork(err)) {
		return err
	}
	for name, want := range status.Capacity {
		if have := node.Status.Allocatable[corev1.ResourceName(name)]; have.Value() != want {
			log := vfreport.PluginLogs
			if slices.Contains(config.Resources, name) {
				log = "journalctl -u pinion-agent there"
			}
			return fmt.Errorf("%s offers %d of %s, not %d; see %s", node.Name, have.Value(), name, want, log)
		}
	}
	for key, want := range status.Labels {
		if node.Labels[key] != want {
			return fmt.Errorf("%s lacks the label %s=%s; see journalctl -u pinion-agent there", node.Name, key, want)
		}
	}
	for name, want := range status.Hugepages {
		if have := node.Status.Capacity[corev1.ResourceName(name)]; have.Value() != want {
			return fmt.Errorf("%s has %d bytes of %s, not %d", node.Name, have.Value(), name, want)
		}
	}
	return nil
}

// Release opens nodes to pods, each as soon as it shows what its host reported. It lifts the startup taint and, with
// uncordon, Pinion's own cordon. Without uncordon it passes over nodes that neither are new nor have changed.
// It then stops the pods that run on any of the nodes without the CPUs they ask for.
func Release(ctx context.Context, c *apiclient.Client, members Members, uncordon bool) error {
	if err := members.offerVFs(ctx, c); err != nil {
		return err
	}
	if !c.Log.Check {
		if err := members.open(ctx, c, uncordon); err != nil {
			return err
		}
	}
	return members.stopUnserved(ctx, c, uncordon)
}

// offerVFs runs the device plugin where the members need it. A new one counts as a change to each of those.
func (members Members) offerVFs(ctx context.Context, c *apiclient.Client) error {
	var images catalog.Node
	var offering []string
	for name, m := range members {
		if m.Status.Marks[vfreport.PluginLabel] != "" {
			images, offering = m.Settings.Catalog(), append(offering, name)
		}
	}
	changed, err := plugin.Apply(ctx, c, images, offering != nil)
	for _, name := range offering {
		m := members[name]
		m.Status.Changed = m.Status.Changed || changed
		members[name] = m
	}
	return err
}

func (members Members) open(ctx context.Context, c *apiclient.Client, uncordon bool) error {
	waiting := maps.Clone(members)
	return wait.For(ctx, "the nodes to be ready", 10*time.Minute, func(ctx context.Context) error {
		nodes, err := waiting.fetch(ctx, c)
		if err != nil {
			return err
		}
		var faults []error
		for _, name := range slices.Sorted(maps.Keys(waiting)) {
			m, node := waiting[name], nodes[name]
			switch {
			case node == nil:
				err = fmt.Errorf("no Node is named %s", name)
			case uncordon, starting(node), m.Status.Changed && len(m.Status.Pending) == 0 && node.Annotations[names.CordonAnnotation] == "":
				err = m.verifyAndOpen(ctx, c, node, uncordon)
			default:
				err = nil
			}
			if err == nil {
				delete(waiting, name)
			} else if len(faults) < 8 {
				faults = append(faults, err)
			}
		}
		return errors.Join(faults...)
	})
}

func (m Member) verifyAndOpen(ctx context.Context, c *apiclient.Client, node *corev1.Node, uncordon bool) error {
	if err := m.unmet(node); err != nil {
		return err
	}
	if err := m.apply(ctx, c, node); err != nil {
		return err
	}
	return edit(ctx, c, node, func(node *corev1.Node) {
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, isStartup)
		if uncordon {
			liftCordon(node)
		}
	})
}
