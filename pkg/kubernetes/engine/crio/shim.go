package crio

import (
	"maps"
	"path/filepath"

	"pinion/pkg/base/shimlink"
	"pinion/pkg/base/tree"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine/crio/crioconfig"
	"pinion/pkg/kubernetes/engine/driver"
	"pinion/pkg/kubernetes/engine/inspect"
)

// builtInCrun is what CRI-O's own crun handler has beyond the values of an empty table.
var builtInCrun = map[string]any{
	"runtime_root":        "/run/crun",
	"monitor_env":         []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
	"allowed_annotations": []string{"io.containers.trace-syscall", "io.kubernetes.cri-o.Devices"},
}

// AddShim repeats each handler's whole table, because in CRI-O a later table replaces an earlier one.
func (Driver) AddShim(h *host.Host, e inspect.Location) (bool, error) {
	path := filepath.Join(e.ConfigDir, crioconfig.DropIn)
	found, err := crioconfig.HandlersWithout(h, e, path)
	if err != nil {
		return false, err
	}
	document := map[string]any{}
	for _, handler := range found {
		table := maps.Clone(handler.Table)
		if table == nil {
			table = maps.Clone(builtInCrun)
		}
		table["runtime_path"] = shimlink.Wrap(handler.Runtime)
		tree.Put(document, []string{"crio", "runtime", "runtimes", handler.Name}, table)
	}
	return driver.WriteDropIn(h, e, path, document)
}

func (d Driver) RemoveShim(h *host.Host, e inspect.Location) error {
	changed, err := driver.DropIns(h, e).Undo()
	if err != nil {
		return err
	}
	return driver.ReloadWithoutShim(h, d, e, changed)
}
