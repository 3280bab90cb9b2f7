package driver

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"pinion/pkg/base/ordered"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/kubelet"
)

// Flags returns those that a unit's main process runs with.
func Flags(h *host.Host, unit string) map[string]string {
	return kubelet.ParseFlags(strings.Split(h.Text("/proc/"+cmp.Or(h.Unit(unit).MainPID, "0")+"/cmdline"), "\x00"))
}

// DropIn is the name of the shim's drop-in, less its extension. It sorts after the names that other tools use, so that it
// wraps those tools' runtimes too.
const DropIn = "zz-pinion-runtime"

// DropIns is the owner of that file.
func DropIns(h *host.Host, e Location) *host.Host { return h.As("pinning-" + e.Name) }

// WriteDropIn writes it as TOML.
func WriteDropIn(h *host.Host, e Location, path string, document map[string]any) (bool, error) {
	text, err := toml.Marshal(document)
	if err != nil {
		return false, err
	}
	return DropIns(h, e).WriteFile(path, append([]byte("# Written by Pinion: containers start through pinion-runtime.\n"), text...), 0o644)
}

// List is h.List that also sees a drop-in which check mode has only planned.
func List(h *host.Host, dir, pattern, dropIn string) []string {
	paths := h.List(dir, pattern)
	if matches, _ := filepath.Match(pattern, dropIn); matches && h.Exists(filepath.Join(dir, dropIn)) {
		paths = append(paths, filepath.Join(dir, dropIn))
	}
	return ordered.Unique(paths)
}

// Table follows keys down a decoded document. It is nil where there is no such table.
func Table(document map[string]any, keys ...string) map[string]any {
	for _, key := range keys {
		document, _ = document[key].(map[string]any)
	}
	return document
}

// Text returns the string at key, or "".
func Text(document map[string]any, key string) string {
	value, _ := document[key].(string)
	return value
}

// Put sets the value at key, and creates the tables on the way.
func Put(document map[string]any, key []string, value any) {
	for _, name := range key[:len(key)-1] {
		inner, ok := document[name].(map[string]any)
		if !ok {
			inner = map[string]any{}
			document[name] = inner
		}
		document = inner
	}
	document[key[len(key)-1]] = value
}
