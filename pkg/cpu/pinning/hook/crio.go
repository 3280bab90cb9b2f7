package hook

import (
	"maps"
	"path/filepath"

	"pinion/pkg/cpu/pinning/handlers"
	"pinion/pkg/cpu/shim"
	"pinion/pkg/host"
)

// builtInCrun is what CRI-O's own crun handler has beyond the values of an empty table.
var builtInCrun = map[string]any{
	"runtime_root":        "/run/crun",
	"monitor_env":         []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
	"allowed_annotations": []string{"io.containers.trace-syscall", "io.kubernetes.cri-o.Devices"},
}

// hookCRIO repeats each handler's whole table, because in CRI-O a later table replaces an earlier one.
func hookCRIO(h *host.Host, e handlers.Engine) (bool, error) {
	path := filepath.Join(e.ConfigDir, handlers.CRIODropIn)
	found, err := handlers.CRIOWithout(h, e, path)
	if err != nil {
		return false, err
	}
	document := map[string]any{}
	for _, handler := range found {
		table := maps.Clone(handler.Table)
		if table == nil {
			table = maps.Clone(builtInCrun)
		}
		table["runtime_path"] = shim.Wrap(handler.Runtime)
		put(document, []string{"crio", "runtime", "runtimes", handler.Name}, table)
	}
	return writeDropIn(h, e, path, document)
}
