package containerd

import (
	"slices"
	"strings"

	"pinion/pkg/base/names"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/catalog"
	"pinion/pkg/host"
	"pinion/pkg/host/leftovers"
	"pinion/pkg/kubernetes/engine/driver"
)

const store = "/var/lib/containerd"

func (Driver) Data() driver.Data {
	return driver.Data{
		Dirs: []string{"/etc/containerd", store, "/opt/containerd", "/run/containerd"}, Store: store,
		Stored:         map[string][]string{store: {"io.containerd.*", "tmpmounts"}, "/run/containerd": {"*"}},
		Subdirectories: append(leftovers.In(store, "opt/bin", "opt/lib", "opt"), "/opt/containerd/bin", "/opt/containerd/lib", registryDir),
		Components:     []string{catalog.Containerd, catalog.Runc},
	}
}

func (Driver) Judge(h *host.Host, r *driver.Removal) error {
	things, known, err := othersThings(h)
	r.Holds[names.Containerd] = things
	switch {
	case err != nil:
		return err
	case slices.Contains(r.Running, unit):
		r.Kept[names.Containerd] = "it ran before Pinion"
	case len(things) > 0:
		r.Kept[names.Containerd] = "it holds " + problem.Some(things)
		// Pinion's own stays, since the host has no other to run them.
		if r.Whole[names.Containerd] = h.Exists(names.BinDir + "/containerd"); r.Whole[names.Containerd] {
			return nil
		}
	case !known:
		r.Kept[names.Containerd] = "it did not answer, so what it holds is unknown"
	}
	r.Stop = slices.Insert(r.Stop, 0, unit)
	return nil
}

// othersThings lists what containerd holds outside the namespaces of Kubernetes and of the engine that runs on it.
func othersThings(h *host.Host) (things []string, known bool, err error) {
	if len(h.List(store, "io.containerd.metadata.*")) == 0 {
		return nil, true, nil
	}
	namespaces, down := h.Query("ctr", "namespaces", "list", "--quiet")
	if down != nil {
		known, err = h.LoadState(driver.LastAnswer(names.Containerd), &things)
		return things, known, err
	}
	for _, namespace := range strings.Fields(namespaces) {
		if namespace == "k8s.io" || strings.HasPrefix(namespace, "moby") {
			continue
		}
		for _, kind := range []string{"container", "image"} {
			listed, err := h.Query("ctr", "--namespace", namespace, kind+"s", "list", "--quiet")
			if err != nil {
				return nil, false, err
			}
			for _, name := range strings.Fields(listed) {
				things = append(things, "the "+kind+" "+namespace+"/"+name)
			}
		}
	}
	return things, true, h.SaveState(driver.LastAnswer(names.Containerd), things)
}
