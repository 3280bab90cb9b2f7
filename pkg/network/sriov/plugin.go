package sriov

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"pinion/pkg/config/catalog"
	"pinion/pkg/config/networkspec"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/feature"
	"pinion/pkg/kubernetes/kubelet"
	"pinion/pkg/network/sriov/layout"
	"pinion/pkg/network/sriov/pci"
	"pinion/pkg/network/sriov/vfreport"
)

const (
	// PluginDir has the device plugin's config. PluginBin leads to the engine's CNI plugins, so that one DaemonSet fits every node.
	PluginDir = layout.Dir + "/plugin"
	PluginBin = layout.Dir + "/cni-bin"

	pluginOwner = "sriov-plugin"
	// restartOwed is on record from before VFs change until the plugin has started anew. It looks for them only then.
	restartOwed = "sriov-plugin-restart"
)

func (c transition) owesRestart() bool {
	owed, _ := c.LoadState(restartOwed, new(bool)) // offer reports a record that cannot be read.
	return owed
}

// pluginConfig selects VFs by their port and number, which outlast their interfaces.
func pluginConfig(l layout.Layout) map[string]any {
	selectors := map[string][]any{}
	for _, port := range l.Ports {
		for _, share := range port.Shares {
			selector := map[string]any{"rootDevices": []string{port.Address + "#" + share.VFs.String()}, "isRdma": share.RDMA}
			if layout.IsVFIO(share.Use) {
				selector["drivers"] = []string{layout.VFIO}
			}
			selectors[share.Resource] = append(selectors[share.Resource], selector)
		}
	}
	var resources []any
	for _, resource := range slices.Sorted(maps.Keys(selectors)) {
		prefix, name, _ := strings.Cut(resource, "/")
		resources = append(resources, map[string]any{"resourcePrefix": prefix, "resourceName": name, "selectors": selectors[resource]})
	}
	return map[string]any{"resourceList": resources}
}

// offer gives the device plugin its config, and has a running one see what has changed.
func (c transition) offer(p feature.Pass) error {
	if !c.want.Offered {
		return c.withdraw()
	}
	// Where the engine's first directory will not do for Multus, it will not do for sriov-cni.
	own, binDir := c, cmp.Or(p.Settings.MultusCNIBinDirHost, cmp.Or(p.Engine.CNIBinDirs...), catalog.CNIBinDir)
	own.Host = c.As(pluginOwner)
	if err := errors.Join(own.Mkdir(binDir, 0o755), own.writeJSON(PluginDir+"/config.json", pluginConfig(c.want))); err != nil {
		return err
	}
	if _, err := own.Symlink(PluginBin, binDir); err != nil {
		return err
	}
	owed, err := c.LoadState(restartOwed, new(bool))
	if err != nil || c.Log.Check {
		return err
	}
	// The pod writes this program as it starts, and it goes with the pod unless it was there before.
	if program := path.Join(binDir, networkspec.SRIOV); !c.Exists(program) {
		if owed, err = true, own.ClaimAhead(program); err != nil {
			return err
		}
	}
	if !owed {
		return nil
	}
	ran, err := removePods(c.Host, p.Engine, func(_ string, labels map[string]string) bool { return labels["app"] == vfreport.PluginName })
	if err == nil && ran && c.last.Offered && c.Unit(kubelet.Unit).Active {
		c.Log.Note("restart the SR-IOV device plugin")
		err = c.awaitOffer()
	}
	if err != nil {
		return err
	}
	return c.DropState(restartOwed)
}

// awaitOffer asks kubelet, since the Node may still show the old plugin's count.
func (c transition) awaitOffer() error {
	return c.Host.Await("the SR-IOV device plugin to offer the VFs", 5*time.Minute, func(context.Context) error {
		seen, err := layout.AskKubelet(c.Host, c.want.KubeletRoot)
		for _, want := range c.want.Ports {
			port, _ := pci.PortAt(c.Host, want.Address)
			for i, vf := range port.VFs {
				if use := want.Use(i); err == nil && use.Resource != "" && use.Fits(vf.Driver) && seen.Offered[vf.Address] != use.Resource {
					err = fmt.Errorf("kubelet lacks VF %d of %s as %s; see %s", i, port.Name(), use.Resource, vfreport.PluginLogs)
				}
			}
		}
		return err
	})
}

func (c transition) withdraw() error {
	if _, err := c.As(pluginOwner).Undo(); err != nil {
		return err
	}
	return c.DropState(restartOwed)
}

// removePods removes their sandboxes. A kubelet that runs makes them again at once, with no back-off.
func removePods(h *host.Host, e engine.Info, chosen func(pod string, labels map[string]string) bool) (found bool, err error) {
	if !h.Live() {
		return false, nil
	}
	err = engine.Use(e.Endpoint, func(client *engine.Client) (err error) {
		found, err = client.RemoveChosen(h.Ctx, func(s *cri.PodSandbox) bool {
			return chosen(s.GetMetadata().GetNamespace()+"/"+s.GetMetadata().GetName(), s.Labels)
		})
		return err
	})
	return found, err
}
